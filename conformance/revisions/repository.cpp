#include "conformance/revisions/repository.hpp"

#include <fmt/core.h>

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

/// Gives the last line of its output, which any warnings come before.
std::string git(const fs::path& folder, const Words& words, Environment environment = {}) {
  io::Command command{.arguments = {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"},
                      .environment = std::move(environment),
                      .withheld = git_variables(),
                      .directory = folder};
  command.environment.emplace("GIT_TERMINAL_PROMPT", "0");
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  auto [code, output] = subjects::run_to_end(std::move(command));
  output.erase(output.find_last_not_of('\n') + 1);
  if (code != 0) {
    throw io::InputError(fmt::format("git {} failed in {}: {}", words.front(), folder.string(), output));
  }
  return output.substr(output.rfind('\n') + 1);
}

fs::path git_path(const fs::path& top, const std::string& name) {
  return top / git(top, {"rev-parse", "--git-path", name});
}

void switch_to(const Commit& commit, const fs::path& tree) {
  git(tree, {"checkout", "--quiet", "--force", "--detach", commit.text()});
  if (fs::exists(tree / ".gitmodules")) {
    git(tree, {"submodule", "update", "--init", "--recursive", "--force"});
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

void Repository::clone_into(const fs::path& tree) const {
  git(tree.parent_path(), {"clone", "--quiet", "--shared", "--no-checkout", "--", top_, tree});
  // A shallow repository is copied and not shared, and then only as far as its branches reach.
  fs::create_directory(tree / snapshot_store);
  subjects::write_file(
      tree / ".git/objects/info/alternates",
      fmt::format("{}\n{}\n", git_path(top_, "objects").string(), (tree / snapshot_store).string()));
}

void Repository::check_out(const Commit& commit, const fs::path& tree) const {
  fs::remove_all(tree);
  clone_into(tree);
  switch_to(commit, tree);
}

Commit Repository::copy_working_tree(const fs::path& tree) const {
  if (!fs::exists(tree / ".git/objects/info/alternates")) {
    fs::remove_all(tree);
    clone_into(tree);
  }
  // Git reads the user's files, and writes to an index and a store of ours.
  const subjects::Scratch scratch;
  const fs::path index = scratch.path() / "index";
  if (const fs::path own = git_path(top_, "index"); fs::exists(own)) {
    fs::copy_file(own, index);
    // By this time git knows which files may have changed within the tick in which it looked at them.
    fs::last_write_time(index, fs::last_write_time(own));
  }
  const Environment apart{{"GIT_INDEX_FILE", index}, {"GIT_OBJECT_DIRECTORY", tree / snapshot_store}};
  git(top_, {"add", "--all"}, apart);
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
  switch_to(commit, tree);
  return commit;
}

}  // namespace quotasim::revisions
