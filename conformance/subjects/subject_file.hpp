#pragma once

#include <filesystem>
#include <map>

#include "conformance/runner/subject.hpp"

namespace quotasim::subjects {

using Variables = std::map<std::string, std::string, std::less<>>;

/// Replaces each ${name}. "$${" stands for a literal "${".
std::string expand(std::string_view text, const Variables& variables);
/// The variables whose values are the same in every run.
Variables fixed_variables();

/// A program in any language, as its subject file describes it. Its texts still hold their variables.
struct Program {
  runner::Traits traits;
  scenario::Kind kind = scenario::Kind::relay;
  std::filesystem::path folder;
  std::vector<std::string> build;
  std::vector<std::string> start;
  std::map<std::string, std::string> environment;
  std::map<std::string, std::string> headers;
  /// The text of each file to write, by its path in ${work}.
  std::map<std::string, std::string> files;
  /// Those in ${work} in which it may keep its keys.
  std::set<std::string> credential_files;
  std::string ready_path;
  std::string idle_path;
  /// Absent if the file does not say, and the healthy control is to find out.
  std::optional<std::set<history::Api>> apis;
  bool has_steward_path = false;
  /// Absent if the healthy control is to find out.
  std::optional<unsigned> jobs;
  std::optional<bool> is_reusable;
  std::set<std::string, std::less<>> variables_used;
};

/// Throws io::InputError.
Program read_subject_file(const std::filesystem::path& file);

std::set<std::string, std::less<>> every_promise();

}  // namespace quotasim::subjects
