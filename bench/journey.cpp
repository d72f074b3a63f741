// Whole runs, with their protocols, stores and rules.
#include <benchmark/benchmark.h>

#include "conformance/explore/campaign.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "conformance/subjects/scratch.hpp"
#include "conformance/subjects/subjects.hpp"
#include "recovery/store/database.hpp"

namespace quotasim {
namespace {

void journey(benchmark::State& state) {
  recovery::store::prepare_for_threads();
  const std::string name = "worker/antigravity-quota/recovers";
  const scenario::Scenario story = scenario::select({&name, 1}).front();
  const auto head = subjects::load_subject("head");
  for (std::uint64_t seed = 0; state.KeepRunning(); ++seed) {
    if (runner::run_scenario(story, *head, {.seed = seed}).verdict != reports::Verdict::pass) {
      state.SkipWithError("the run did not pass");
    }
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(journey)->Unit(benchmark::kMicrosecond);

/// By wall time, on that many cores.
void exploration(benchmark::State& state) {
  recovery::store::prepare_for_threads();
  constexpr std::int64_t runs = 3000;
  const subjects::Scratch scratch;
  const auto head = subjects::load_subject("head");
  const explore::Plan plan{
      .jobs = static_cast<unsigned>(state.range()), .folder = scratch.path(), .runs = runs};
  while (state.KeepRunning()) {
    if (!explore::explore(*head, plan).failures.empty()) state.SkipWithError("a run failed");
  }
  state.SetItemsProcessed(state.iterations() * runs);
}
BENCHMARK(exploration)->Name("explore")->Arg(1)->Arg(2)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace quotasim
