#include "conformance/explore/shrink.hpp"

#include "recovery/io/document.hpp"

namespace quotasim::explore {
namespace {

namespace json = io::json;
using Test = std::function<bool(const scenario::Scenario&)>;

Step without(const Step& fields, std::string_view unwanted) {
  // Erasing would move the last key into its place.
  Step kept;
  for (const auto& [key, value] : fields) {
    if (key != unwanted) kept.emplace(key, value);
  }
  return kept;
}

std::vector<json::Value> lesser_values(std::string_view key, const json::Value& value) {
  std::vector<json::Value> lesser;
  if (const auto duration = io::parse_duration(json::View(value).text());
      duration && key != "text" && key != "name" && key != "message") {
    for (const char* shorter : {"100ms", "1s", "20s", "70s", "3m", "10m", "62m"}) {
      if (io::parse_duration(shorter) < duration) lesser.emplace_back(shorter);
    }
  } else if (const auto number = json::View(value).integer(); number > 1) {
    lesser = {1, *number / 2};
  } else if (value.is_object()) {
    for (const auto& [inner_key, inner] : value.get_object()) {
      if (inner_key != "occurrence") continue;
      lesser.emplace_back(without(value.get_object(), inner_key));
      for (const json::Value& earlier : lesser_values(inner_key, inner)) {
        lesser.emplace_back(value).as_object()[inner_key] = earlier;
      }
    }
  }
  return lesser;
}

class Shrinker {
 public:
  Shrinker(Draft draft, const Test& still_fails) : best_(std::move(draft)), still_fails_(still_fails) {}

  Draft run() && {
    do {
      improved_ = false;
      for (std::size_t count = std::max<std::size_t>(best_.steps.size() / 2, 1); count > 0; count /= 2) {
        drop_runs_of(count);
      }
      // One fault often matters only because another makes up for it.
      if (!improved_) drop_pairs();
      simplify([](Draft& draft) -> Step& { return draft.given; });
      for (std::size_t place = 0; place < best_.steps.size(); ++place) {
        simplify([place](Draft& draft) -> Step& { return draft.steps[place]; });
      }
    } while (improved_);
    return std::move(best_);
  }

 private:
  bool adopt(Draft candidate) {
    std::optional<scenario::Scenario> scenario;
    try {
      scenario = candidate.parse();
    } catch (const io::InputError&) {
      return false;
    }
    if (!still_fails_(*scenario)) return false;
    best_ = std::move(candidate);
    improved_ = true;
    return true;
  }

  static void drop(Draft& draft, std::size_t first, std::size_t count) {
    const auto start = draft.steps.begin() + static_cast<std::ptrdiff_t>(first);
    draft.steps.erase(start, start + static_cast<std::ptrdiff_t>(count));
  }

  void drop_runs_of(std::size_t count) {
    for (std::size_t first = 0; first + count <= best_.steps.size();) {
      Draft candidate = best_;
      drop(candidate, first, count);
      if (!adopt(std::move(candidate))) first += count;
    }
  }

  void drop_pairs() {
    for (std::size_t second = 1; second < best_.steps.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        Draft candidate = best_;
        drop(candidate, second, 1);
        drop(candidate, first, 1);
        if (adopt(std::move(candidate))) return;
      }
    }
  }

  /// Tries one object of the draft without each key, and then with a lesser value under it.
  template <class Find>
  void simplify(Find object_in) {
    Draft original = best_;
    for (const auto& [key, value] : object_in(original)) {
      Draft candidate = best_;
      object_in(candidate) = without(object_in(best_), key);
      if (adopt(std::move(candidate))) continue;
      for (const json::Value& lesser : lesser_values(key, value)) {
        candidate = best_;
        object_in(candidate)[key] = lesser;
        if (adopt(std::move(candidate))) break;
      }
    }
  }

  Draft best_;
  const Test& still_fails_;
  bool improved_ = false;
};

}  // namespace

Draft shrink(Draft draft, const Test& still_fails) { return Shrinker(std::move(draft), still_fails).run(); }

}  // namespace quotasim::explore
