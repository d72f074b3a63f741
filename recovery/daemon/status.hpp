#pragma once

#include <span>

#include "recovery/daemon/config_files.hpp"

namespace recovery::daemon {

struct StatusOptions {
  bool as_json = false;
  /// For the list of held requests.
  std::uint32_t limit = 50;
};

/// What the running services say of themselves. Throws std::runtime_error if one does not answer.
io::Task<std::string> ask_status(io::Host host, std::span<const Contact> contacts, StatusOptions options);

}  // namespace recovery::daemon
