#pragma once

#include <filesystem>

#include "recovery/io/pinned.hpp"

namespace quotasim::revisions {

/// A folder in the user's cache for one checkout and its build. While this lasts, no other run changes or
/// removes it.
class CacheSlot : recovery::io::Pinned {
 public:
  /// Also removes the slots that were used longest ago.
  explicit CacheSlot(const std::string& name);
  ~CacheSlot();

  std::filesystem::path tree() const { return folder_ / "tree"; }
  bool was_finished() const { return std::filesystem::exists(folder_ / "description"); }
  /// Whether what it holds was finished under this description.
  bool holds(const std::string& description) const;
  /// Waits until no other run uses it.
  void begin_change() const;
  /// Before its build changes, so that half a build never passes for a whole one.
  void forget() const { std::filesystem::remove(folder_ / "description"); }
  void finish_change(const std::string& description) const;

 private:
  void lock(int kind) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
};

}  // namespace quotasim::revisions
