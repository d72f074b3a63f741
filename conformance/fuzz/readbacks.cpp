// The executors' clients against a peer that says whatever the input does, a line for each message.
#include <algorithm>

#include "conformance/fuzz/targets.hpp"
#include "fixtures/test_bench.hpp"
#include "recovery/io/http_server.hpp"
#include "recovery/worker/antigravity_route.hpp"
#include "recovery/worker/codex_route.hpp"

namespace quotasim::fuzz {
namespace {

using namespace std::chrono_literals;
namespace io = recovery::io;
namespace worker = recovery::worker;

constexpr sim::Weather calm{.split_percent = 0};

std::string take_line(std::string_view& input) {
  const std::size_t end = std::min(input.find('\n'), input.size());
  std::string line(input.substr(0, end));
  input.remove_prefix(std::min(end + 1, input.size()));
  return line;
}

io::Task<> answer_with_line(io::http::Exchange& exchange, std::string_view& input) {
  if (input.empty()) co_return;
  co_await exchange.respond(io::http::json_response(200, take_line(input)));
}

io::Task<int> say_lines(io::Clock& clock, io::Stream& pipes, std::string_view input) {
  while (!input.empty()) {
    co_await clock.sleep(20ms);
    const std::string line = take_line(input) + "\n";
    std::ignore = co_await pipes.write(line);
  }
  co_return 0;
}

}  // namespace

void antigravity(std::string_view input) {
  namespace wire = recovery::clients::antigravity;
  fixtures::TestBench bench(calm);
  const std::size_t first_step = input.empty() ? 0 : static_cast<unsigned char>(input.front()) % 4;
  take_line(input);
  const auto listener = bench.host.network.listen({});
  bench.machine.start(io::http::serve(bench.host.clock, *listener, {}, [&](io::http::Exchange& exchange) {
    return answer_with_line(exchange, input);
  }));
  wire::Client client(
      bench.host, {.endpoint = {.url = {.address = listener->address()}, .csrf_token = io::Secret("token")},
                   .model = "model-a"});
  const auto read = bench.finish(client.read(wire::CascadeId("c"), first_step));
  bench.machine.shut_down();
  if (!read) return;
  const worker::Turn failed{.ended_at = io::WallTime(24h * 365 * 1000)};
  if (worker::judge_readbacks(failed, "hello", *read, *read)) return;
  require(read->steps.size() == 2 && read->fingerprint.contains("USER_INPUT") &&
              read->fingerprint.contains("ERROR_MESSAGE"),
          "something other than an input and an error passed for a proof");
}

void codex(std::string_view input) {
  namespace wire = recovery::clients::codex;
  fixtures::TestBench bench(calm);
  bench.world.install("codex", [&](io::Stream& pipes) { return say_lines(bench.host.clock, pipes, input); });
  {
    wire::Client client(bench.host, {.command = {.arguments = {"codex"}}});
    const auto server = client.server();
    const wire::ThreadId thread("t");
    std::ignore = bench.finish(server->load_thread(thread, wire::Account::subscription));
    std::ignore = bench.finish(server->run_turn(thread, "label", "hello"));
    if (const auto turns = bench.finish(server->read_turns(thread))) {
      require(input.contains("result") || input.contains('\\'), "a readback came from no reply");
      worker::turn_after({.previous_turn = "u"}, *turns);
    }
    std::ignore = bench.finish(server->subscription_has_capacity(1min));
  }
  bench.machine.shut_down();
}

}  // namespace quotasim::fuzz
