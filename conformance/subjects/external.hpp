#pragma once

#include "conformance/subjects/subject_file.hpp"

namespace quotasim::subjects {

/// The user asked us to stop. Unwinding ends the subject's processes and removes its scratch folder.
class Interrupted : public std::exception {};

/// Runs the program's build command, if it has one. Throws runner::SubjectUnusable.
void build_program(const Program& program);

/// The program as a real process, with the fakes on loopback ports.
std::unique_ptr<runner::Driver> make_external_driver(const Program& program,
                                                     const scenario::Scenario& scenario);

}  // namespace quotasim::subjects
