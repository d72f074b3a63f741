// What only the simulator does: virtual time, seeded order, mishaps on links, and crashes.
#include <gmock/gmock.h>

#include "sim/machine.hpp"

namespace quotasim::sim {
namespace {

using namespace std::chrono_literals;
using io::Task;
using testing::ElementsAre;

constexpr std::uint16_t port = 80;

struct Transfer {
  std::vector<std::string> reads;
  io::Error ending = io::Error::would_block;
  io::Duration took{};

  bool operator==(const Transfer&) const = default;
};

Transfer transfer(std::uint64_t seed, Weather weather, std::optional<Mishap> mishap = {}) {
  World world(seed, weather);
  Machine machine(world, "machine");
  const io::Host host = machine.host();
  if (mishap) world.plan_request_mishap(port, *mishap);
  Transfer seen;
  const auto story = [&]() -> Task<> {
    const auto listener = host.network.listen({.port = port});
    auto client = co_await host.network.connect(listener->address());
    const auto server = co_await listener->accept();
    std::ignore = co_await client.value()->write("abcdef");
    client->reset();
    while (true) {
      std::string bytes;
      const auto got = co_await server->read(bytes);
      seen.took = host.clock.now().time_since_epoch();
      if (!got) {
        seen.ending = got.error();
        co_return;
      }
      seen.reads.push_back(bytes);
    }
  };
  world.run(story());
  return seen;
}

constexpr Weather calm{.split_percent = 0};

TEST(World, ASeedFixesTheRunAndOtherSeedsSplitAtEveryByte) {
  std::set<std::size_t> first_read_sizes;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Transfer once = transfer(seed, {});
    EXPECT_EQ(once, transfer(seed, {}));
    first_read_sizes.insert(once.reads.front().size());
  }
  EXPECT_THAT(first_read_sizes, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(World, AStallHoldsBackTheRest) {
  const Transfer seen = transfer(1, calm, Mishap{.after_bytes = 2, .stall = 1h});
  EXPECT_THAT(seen.reads, ElementsAre("ab", "cdef"));
  EXPECT_GT(seen.took, 1h);
}

TEST(World, ACutAndAResetDropTheRest) {
  const Transfer cut = transfer(1, calm, Mishap{.kind = Mishap::Kind::cut, .after_bytes = 4});
  EXPECT_THAT(cut.reads, ElementsAre("abcd"));
  EXPECT_EQ(cut.ending, io::Error::closed);
  const Transfer reset = transfer(1, calm, Mishap{.kind = Mishap::Kind::reset, .after_bytes = 0});
  EXPECT_THAT(reset.reads, ElementsAre());
  EXPECT_EQ(reset.ending, io::Error::reset);
}

Task<> note(std::string& notes, char letter) {
  notes += letter;
  co_return;
}

Task<> wait_for(io::Clock& clock, io::Duration duration) { co_await clock.sleep(duration); }

TEST(World, TheSeedOrdersTasksThatAreDueTogether) {
  std::set<std::string> orders;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    World world(seed);
    Machine machine(world, "machine");
    std::string notes;
    for (const char letter : {'a', 'b', 'c'}) machine.start(note(notes, letter));
    world.run(wait_for(machine.host().clock, 1s));
    orders.insert(notes);
  }
  EXPECT_EQ(orders.size(), 6);
}

TEST(World, OneMachinesDrawsLeaveAnothersAlone) {
  World busy(7);
  World quiet(7);
  Machine(busy, "other").host().random.next();
  EXPECT_EQ(Machine(busy, "machine").host().random.next(), Machine(quiet, "machine").host().random.next());
  EXPECT_NE(Machine(busy, "machine").host().random.next(), Machine(busy, "other").host().random.next());
}

TEST(World, ACrashFreesThePortAndLeavesAChildToFinishByItself) {
  World world(1);
  Machine machine(world, "machine");
  const io::Host host = machine.host();
  world.install("slow-to-exit", [&](io::Stream& pipes) -> Task<int> {
    std::string input;
    std::ignore = co_await pipes.read(input);
    co_await host.clock.sleep(10s);
    co_return 0;
  });
  std::vector<io::ProcessId> children;
  const auto program = [&]() -> Task<> {
    const auto listener = host.network.listen({.port = port});
    const auto child = host.processes.spawn({.arguments = {"slow-to-exit"}}).value();
    children.push_back(child->id());
    co_await std::suspend_always();
  };
  machine.start(program());
  world.run(wait_for(host.clock, 1s));
  machine.crash();
  machine.start(program());
  world.run(wait_for(host.clock, 9s));
  ASSERT_EQ(children.size(), 2);
  EXPECT_TRUE(host.processes.running(children[0]));
  world.run(wait_for(host.clock, 2s));
  EXPECT_FALSE(host.processes.running(children[0]));
  EXPECT_TRUE(host.processes.running(children[1]));
}

TEST(World, ARunThatCannotEndIsReported) {
  World world(1);
  Machine machine(world, "machine");
  const auto wait_for_ever = []() -> Task<> { co_await std::suspend_always(); };
  const auto spin = [&]() -> Task<> {
    while (true) co_await machine.host().clock.yield();
  };
  EXPECT_THROW(world.run(wait_for_ever()), Stuck);
  EXPECT_THROW(world.run(spin()), Stuck);
}

}  // namespace
}  // namespace quotasim::sim
