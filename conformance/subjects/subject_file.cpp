#include "conformance/subjects/subject_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/rules/rules.hpp"
#include "conformance/runner/narration.hpp"
#include "conformance/subjects/secrets.hpp"
#include "fixtures/made_up.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::subjects {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;
namespace made_up = fixtures::made_up;
using io::Field;
using scenario::Kind;
using Words = std::vector<std::string_view>;

/// Calls `value_of` with the name and the place of each variable.
template <class ValueOf>
std::string substitute(std::string_view text, ValueOf value_of) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t open = text.find("${"); open != std::string_view::npos; open = text.find("${", done)) {
    if (open > done && text[open - 1] == '$') {
      result.append(text, done, open - done).push_back('{');
      done = open + 2;
      continue;
    }
    const std::size_t close = std::min(text.find('}', open), text.size());
    result.append(text, done, open - done).append(value_of(text.substr(open + 2, close - open - 2), open));
    done = std::min(close + 1, text.size());
  }
  return result.append(text, done);
}

Words variables_of(Kind kind) {
  Words names{"port", "port2", "port3", "work", "bin", "model"};
  if (kind == Kind::relay) {
    names.insert(names.end(), {"upstream", "key1", "key2", "model2", "steward_token"});
  } else {
    names.insert(names.end(),
                 {"lark", "lark_app_id", "lark_app_secret", "lark_verification_token", "lark_encrypt_key",
                  "owner", "chat", "antigravity", "antigravity_token", "antigravity_model",
                  "antigravity_model_enum", "codex", "relay", "relay_token"});
  }
  return names;
}

class ProgramReader {
 public:
  explicit ProgramReader(const fs::path& file) : file_(file), root_(Field::read_file(file)) {}

  Program read() && {
    if (root_.find("steps") != nullptr) root_.fail("this is a scenario, and not a subject file");
    root_.allow_keys({"$schema", "name",  "kind",    "build",   "start", "files",    "credential_files",
                      "env",     "ready", "idle",    "headers", "apis",  "promises", "known_failures",
                      "steward", "app",   "webhook", "exact",   "jobs",  "reuse"});
    program_.kind = root_["kind"].choice<Kind>();
    program_.folder = fs::absolute(file_).lexically_normal().parent_path();
    known_ = variables_of(program_.kind);
    program_.start = command(root_["start"]);
    if (const Field* build = root_.find("build")) program_.build = build_command(*build);
    for (const Field& entry : members("env")) read_environment_entry(entry);
    for (const Field& entry : members("headers")) read_header(entry);
    for (const Field& entry : members("files")) read_template(entry);
    for (const Field& name : items("credential_files")) {
      program_.credential_files.insert(path_in_work(name.text(), name));
    }
    if (const Field* jobs = root_.find("jobs")) program_.jobs = jobs->integer(1, 1024);
    root_.read("reuse", program_.is_reusable);
    read_path("ready", program_.ready_path);
    read_path("idle", program_.idle_path);
    root_.read("steward", program_.has_steward_path);
    if (const Field* apis = root_.find("apis")) read_apis(*apis);
    read_traits(program_.traits);
    program_.traits.secrets = secrets_of(program_);
    program_.traits.origin = {
        .folder = program_.folder, .build = shown(program_.build), .start = shown(program_.start)};
    return std::move(program_);
  }

 private:
  std::span<const Field> members(std::string_view key) const {
    const Field* object = root_.find(key);
    return object != nullptr ? std::span(object->members()) : std::span<const Field>();
  }

  std::span<const Field> items(std::string_view key) const {
    const Field* list = root_.find(key);
    return list != nullptr ? std::span(list->items()) : std::span<const Field>();
  }

  std::vector<std::string> shown(std::vector<std::string> words) const {
    for (std::string& word : words) word = runner::masked(std::move(word), program_.traits.secrets);
    return words;
  }

  static runner::KnownFailure read_known_failure(const Field& entry) {
    entry.allow_keys({"scenario", "api", "rules", "reason"});
    runner::KnownFailure known{.reason = entry["reason"].nonempty_text()};
    const Field& names = entry["scenario"];
    for (const Field& name : names.is_text() ? std::span(&names, 1) : std::span(names.items())) {
      known.scenarios.insert(name.nonempty_text());
    }
    entry.read("api", known.api);
    Words rule_names{reports::expectation_rule};
    for (const rules::Rule& rule : rules::all_rules()) rule_names.push_back(rule.name);
    if (const Field* rules = entry.find("rules")) {
      for (const Field& rule : rules->items()) known.rules.emplace(rule_names[rule.one_of(rule_names)]);
    }
    return known;
  }

  void read_traits(runner::Traits& traits) {
    traits.name = file_.stem();
    traits.argument = file_;
    traits.kinds = {program_.kind};
    root_.read("name", traits.name);
    root_.read("exact", traits.exact);
    root_.read("app", traits.has_app);
    read_path("webhook", traits.webhook);
    traits.has_encrypt_key = program_.variables_used.contains("lark_encrypt_key");
    if (const Field* promises = root_.find("promises")) traits.promises = read_promises(*promises);
    std::ranges::transform(items("known_failures"), std::back_inserter(traits.known_failures),
                           read_known_failure);
    // Only the keys that a relay was given count as keys that it could have used.
    for (std::size_t key = 0; key < made_up::keys.size(); ++key) {
      if (program_.kind == Kind::worker || program_.variables_used.contains(fmt::format("key{}", key + 1))) {
        traits.keys.emplace_back(made_up::keys.at(key));
      }
    }
  }

