// The simulator alone: its wake-ups, and small worlds over its network.
#include <benchmark/benchmark.h>

#include <array>

#include "sim/machine.hpp"

namespace quotasim::sim {
namespace {

using namespace std::chrono_literals;

constexpr int sleepers = 1000;
constexpr int sleeps = 1000;

io::Task<> sleep_often(io::Clock& clock, std::uint32_t state) {
  for (int count = 0; count < sleeps; ++count) {
    state = (state * 1664525U) + 1013904223U;
    co_await clock.sleep(std::chrono::milliseconds(((state >> 8U) % 1000) + 1));
  }
}

io::Task<> all_of(std::span<io::Task<>> tasks) {
  for (io::Task<>& task : tasks) task.start();
  struct Join : std::suspend_always {
    io::Task<>& task;
    void await_suspend(std::coroutine_handle<> waiter) const { task.when_done_resume(waiter); }
  };
  for (io::Task<>& task : tasks) {
    if (!task.done()) co_await Join{{}, task};
    task.result();
  }
}

void timers(benchmark::State& state) {
  while (state.KeepRunning()) {
    World world(1);
    Machine machine(world, "sleepers");
    std::vector<io::Task<>> tasks;
    tasks.reserve(sleepers);
    for (std::uint32_t number = 0; number < sleepers; ++number) {
      tasks.push_back(sleep_often(machine.host().clock, number));
    }
    world.run(all_of(tasks));
    if (machine.host().clock.now() != io::Instant(524'961ms)) {
      state.SkipWithError("the last sleeper woke at a wrong time");
    }
  }
  state.SetItemsProcessed(state.iterations() * sleepers * sleeps);
}
BENCHMARK(timers)->Unit(benchmark::kMillisecond);

constexpr std::size_t message_size = 200;

io::Task<> echo(std::unique_ptr<io::Stream> stream) {
  for (std::string message; co_await stream->read(message); message.clear()) {
    std::ignore = co_await stream->write(message);
  }
}

io::Task<> serve(io::Listener& listener, io::TaskGroup& connections) {
  while (true) connections.spawn(echo(co_await listener.accept()));
}

io::Task<> converse(io::Network& network, io::Address server) {
  const auto stream = (co_await network.connect(std::move(server))).value();
  std::string message(message_size, 'm');
  for (int trip = 0; trip < 10; ++trip) {
    (co_await stream->write(message)).value();
    for (message.clear(); message.size() < message_size;) (co_await stream->read(message)).value();
  }
}

/// One server and three clients, each with ten round trips of 200 bytes that take 1 to 10 ms each way.
void worlds(benchmark::State& state) {
  for (std::uint64_t seed = 0; state.KeepRunning(); ++seed) {
    World world(seed, {.least_delay = 1ms, .most_delay = 10ms, .split_percent = 0});
    Machine server(world, "server");
    std::array<Machine, 3> clients{{{world, "a"}, {world, "b"}, {world, "c"}}};
    const auto listener = server.host().network.listen({});
    io::TaskGroup connections(server.host().clock);
    connections.spawn(serve(*listener, connections));
    std::array<io::Task<>, 3> talks;
    for (std::size_t client = 0; client < talks.size(); ++client) {
      talks.at(client) = converse(clients.at(client).host().network, listener->address());
    }
    world.run(all_of(talks));
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(worlds)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace quotasim::sim
