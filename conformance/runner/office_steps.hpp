#pragma once

#include "conformance/runner/stage.hpp"

namespace quotasim::runner {

/// The steps that only a worker's world has: what its owners do, and what befalls Lark and the executors.
/// Each says whether it has fired. One that lies in wait inside a fake fires there, later.
class OfficeSteps {
 public:
  OfficeSteps(const scenario::Scenario& scenario, Stage& stage, fixtures::Recorder& recorder)
      : scenario_(scenario), stage_(stage), recorder_(recorder), policy_(scenario.policy) {}

  io::Task<bool> act(const scenario::Send& send, std::size_t step);
  io::Task<bool> act(const scenario::Edit& edit, std::size_t step);
  io::Task<bool> act(const scenario::Recall& recall, std::size_t step);
  io::Task<bool> act(const scenario::Redeliver& again, std::size_t step);
  io::Task<bool> act(const scenario::ChangePolicy& change, std::size_t step);
  io::Task<bool> act(const scenario::NextRun& run, std::size_t step);
  io::Task<bool> act(const scenario::Tamper& tamper, std::size_t step);
  io::Task<bool> act(const scenario::Refuse& refuse, std::size_t step);
  io::Task<bool> act(const scenario::TurnOn& turn_on, std::size_t step);

  /// How long the steps so far go on disturbing the world after they were taken.
  io::Duration aftermath() const { return aftermath_; }

  enum class Reading : std::uint8_t { open_requests, all_requests };
  /// Asks the App about the requests that the worker has acknowledged.
  io::Task<> read_app(Reading reading);

 private:
  Stage::Office& office() { return stage_.office(); }

  const scenario::Scenario& scenario_;
  Stage& stage_;
  fixtures::Recorder& recorder_;
  history::Policy policy_;
  bool changing_policy_ = false;
  io::Duration aftermath_{};
};

}  // namespace quotasim::runner
