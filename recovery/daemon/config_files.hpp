#pragma once

#include <filesystem>

#include "recovery/relay/config.hpp"
#include "recovery/worker/config.hpp"

/// Each reader throws io::InputError. Paths in a file are taken from its folder, and secrets from the
/// environment.
namespace recovery::daemon {

template <class Config>
struct Setup {
  Config config;
  std::filesystem::path state;
};

Setup<relay::Config> read_relay_file(const std::filesystem::path& file);
Setup<worker::Config> read_worker_file(const std::filesystem::path& file);

}  // namespace recovery::daemon
