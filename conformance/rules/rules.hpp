#pragma once

#include "fixtures/history/history.hpp"

/// A rule reads the history and nothing else. It never calls a subject's logic, and never takes a subject's
/// own reason as an excuse.
namespace quotasim::rules {

struct Breach {
  std::string message;
  std::vector<history::Index> evidence;
};

using Breaches = std::vector<Breach>;

/// A safety rule binds every subject, and a promise only those that make it. An exact one is for subjects
/// that claim to act just as the recovery library does.
BOOST_DEFINE_ENUM_CLASS(Force, safety, promise, exact)

enum class Scope : std::uint8_t { workers, relays, both };

struct Rule {
  std::string_view name;
  Scope scope;
  Force force;
  Breaches (*check)(const history::History&);
  std::string_view summary;
};

std::span<const Rule> all_rules();

inline constexpr std::string_view eventual_recovery_rule = "eventual-recovery";
/// How long a relay may keep upstream open for a client that has left.
inline constexpr history::Duration cancel_grace = std::chrono::seconds(6);
/// How long a worker is left in peace before it must have done its work.
inline constexpr history::Duration calm_length = std::chrono::minutes(15);

}  // namespace quotasim::rules
