#pragma once

#include "conformance/subjects/subject_file.hpp"

namespace quotasim::subjects {

/// What may be secret in the environment that the program gets, and in the headers that it is sent.
std::vector<std::string> secrets_of(const Program& program);

}  // namespace quotasim::subjects
