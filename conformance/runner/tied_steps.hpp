#pragma once

#include <functional>

#include "conformance/scenario/scenario.hpp"
#include "recovery/io/task_group.hpp"

namespace quotasim::runner {

namespace io = recovery::io;

/// A party's coming to a point.
struct Passage {
  scenario::Point point;
  /// How many events came before it.
  history::Index after = 0;
};

using Trail = std::vector<Passage>;

/// The steps that wait for their points. They run in tasks of their own, so one can crash the party that
/// came to its point.
class TiedSteps final : public fixtures::Points {
 public:
  using Perform = std::function<io::Task<>(std::size_t step)>;

  TiedSteps(io::Clock& clock, const std::vector<scenario::Step>& steps, Perform perform)
      : steps_(steps), perform_(std::move(perform)), progress_(clock), tasks_(clock) {}

  /// Occurrences of its point count from now.
  void arm(std::size_t step) { armed_.push_back({.step = step}); }
  /// Whether a step is under way that will not come again.
  bool busy() const { return one_offs_under_way_ > 0; }
  void cancel() { tasks_.cancel(); }
  /// From now on, notes each passage.
  void keep_trail(Trail& trail, const history::History& history) {
    trail_ = &trail;
    history_ = &history;
  }

  io::Task<bool> pass(history::Party party, fixtures::Side side, std::string_view operation) override;

 private:
  struct Armed {
    std::size_t step = 0;
    int passed = 0;
  };

  /// One party's stop at one point.
  struct Visit {
    std::vector<std::size_t> steps;
    bool holds_up_party = false;
    bool fails = false;
    bool over = false;
  };

  std::shared_ptr<Visit> take_due_steps(history::Party party, fixtures::Side side,
                                        std::string_view operation);
  io::Task<> perform_all(std::shared_ptr<Visit> visit);

  const std::vector<scenario::Step>& steps_;
  Perform perform_;
  std::vector<Armed> armed_;
  int one_offs_under_way_ = 0;
  Trail* trail_ = nullptr;
  const history::History* history_ = nullptr;
  io::Signal progress_;
  io::TaskGroup tasks_;
};

}  // namespace quotasim::runner
