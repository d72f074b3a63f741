// One readback of a long cascade's last turn, by the library's client from the fake.
#include <benchmark/benchmark.h>

#include "fixtures/antigravity/fake_antigravity.hpp"
#include "fixtures/made_up.hpp"
#include "fixtures/test_bench.hpp"
#include "recovery/clients/antigravity.hpp"

namespace quotasim::fixtures {
namespace {

using namespace std::chrono_literals;

void cascade(benchmark::State& state) {
  TestBench bench;
  const FakeAntigravity server(bench.setting);
  recovery::clients::antigravity::Client client(
      bench.host, {.endpoint = {server.url(), io::Secret(made_up::antigravity_token)}, .model_enum = "any"});
  const auto id = bench.finish(client.start_cascade()).value();
  const auto steps = static_cast<std::size_t>(state.range());
  for (std::size_t turn = 0; turn < steps / 2; ++turn) {
    bench.finish(client.send(bench.finish(client.connect()).value(), id, "Go on.")).value();
    bench.wait(1s);
  }
  while (state.KeepRunning()) {
    if (bench.finish(client.read(id, steps - 2)).value().steps.size() != 2) {
      state.SkipWithError("steps are missing");
    }
  }
  state.SetItemsProcessed(state.iterations() * state.range());
}
BENCHMARK(cascade)->Arg(1000)->Arg(10'000)->Iterations(5)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace quotasim::fixtures
