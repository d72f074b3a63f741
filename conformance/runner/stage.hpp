#pragma once

#include "conformance/runner/subject.hpp"
#include "fixtures/antigravity/fake_antigravity.hpp"
#include "fixtures/capacity_window.hpp"
#include "fixtures/clients/app_client.hpp"
#include "fixtures/clients/model_client.hpp"
#include "fixtures/codex/fake_codex.hpp"
#include "fixtures/lark/fake_lark.hpp"
#include "fixtures/upstream/fake_upstream.hpp"

namespace quotasim::runner {

/// The fakes and clients of one run, wired to each other.
class Stage : io::Pinned {
 public:
  /// What only a worker has around it.
  struct Office {
    fixtures::FakeAntigravity antigravity;
    fixtures::FakeCodex codex;
    fixtures::FakeLark lark;
    fixtures::CapacityWindow pool;
    fixtures::AppClient app;
  };

  Stage(Driver& driver, const Traits& traits, const scenario::Scenario& scenario,
        fixtures::Recorder& recorder, fixtures::Points& points);

  fixtures::FakeUpstream& upstream() { return upstream_; }
  fixtures::ModelClient& client() { return client_; }
  Office& office() { return *office_; }
  Surroundings surroundings(std::function<bool()> stalling);

 private:
  fixtures::Setting setting_of(history::Party party);
  fixtures::FakeCodex::Options codex_options() const;

  Driver& driver_;
  fixtures::Recorder& recorder_;
  fixtures::Points& points_;
  fixtures::FakeUpstream upstream_;
  /// The subject, or else the relay behind the worker's API pool.
  std::optional<io::Url> relay_;
  fixtures::ModelClient client_;
  std::unique_ptr<Office> office_;
};

}  // namespace quotasim::runner
