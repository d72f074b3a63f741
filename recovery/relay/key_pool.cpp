#include "recovery/relay/key_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace recovery::relay {
namespace {

constexpr store::Schema schema{.application_id = 0x52454c59, .tables = R"(
  CREATE TABLE cooldowns (
    key_id TEXT NOT NULL, scope TEXT NOT NULL, cause TEXT NOT NULL, until INTEGER NOT NULL,
    PRIMARY KEY (key_id, scope)) STRICT)"};

constexpr const char* whole_key = "key";
constexpr std::string_view model_prefix = "model ";

std::string scope_of(std::string_view model) { return std::string(model_prefix).append(model); }

}  // namespace

KeyPool::KeyPool(io::Host host, store::Database& database, std::span<const Key> keys)
    : host_(host), database_(database), keys_(keys) {
  database.adopt(schema);
  store::Query stored = database.query("SELECT key_id, scope, cause, until FROM cooldowns");
  KeyId key;
  std::string scope;
  Cause cause{};
  for (io::WallTime until; stored.next(key, scope, cause, until);) {
    // Bounded again, in case the wall clock was set back.
    const io::Instant end = host.clock.now() + std::min(until - host.clock.wall(), longest_cooldown);
    cooldowns_[key][scope] = {.until = end, .cause = cause};
    if (scope != whole_key) model_cooldowns_end_ = std::max(model_cooldowns_end_, end);
  }
}

std::optional<KeyPool::Cooldown> KeyPool::longest_cooldown_of(const Key& key, std::string_view model) const {
  const auto of_key = cooldowns_.find(key.id);
  if (of_key == cooldowns_.end()) return std::nullopt;
  std::optional<Cooldown> longest;
  for (const std::string& scope : {std::string(whole_key), scope_of(model)}) {
    const auto found = of_key->second.find(scope);
    if (found != of_key->second.end() &&
        found->second.until > (longest ? longest->until : host_.clock.now())) {
      longest = found->second;
    }
  }
  return longest;
}

const Key* KeyPool::first_usable(std::string_view model, std::span<const Key* const> tried) const {
  const auto usable = std::ranges::find_if(keys_, [&](const Key& key) {
    return std::ranges::count(tried, &key) == 0 && !longest_cooldown_of(key, model);
  });
  return usable != keys_.end() ? &*usable : nullptr;
}

bool KeyPool::tells_models_apart() const { return host_.clock.now() < model_cooldowns_end_; }

KeyPool::Shortage KeyPool::shortage(std::string_view model,
                                    std::span<const Key* const> just_out_of_quota) const {
  Shortage shortage{.wait = longest_cooldown};
  for (const Key& key : keys_) {
    const auto cooldown = longest_cooldown_of(key, model);
    shortage.wait = std::min(shortage.wait, cooldown ? cooldown->until - host_.clock.now() : io::Duration());
    const bool out_of_quota =
        (cooldown && cooldown->cause == Cause::quota) || std::ranges::count(just_out_of_quota, &key) != 0;
    shortage.all_out_of_quota = shortage.all_out_of_quota && out_of_quota;
  }
  return shortage;
}

std::vector<KeyPool::Rest> KeyPool::rests_of(const Key& key) const {
  std::vector<Rest> rests;
  const auto of_key = cooldowns_.find(key.id);
  if (of_key == cooldowns_.end()) return rests;
  for (const auto& [scope, cooldown] : of_key->second) {
    Rest rest{.cause = cooldown.cause, .left = cooldown.until - host_.clock.now()};
    if (scope != whole_key) rest.model = scope.substr(model_prefix.size());
    if (rest.left > io::Duration()) rests.push_back(std::move(rest));
  }
  return rests;
}

io::Task<> KeyPool::cool_down(const Key& key, std::string model, Refusal refusal) {
  const std::string scope = refusal.covers_every_model() ? whole_key : scope_of(model);
  const io::Instant now = host_.clock.now();
  const io::Instant end = now + refusal.cooldown();
  Cooldowns& of_key = cooldowns_[key.id];
  std::erase_if(of_key, [&](const auto& entry) { return entry.second.until <= now; });
  if (const auto running = of_key.find(scope); running == of_key.end() || running->second.until < end) {
    of_key[scope] = {.until = end, .cause = refusal.cause};
    if (scope != whole_key) model_cooldowns_end_ = std::max(model_cooldowns_end_, end);
    host_.log.write(fmt::format("key {} rests for {} s{}: {}", key.id.text(),
                                std::chrono::ceil<std::chrono::seconds>(refusal.cooldown()).count(),
                                scope == whole_key ? "" : " on model " + io::url_escape(model),
                                io::name_of(refusal.cause)));
  }

  // Also for a key that rests already, whose own write may still be under way.
  const io::WallTime wall = host_.clock.wall();
  auto save = [&] {
    database_.execute("DELETE FROM cooldowns WHERE until <= ?", wall);
    database_.execute(
        "INSERT INTO cooldowns VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
        "SET cause = excluded.cause, until = excluded.until WHERE excluded.until > until",
        key.id, scope, refusal.cause, wall + refusal.cooldown());
  };
  try {
    co_await database_.transact("cooldown", save);
  } catch (const store::StoreError& error) {
    host_.log.write(fmt::format("the rest of key {} was not stored: {}", key.id.text(), error.what()));
  }
}

}  // namespace recovery::relay
