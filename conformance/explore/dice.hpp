#pragma once

#include <set>

#include "conformance/explore/generator.hpp"

namespace quotasim::explore {

/// A generator's choices. Draw at most once in a statement, unless braces fix the order.
class Dice {
 public:
  explicit Dice(io::Random& random) : random_(random) {}

  int from(int least, int most) {
    return least + static_cast<int>(random_.below(static_cast<std::uint64_t>(most - least) + 1));
  }
  bool chance(int percent) { return from(0, 99) >= 100 - percent; }

  template <class T>
  const T& among(const std::vector<T>& choices) {
    return choices.at(random_.below(choices.size()));
  }
  std::string_view word(std::initializer_list<std::string_view> words) {
    return words.begin()[random_.below(words.size())];
  }
  template <class Enum>
  std::string_view name() {
    return among(io::names_of<Enum>());
  }

  /// Some kinds of fault and not the rest. With all of them at once, one would nearly always hide another.
  template <class Enum>
  std::set<Enum> swarm() {
    const int percent = 15 * from(1, 4);
    std::set<Enum> live;
    for (std::size_t value = 0; value < io::names_of<Enum>().size(); ++value) {
      if (chance(percent)) live.insert(static_cast<Enum>(value));
    }
    return live;
  }

 private:
  io::Random& random_;
};

Draft generate_relay_world(Dice& dice, const runner::Traits& traits);
Draft generate_worker_world(Dice& dice, const runner::Traits& traits);

// Steps that both worlds have.
Step refusal_in_stream(Dice& dice, std::string_view what);
Step refusal_by_status(Dice& dice, std::string_view what);
Step spoilt_answer(Dice& dice);
Step broken_body(Dice& dice);
Step clock_step(Dice& dice);

}  // namespace quotasim::explore
