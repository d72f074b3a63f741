#pragma once

#include "recovery/io/real/descriptor.hpp"

namespace recovery::io::real {

/// While one lasts, SIGINT, SIGTERM and SIGHUP do not end the process. Each catcher gets every one of them.
class StopSignalCatcher : Pinned {
 public:
  explicit StopSignalCatcher(Reactor& reactor);
  /// If it is the last, a signal that it has not given takes effect now.
  ~StopSignalCatcher();

  Task<> next();

 private:
  Descriptor came_;
  int given_;
};

}  // namespace recovery::io::real
