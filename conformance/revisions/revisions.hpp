#pragma once

#include <list>

#include "conformance/revisions/cache.hpp"
#include "conformance/revisions/repository.hpp"
#include "conformance/subjects/subject_file.hpp"

namespace quotasim::revisions {

/// A subject as it is at revisions of the repository that holds its file. Each is checked out and built in
/// the cache, where it stays safe while this lasts.
class Revisions {
 public:
  using Announce = std::function<void(const std::string&)>;

  Revisions(std::filesystem::path subject_file, Announce announce);

  Commit resolve(const std::string& revision) const { return repository_.resolve(revision); }
  /// `stand_in` is for a commit that lacks the subject file. Without one, the working tree's is used.
  subjects::Program build(const Commit& commit, const std::filesystem::path& stand_in = {});
  subjects::Program build_working_tree();
  /// The subject file from which the last program was read.
  const std::filesystem::path& last_file() const { return last_file_; }

 private:
  CacheSlot& take_slot(const std::string& name);
  subjects::Program read(const CacheSlot& slot, const std::filesystem::path& stand_in,
                         const std::string& name);
  void require_independence(const subjects::Program& program) const;
  void finish(subjects::Program& program, const CacheSlot& slot, const Commit& commit, bool is_built);

  std::filesystem::path file_;
  Announce announce_;
  Repository repository_;
  /// From the top of the repository.
  std::filesystem::path relative_file_;
  std::filesystem::path last_file_;
  std::list<CacheSlot> slots_;
};

}  // namespace quotasim::revisions
