#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "recovery/io/id.hpp"

namespace quotasim::revisions {

using Commit = recovery::io::Id<struct CommitTag>;

/// With these set, as they are in a hook, git would work on the user's own index from any folder.
std::vector<std::string> git_variables();

/// A user's git repository, which is only ever read. Each call throws io::InputError if git refuses it.
class Repository {
 public:
  /// The one that holds this folder.
  explicit Repository(const std::filesystem::path& folder);

  const std::filesystem::path& top() const { return top_; }
  Commit resolve(const std::string& revision) const;
  /// Makes `tree` a clone that stands at the commit.
  void check_out(const Commit& commit, const std::filesystem::path& tree) const;
  /// Makes `tree` a copy of the working tree, without what git ignores. What was built there stays, and so do
  /// the times of unchanged files. Gives a commit of that state, which is HEAD if nothing has changed.
  Commit copy_working_tree(const std::filesystem::path& tree) const;

 private:
  void ensure_clone(const std::filesystem::path& tree) const;
  void switch_to(const Commit& commit, const std::filesystem::path& tree) const;
  /// Commits the working tree's state in the clone.
  Commit take_snapshot(const std::filesystem::path& tree) const;

  std::filesystem::path top_;
};

}  // namespace quotasim::revisions
