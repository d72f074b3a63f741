#include "conformance/revisions/repository.hpp"

#include <fmt/core.h>

#include <ranges>

#include "conformance/subjects/child.hpp"
#include "conformance/subjects/scratch.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::revisions {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;
using Words = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

/// Apart from the clone's own store, through which git would find the user's objects and renew their times.
constexpr const char* snapshot_store = ".git/snapshots";

constexpr std::string_view submodule_mode = "160000";
constexpr std::string_view symlink_mode = "120000";

subjects::Finished try_git(const fs::path& folder, const Words& words, Environment environment = {}) {
  io::Command command{.arguments = {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"},
                      .environment = std::move(environment),
                      .withheld = git_variables(),
                      .directory = folder};
  command.environment.emplace("GIT_TERMINAL_PROMPT", "0");
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  return subjects::run_to_end(std::move(command));
}

std::string output_of_git(const fs::path& folder, const Words& words, Environment environment = {}) {
  auto [code, output] = try_git(folder, words, std::move(environment));
  output.erase(output.find_last_not_of('\n') + 1);
  if (code != 0) {
    throw io::InputError(fmt::format("git {} failed in {}: {}", words.front(), folder.string(), output));
  }
  return output;
}

/// Gives the last line of its output, which any warnings come before.
std::string git(const fs::path& folder, const Words& words, Environment environment = {}) {
  const std::string output = output_of_git(folder, words, std::move(environment));
  return output.substr(output.rfind('\n') + 1);
}

Words listing(const fs::path& folder, Words options) {
  options.insert(options.begin(), {"ls-files", "-z"});
  return output_of_git(folder, options) | std::views::split('\0') | std::ranges::to<Words>();
}

/// The id of each entry of the index that has this mode, by its path.
std::map<std::string, std::string> entries_with(std::string_view mode, const fs::path& folder) {
  std::map<std::string, std::string> entries;
  for (const std::string& line : listing(folder, {"--stage"})) {
    if (!line.starts_with(mode)) continue;
    const std::string rest = line.substr(mode.size() + 1);
    entries.emplace(rest.substr(rest.find('\t') + 1), rest.substr(0, rest.find(' ')));
  }
  return entries;
}

bool is_repository(const fs::path& folder) { return fs::exists(folder / ".git"); }

bool has_commit(const fs::path& folder, const std::string& revision) {
  return is_repository(folder) && try_git(folder, {"cat-file", "-e", revision + "^{commit}"}).code == 0;
}

/// Submodules that are checked out, and repositories that git has not been told of.
Words repositories_in(const fs::path& top) {
  Words paths = entries_with(submodule_mode, top) | std::views::keys | std::ranges::to<Words>();
  for (const std::string& path : listing(top, {"--others", "--exclude-standard"})) {
    if (path.ends_with('/')) paths.push_back(path.substr(0, path.size() - 1));
  }
  std::erase_if(paths, [&](const std::string& path) { return !is_repository(top / path); });
  return paths;
}

fs::path git_path(const fs::path& top, const std::string& name) {
  return top / git(top, {"rev-parse", "--git-path", name});
}

/// Through an absolute link, every revision would run the working tree's file.
void turn_links_inwards(const fs::path& top, const fs::path& tree) {
  for (const auto& [path, id] : entries_with(symlink_mode, tree)) {
    if (!fs::is_symlink(tree / path)) continue;
    const fs::path inside = fs::read_symlink(tree / path).lexically_normal().lexically_relative(top);
    if (inside.empty() || *inside.begin() == "..") continue;
    fs::remove(tree / path);
    fs::create_symlink(tree / inside, tree / path);
  }
}

}  // namespace

std::vector<std::string> git_variables() {
  return {"GIT_DIR",        "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
          "GIT_COMMON_DIR", "GIT_PREFIX"};
}

Repository::Repository(const fs::path& folder) : top_(git(folder, {"rev-parse", "--show-toplevel"})) {}