  /// Checks the variables in a text. `complain` gets the place and the cause, and must throw.
  template <class Complain>
  void note_variables(std::string_view text, const Words& known, Complain complain) {
    substitute(text, [&](std::string_view name, std::size_t place) {
      if (place + name.size() + 2 == text.size() || name.contains('\n')) {
        complain(place, "a ${ has no closing brace");
      }
      if (std::ranges::count(known, name) == 0) {
        complain(place, fmt::format("unknown variable ${{{}}} (write $${{ for a literal ${{); {}",
                                    name.substr(0, 60), io::suggest(name, known)));
      }
      program_.variables_used.emplace(name);
      return "";
    });
  }

  const std::string& text_with_variables(const Field& field, const Words& known) {
    if (field.text().contains('\0')) field.fail("a program cannot be given a NUL character");
    note_variables(field.text(), known, [&](std::size_t, const std::string& cause) { field.fail(cause); });
    return field.text();
  }

  void read_header(const Field& entry) {
    // The clients are made before a worker's fakes have their addresses.
    Words known = known_;
    for (const char* name : {"lark", "antigravity", "codex", "relay"}) std::erase(known, name);
    const io::http::Header header{.name = entry.key(), .value = text_with_variables(entry, known)};
    if (!header.well_formed()) entry.fail("a header cannot hold this name or value");
    program_.headers[header.name] = header.value;
  }

  static void require_words(const Field& list) {
    if (list.is_text()) {
      list.fail(R"(no shell reads a command, so write its words as a list: ["node", "gateway.js"])");
    }
    if (list.items().empty()) list.fail("name the program to run");
  }

  std::vector<std::string> command(const Field& list) {
    require_words(list);
    std::vector<std::string> words;
    for (const Field& word : list.items()) words.push_back(text_with_variables(word, known_));
    return words;
  }

  static std::vector<std::string> build_command(const Field& list) {
    require_words(list);
    return list.texts();
  }

  void read_environment_entry(const Field& entry) {
    if (entry.key().empty() || entry.key().contains('=')) {
      entry.fail("this cannot be the name of an environment variable");
    }
    program_.environment[entry.key()] = text_with_variables(entry, known_);
  }

  static fs::path path_in_work(const std::string& text, const Field& place) {
    fs::path path = fs::path(text).lexically_normal();
    if (path.is_absolute() || !path.has_filename() || *path.begin() == ".." || path == ".") {
      place.fail("this must be a file's path inside ${work}");
    }
    return path;
  }

  void read_template(const Field& entry) {
    const fs::path target = path_in_work(entry.key(), entry);
    const fs::path source = file_.parent_path() / entry.nonempty_text();
    std::string text;
    try {
      text = io::read_text_file(source);
    } catch (const io::InputError& error) {
      entry.fail(error.what());
    }
    note_variables(text, known_, [&](std::size_t place, const std::string& cause) {
      const std::string_view before = std::string_view(text).substr(0, place);
      throw io::InputError(fmt::format("{}:{}:{}: {}", source.string(), std::ranges::count(before, '\n') + 1,
                                       place - before.rfind('\n'), cause));
    });
    program_.files[target] = std::move(text);
  }

  void read_path(std::string_view key, std::string& path) const {
    const Field* field = root_.find(key);
    if (field == nullptr) return;
    if (!io::is_request_target(field->text())) field->fail(R"(expected a path such as "/health")");
    path = field->text();
  }

  void read_apis(const Field& apis) {
    std::set<history::Api>& named = program_.apis.emplace();
    for (const Field& api : apis.items()) named.insert(api.choice<history::Api>());
  }

  static std::set<std::string, std::less<>> read_promises(const Field& promises) {
    if (promises.is_text()) {
      if (promises.text() != "all") promises.fail(R"(expected "all" or a list of rule names)");
      return every_promise();
    }
    Words names;
    for (const rules::Rule& rule : rules::all_rules()) {
      if (rule.force != rules::Force::exact) names.push_back(rule.name);
    }
    std::set<std::string, std::less<>> made;
    for (const Field& promise : promises.items()) made.emplace(names[promise.one_of(names)]);
    return made;
  }

  fs::path file_;
  Field root_;
  Words known_;
  Program program_;
};

}  // namespace

std::string expand(std::string_view text, const Variables& variables) {
  return substitute(text,
                    [&](std::string_view name, std::size_t) { return variables.at(std::string(name)); });
}

Variables fixed_variables() {
  using Pair = std::pair<std::string_view, std::string_view>;
  constexpr std::array pairs{Pair("model", made_up::model),
                             Pair("model2", made_up::second_model),
                             Pair("steward_token", made_up::steward_token),
                             Pair("key1", made_up::keys[0]),
                             Pair("key2", made_up::keys[1]),
                             Pair("owner", made_up::owner),
                             Pair("chat", made_up::chat),
                             Pair("lark_app_id", made_up::lark_app_id),
                             Pair("lark_app_secret", made_up::lark_app_secret),
                             Pair("lark_verification_token", made_up::lark_verification_token),
                             Pair("lark_encrypt_key", made_up::lark_encrypt_key),
                             Pair("antigravity_token", made_up::antigravity_token),
                             Pair("antigravity_model", made_up::antigravity_model),
                             Pair("antigravity_model_enum", made_up::antigravity_model_enum),
                             Pair("relay_token", made_up::steward_token)};
  Variables variables;
  for (const auto& [name, value] : pairs) variables.emplace(name, value);
  return variables;
}

Program read_subject_file(const fs::path& file) { return ProgramReader(file).read(); }

std::set<std::string, std::less<>> every_promise() {
  std::set<std::string, std::less<>> names;
  for (const rules::Rule& rule : rules::all_rules()) names.emplace(rule.name);
  return names;
}

}  // namespace quotasim::subjects
