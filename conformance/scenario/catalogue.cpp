#include "conformance/scenario/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "conformance/scenario/scenario_file.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::scenario {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;

std::vector<Scenario> built_in(std::string_view selector) {
  const bool is_exact = built_in_files().contains(selector);
  std::vector<Scenario> scenarios;
  for (const auto& [name, text] : built_in_files()) {
    if (is_exact ? name == selector : name.starts_with(selector)) {
      scenarios.push_back(parse_scenario(text, fmt::format("scenarios/{}.json", name), std::string(name)));
    }
  }
  return scenarios;
}

Scenario from_file(const fs::path& file) {
  Scenario scenario =
      parse_scenario(io::read_text_file(file), file, file.lexically_normal().replace_extension());
  scenario.file = file;
  return scenario;
}

std::vector<Scenario> from_folder(const fs::path& folder) try {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    // Editors and macOS leave hidden files beside the real ones.
    const bool hidden = entry.path().filename().string().starts_with('.');
    const bool is_schema = entry.path().string().ends_with(".schema.json");
    if (entry.path().extension() == ".json" && !hidden && !is_schema && !entry.is_directory()) {
      files.push_back(entry.path());
    }
  }
  if (files.empty()) {
    throw io::InputError(fmt::format("{}: this folder holds no .json file", folder.string()));
  }
  std::ranges::sort(files);
  std::vector<Scenario> scenarios;
  std::ranges::transform(files, std::back_inserter(scenarios), from_file);
  return scenarios;
} catch (const fs::filesystem_error& error) {
  throw io::InputError(fmt::format("{}: cannot read it: {}", folder.string(), error.code().message()));
}

std::vector<Scenario> select_one(const std::string& selector) {
  // An unset variable in a script must not quietly select everything.
  if (selector.empty()) throw io::InputError("a scenario's name is empty");
  // Names come first, so that a folder that happens to be called "worker" changes nothing.
  if (std::vector<Scenario> named = built_in(selector); !named.empty()) return named;
  std::error_code unreadable;
  if (fs::is_directory(selector, unreadable)) return from_folder(selector);
  if (fs::exists(selector, unreadable) || selector.ends_with(".json")) return {from_file(selector)};

  std::vector<std::string_view> names;
  for (const auto& [name, text] : built_in_files()) {
    for (std::size_t end = 0; end != std::string_view::npos;) {
      end = name.find('/', end + 1);
      names.push_back(name.substr(0, end));
    }
  }
  throw io::InputError(
      fmt::format(R"(no scenario, file or folder matches "{}"; {})", selector, io::suggest(selector, names)));
}

}  // namespace

const std::map<std::string_view, std::string_view>& built_in_files() {
  static const auto by_name = [] {
    static constexpr auto files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "catalogue_files.inc"
    });
    std::map<std::string_view, std::string_view> texts;
    for (const auto& [path, text] : files) texts.emplace(path.substr(0, path.rfind('.')), text);
    return texts;
  }();
  return by_name;
}

std::vector<Scenario> select(std::span<const std::string> selectors) {
  if (selectors.empty()) return built_in("");
  std::vector<Scenario> selected;
  std::map<std::string, fs::path> source_by_name;
  for (const std::string& selector : selectors) {
    for (Scenario& scenario : select_one(selector)) {
      const fs::path source = scenario.file.lexically_normal();
      const auto [earlier, is_new] = source_by_name.emplace(scenario.name, source);
      if (earlier->second != source) {
        throw io::InputError(fmt::format(R"({}: another selected scenario is also called "{}")",
                                         (source.empty() ? earlier->second : source).string(),
                                         scenario.name));
      }
      if (is_new) selected.push_back(std::move(scenario));
    }
  }
  return selected;
}

}  // namespace quotasim::scenario
