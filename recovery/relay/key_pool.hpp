#pragma once

#include <map>
#include <span>

#include "recovery/io/host.hpp"
#include "recovery/relay/config.hpp"
#include "recovery/relay/refusal.hpp"
#include "recovery/store/database.hpp"

namespace recovery::relay {

/// The keys, and which of them rest. Only time ends a cooldown: no success does, since it may belong to a
/// request that began before the refusal.
class KeyPool {
 public:
  struct Shortage {
    io::Duration wait{};
    bool all_out_of_quota = true;
  };

  struct Rest {
    /// Absent if it holds for every model.
    std::optional<std::string> model;
    Cause cause = Cause::quota;
    io::Duration left{};
  };

  /// Takes up the stored cooldowns.
  KeyPool(io::Host host, store::Database& database, std::span<const Key> keys);

  /// Null if every key rests or was tried.
  const Key* first_usable(std::string_view model, std::span<const Key* const> tried = {}) const;
  /// Whether the answer of `first_usable` can depend on the model, which takes work to find in a request.
  bool tells_models_apart() const;
  /// A key that has just refused a request for quota counts as out of it, though its short rest may be over.
  Shortage shortage(std::string_view model, std::span<const Key* const> just_out_of_quota) const;

  std::vector<Rest> rests_of(const Key& key) const;

  /// Takes effect before it first waits, and holds even if it cannot be stored.
  io::Task<> cool_down(const Key& key, std::string model, Refusal refusal);

 private:
  struct Cooldown {
    io::Instant until;
    Cause cause = Cause::quota;
  };
  /// By scope: the whole key, or one model.
  using Cooldowns = std::map<std::string, Cooldown, std::less<>>;

  std::optional<Cooldown> longest_cooldown_of(const Key& key, std::string_view model) const;

  io::Host host_;
  store::Database& database_;
  std::span<const Key> keys_;
  std::map<KeyId, Cooldowns> cooldowns_;
  io::Instant model_cooldowns_end_ = io::at_once;
};

}  // namespace recovery::relay
