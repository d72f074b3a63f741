#pragma once

#include <filesystem>

#include "recovery/io/names.hpp"
#include "recovery/relay/config.hpp"
#include "recovery/worker/config.hpp"

/// Each reader throws io::InputError. Paths in a file are taken from its folder.
namespace recovery::daemon {

template <class Config>
struct Setup {
  Config config;
  std::filesystem::path state;
};

Setup<relay::Config> read_relay_file(const std::filesystem::path& file);
Setup<worker::Config> read_worker_file(const std::filesystem::path& file);

BOOST_DEFINE_ENUM_CLASS(Service, relay, worker)

/// How to ask a running service for its status.
struct Contact {
  Service service = Service::relay;
  io::Url url;
  io::Secret token;
};

/// Takes either kind of file, and needs none of its secrets but that token.
Contact read_contact(const std::filesystem::path& file);

}  // namespace recovery::daemon
