#pragma once

#include "conformance/subjects/subject_file.hpp"

/// What a scenario needs of a program.
namespace quotasim::subjects {

/// Why the program must skip it, going by its subject file alone.
std::optional<std::string> what_is_lacking(const Program& program, const scenario::Scenario& scenario);

/// Whether it has a wait that is too long to sit out unasked.
bool needs_moved_clock(const scenario::Scenario& scenario);

}  // namespace quotasim::subjects
