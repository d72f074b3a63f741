#pragma once

#include "conformance/subjects/subject_file.hpp"

namespace quotasim::subjects {

std::unique_ptr<runner::Subject> make_program_subject(Program program);

/// Throws runner::SubjectUnusable unless its build command succeeds, if it has one.
void run_build(const Program& program, const std::vector<std::string>& withheld_variables = {});

}  // namespace quotasim::subjects