Commit Repository::resolve(const std::string& revision) const try {
  return Commit(git(top_, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"}));
} catch (const io::InputError&) {
  throw io::InputError(
      fmt::format(R"({} has no commit "{}"; in a shallow clone, fetch it first)", top_.string(), revision));
}

void Repository::ensure_clone(const fs::path& tree) const {
  if (fs::exists(tree / snapshot_store)) return;
  fs::remove_all(tree);
  fs::create_directories(tree.parent_path());
  git(tree.parent_path(), {"clone", "--quiet", "--shared", "--no-checkout", "--", top_, tree});
  // A shallow repository is copied and not shared, and then only as far as its branches reach.
  subjects::write_file(
      tree / ".git/objects/info/alternates",
      fmt::format("{}\n{}\n", git_path(top_, "objects").string(), (tree / snapshot_store).string()));
  fs::create_directory(tree / snapshot_store);
}

void Repository::switch_to(const Commit& commit, const fs::path& tree) const {
  ensure_clone(tree);
  git(tree, {"checkout", "--quiet", "--force", "--detach", commit.text()});
  turn_links_inwards(top_, tree);
  for (const auto& [path, id] : entries_with(submodule_mode, tree)) {
    if (is_repository(top_ / path) && (has_commit(top_ / path, id) || has_commit(tree / path, id))) {
      Repository(top_ / path).switch_to(Commit(id), tree / path);
    } else if (fs::exists(tree / ".gitmodules")) {
      git(tree, {"submodule", "update", "--init", "--recursive", "--force", "--", path});
    }
  }
}

void Repository::check_out(const Commit& commit, const fs::path& tree) const {
  fs::remove_all(tree);
  switch_to(commit, tree);
}

Commit Repository::copy_working_tree(const fs::path& tree) const {
  Commit state = take_snapshot(tree);
  switch_to(state, tree);
  return state;
}

Commit Repository::take_snapshot(const fs::path& tree) const {
  ensure_clone(tree);
  // Git reads the user's files, and writes to an index and a store of ours.
  const subjects::Scratch scratch;
  const fs::path index = scratch.path() / "index";
  if (const fs::path own = git_path(top_, "index"); fs::exists(own)) {
    fs::copy_file(own, index);
    // By this time git knows which files may have changed within the tick in which it looked at them.
    fs::last_write_time(index, fs::last_write_time(own));
  }
  const Environment apart{{"GIT_INDEX_FILE", index}, {"GIT_OBJECT_DIRECTORY", tree / snapshot_store}};
  // Left to itself, git would write to the index of a repository within, and still not take its changes.
  Words add{"add", "--all", "--", "."};
  for (const std::string& path : repositories_in(top_)) {
    add.push_back(":(exclude,literal)" + path);
    if (!has_commit(top_ / path, "HEAD")) continue;
    const Commit inner = Repository(top_ / path).take_snapshot(tree / path);
    git(top_,
        {"update-index", "--add", "--cacheinfo", fmt::format("{},{},{}", submodule_mode, inner.text(), path)},
        apart);
  }
  git(top_, add, apart);
  const std::string content = git(top_, {"write-tree", "--missing-ok"}, apart);
  Commit commit = resolve("HEAD");
  if (content != git(top_, {"rev-parse", "HEAD^{tree}"})) {
    // The same content must give the same commit, by which its build is found again.
    Environment author;
    for (const std::string role : {"GIT_AUTHOR_", "GIT_COMMITTER_"}) {
      author.insert({{role + "NAME", "quotasim"}, {role + "EMAIL", ""}, {role + "DATE", "@0 +0000"}});
    }
    commit = Commit(git(
        tree, {"commit-tree", "--no-gpg-sign", "-p", commit.text(), "-m", "Working tree", content}, author));
  }
  return commit;
}

}  // namespace quotasim::revisions
