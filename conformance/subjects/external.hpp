#pragma once

#include "conformance/subjects/subject_file.hpp"

namespace quotasim::subjects {

/// The program as a real process, with the fakes on loopback ports.
std::unique_ptr<runner::Driver> make_external_driver(const Program& program,
                                                     const scenario::Scenario& scenario);

}  // namespace quotasim::subjects
