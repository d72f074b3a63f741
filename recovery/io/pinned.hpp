#pragma once

namespace recovery::io {

/// A base for objects that others point to, such as suspended coroutines: they neither copy nor move.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace recovery::io
