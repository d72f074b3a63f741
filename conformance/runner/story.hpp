#pragma once

#include "conformance/runner/subject.hpp"
#include "conformance/runner/tied_steps.hpp"

namespace quotasim::runner {

/// Plays a scenario against the driver's subject, and writes down what happens. If it throws, the history
/// holds what happened until then.
void play(const scenario::Scenario& scenario, const Traits& traits, Driver& driver, history::History& history,
          Trail* trail = nullptr);

/// A story whose steps are added while it goes on, and which has no end to judge.
class Improvisation : io::Pinned {
 public:
  Improvisation() = default;
  virtual ~Improvisation() = default;

  virtual const Surroundings& surroundings() const = 0;
  /// Performs the scenario's step of that number, or has it wait for its point.
  virtual io::Task<> take(std::size_t step) = 0;
};

/// The scenario's steps must keep their places in memory.
std::unique_ptr<Improvisation> improvise(const scenario::Scenario& scenario, const Traits& traits,
                                         Driver& driver, history::History& history);

}  // namespace quotasim::runner
