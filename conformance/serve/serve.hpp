#pragma once

#include "recovery/io/url.hpp"

/// The fakes alone, on loopback and in real time, for use by hand or from another test suite.
namespace quotasim::serve {

struct Options {
  /// The first of five in a row. With 0, any that are free.
  std::uint16_t port = 0;
  /// Where `request` steps and the fake Codex send their calls. Without one, Codex calls upstream itself.
  std::optional<recovery::io::Url> relay;
  /// Where Lark posts its events. The App is taken to be on the same host and port.
  std::optional<recovery::io::Url> webhook;
  bool encrypts_events = false;
  bool is_load_test = false;
};

/// Prints a line of JSON with every address and made-up secret, and serves until a signal.
void run(const Options& options);

}  // namespace quotasim::serve
