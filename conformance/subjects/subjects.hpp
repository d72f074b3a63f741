#pragma once

#include "conformance/runner/subject.hpp"

namespace quotasim::subjects {

/// `argument` is "head", "baseline" or a subject file. Throws io::InputError.
std::unique_ptr<runner::Subject> load_subject(const std::string& argument, bool waits_for_real = false);

}  // namespace quotasim::subjects
