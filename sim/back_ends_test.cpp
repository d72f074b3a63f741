// One suite for the seam: each test runs on the simulator and on real sockets and processes.
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/wait.h>

#include <csignal>

#include "recovery/io/http_client.hpp"
#include "recovery/io/http_server.hpp"
#include "recovery/io/race.hpp"
#include "recovery/io/real/machine.hpp"
#include "sim/machine.hpp"

namespace quotasim::sim {
namespace {

using namespace std::chrono_literals;
using io::Error;
using io::Task;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
namespace http = io::http;

Task<int> cat(io::Stream& pipes) {
  while (true) {
    std::string bytes;
    const auto got = co_await pipes.read(bytes);
    if (!got) co_return 0;
    std::ignore = co_await pipes.write(bytes);
  }
}

Task<int> exit_with_one(io::Stream& /*pipes*/) { co_return 1; }

struct Ending {
  std::string bytes;
  Error error = Error::would_block;
};

Task<Ending> read_to_end(io::Stream& stream) {
  Ending ending;
  io::Result<> got;
  while (got) got = co_await stream.read(ending.bytes);
  ending.error = got.error();
  co_return ending;
}

class BackEnd : public testing::TestWithParam<std::string> {
 protected:
  BackEnd() {
    world_.install("cat", cat);
    world_.install("false", exit_with_one);
  }

  void run(const std::function<Task<>()>& test) {
    GetParam() == "real" ? real_.run(test()) : world_.run(test());
  }

  Task<> connect() {
    client = (co_await host.network.connect(listener->address())).value();
    server = co_await listener->accept();
  }

  void serve(http::Handler handler) {
    tasks.spawn(http::serve(clock, *listener, admission, std::move(handler)));
  }

  Task<Ending> raw_exchange(std::string request) {
    client = (co_await host.network.connect(listener->address())).value();
    std::ignore = co_await client->write(request);
    co_return co_await read_to_end(*client);
  }

  std::unique_ptr<io::Process> spawn(const std::string& program) {
    return host.processes.spawn({.arguments = {program}}).value();
  }

 private:
  World world_{1};
  Machine simulated_{world_, "test"};
  io::real::Machine real_;

 protected:
  io::Host host = GetParam() == "real" ? real_.host() : simulated_.host();
  io::Clock& clock = host.clock;
  std::unique_ptr<io::Listener> listener = host.network.listen({});
  http::Admission admission{.limits = {.body_bytes = 1000}};
  std::unique_ptr<io::Stream> client;
  std::unique_ptr<io::Stream> server;
  http::Client http_client{clock, host.network, {.address = listener->address()}};
  io::TaskGroup tasks{clock};
};

INSTANTIATE_TEST_SUITE_P(Seam, BackEnd, testing::Values("simulated", "real"),
                         [](const auto& instance) { return instance.param; });

Task<> note_at(io::Clock& clock, io::Instant when, std::vector<int>& notes, int note) {
  co_await clock.sleep(when - clock.now());
  notes.push_back(note);
}

Task<> echo_body(http::Exchange& exchange) {
  co_await exchange.respond(http::json_response(200, exchange.request().body));
}

TEST_P(BackEnd, SleepersWakeInOrderAndNeverEarly) {
  run([&]() -> Task<> {
    std::vector<int> notes;
    const io::Instant start = clock.now();
    const io::WallTime wall_start = clock.wall();
    std::vector<Task<>> sleepers;
    for (const int order : {3, 1, 2}) sleepers.push_back(note_at(clock, start + order * 40ms, notes, order));
    for (Task<>& sleeper : sleepers) sleeper.start();
    co_await clock.sleep(121ms);
    EXPECT_THAT(notes, ElementsAre(1, 2, 3));
    EXPECT_GE(clock.now() - start, 121ms);
    EXPECT_GE(clock.wall() - wall_start, 120ms);
  });
}

TEST_P(BackEnd, ACancelledSleeperNeverWakes) {
  run([&]() -> Task<> {
    std::vector<int> notes;
    tasks.spawn(note_at(clock, clock.now() + 1h, notes, 1));
    const bool finished = co_await io::within(clock, 1ms, note_at(clock, clock.now() + 1h, notes, 2));
    tasks.cancel();
    EXPECT_FALSE(finished);
    EXPECT_TRUE(notes.empty());
    EXPECT_EQ(clock.alarms().next_due(), io::never);
  });
}

TEST_P(BackEnd, AFailureInABackgroundTaskEndsTheRun) {
  const auto fail = [&]() -> Task<> {
    co_await clock.sleep(1ms);
    throw std::logic_error("escaped");
  };
  tasks.spawn(fail());
  EXPECT_THROW(run([&]() -> Task<> { co_await clock.sleep(1h); }), std::logic_error);
}

TEST_P(BackEnd, ManyChildrenThatNeverWaitNeedNoStack) {
  const auto one = []() -> Task<int> { co_return 1; };
  run([&]() -> Task<> {
    int sum = 0;
    for (int child = 0; child < 200'000; ++child) sum += co_await one();
    EXPECT_EQ(sum, 200'000);
  });
}

TEST_P(BackEnd, BytesArriveWholeAndInOrderBeforeAnOrderlyEnd) {
  std::string sent;
  for (int number = 0; number < 500'000; ++number) sent += std::to_string(number);
  const auto send = [&]() -> Task<> {
    std::ignore = co_await client->write(sent);
    client.reset();
  };
  run([&]() -> Task<> {
    co_await connect();
    tasks.spawn(send());
    const Ending ending = co_await read_to_end(*server);
    EXPECT_TRUE(ending.bytes == sent);
    EXPECT_EQ(ending.error, Error::closed);
  });
}

TEST_P(BackEnd, BytesAndAnEndAreFoundThoughTheyCameWhileNobodyRead) {
  run([&]() -> Task<> {
    co_await connect();
    std::string bytes;
    for (const char* part : {"one", "two", "end"}) {
      std::ignore = co_await client->write(part);
      if (bytes == "onetwo") client.reset();
      co_await clock.sleep(50ms);
      EXPECT_TRUE(co_await server->read(bytes));
    }
    EXPECT_EQ(bytes, "onetwoend");
    EXPECT_EQ((co_await read_to_end(*server)).error, Error::closed);
  });
}

TEST_P(BackEnd, AnEndShowsAtOnceAfterAnyNumberOfReads) {
  run([&]() -> Task<> {
    for (int reads = 14; reads <= 18; ++reads) {
      co_await connect();
      std::string bytes;
      while (std::ssize(bytes) < reads) {
        std::ignore = co_await client->write("x");
        co_await clock.sleep(5ms);
        EXPECT_TRUE(co_await server->read(bytes));
      }
      client.reset();
      co_await clock.sleep(50ms);
      EXPECT_EQ(server->try_read(bytes), std::unexpected(Error::closed)) << reads;
    }
  });
}

TEST_P(BackEnd, AHostIsFoundByItsNameThoughAnEarlierSearchWasCancelled) {
  run([&]() -> Task<> {
    const io::Address named{.host = "localhost", .port = listener->address().port};
    host.network.connect(named).start();
    EXPECT_TRUE(co_await host.network.connect(named));
  });
}

TEST_P(BackEnd, AWriterWaitsForAReaderThatDoesNotRead) {
  run([&]() -> Task<> {
    co_await connect();
    const std::string flood(std::size_t{64} << 20U, 'x');
    const auto written = co_await io::within(clock, 50ms, client->write(flood));
    EXPECT_FALSE(written);
  });
}

TEST_P(BackEnd, AHalfClosedStreamStillReads) {
  run([&]() -> Task<> {
    co_await connect();
    client->close_output();
    const Ending question = co_await read_to_end(*server);
    EXPECT_EQ(question.error, Error::closed);
    std::ignore = co_await server->write("bye");
    server.reset();
    const Ending answer = co_await read_to_end(*client);
    EXPECT_EQ(answer.bytes, "bye");
  });
}

TEST_P(BackEnd, AResetIsNotAnOrderlyEnd) {
  run([&]() -> Task<> {
    co_await connect();
    server->reset();
    const Ending ending = co_await read_to_end(*client);
    EXPECT_EQ(ending.error, Error::reset);
  });
}

TEST_P(BackEnd, WritingToAPeerThatLeftFailsInTheEnd) {
  run([&]() -> Task<> {
    co_await connect();
    server.reset();
    io::Result<> written;
    while (written) written = co_await client->write("anyone there?");
    EXPECT_EQ(written.error(), Error::reset);
  });
}

TEST_P(BackEnd, ACancelledReadLosesNothing) {
  run([&]() -> Task<> {
    co_await connect();
    std::string bytes;
    const auto early = co_await io::within(clock, 5ms, server->read(bytes));
    EXPECT_FALSE(early);
    std::ignore = co_await client->write("x");
    std::ignore = co_await server->read(bytes);
    EXPECT_EQ(bytes, "x");
  });
}

TEST_P(BackEnd, APortIsTakenWhileListenedOnAndRefusesAfterwards) {
  run([&]() -> Task<> {
    const io::Address address = listener->address();
    EXPECT_THROW(host.network.listen(address), std::runtime_error);
    listener.reset();
    const auto connected = co_await host.network.connect(address);
    EXPECT_EQ(connected, std::unexpected(Error::refused));
  });
}

TEST_P(BackEnd, AChildTalksOverItsPipesAndExitsWhenItsInputCloses) {
  run([&]() -> Task<> {
    const auto child = spawn("cat");
    std::ignore = co_await child->pipes().write("one\ntwo\n");
    io::LineReader lines(child->pipes(), 100);
    auto line = co_await lines.next();
    EXPECT_EQ(line, "one");
    line = co_await lines.next();
    EXPECT_EQ(line, "two");
    EXPECT_TRUE(host.processes.running(child->id()));
    child->pipes().close_output();
    const int code = co_await child->wait();
    EXPECT_EQ(code, 0);
    EXPECT_FALSE(host.processes.running(child->id()));
  });
}

TEST_P(BackEnd, AChildReportsHowItEnded) {
  run([&]() -> Task<> {
    const auto failing = spawn("false");
    int code = co_await failing->wait();
    EXPECT_EQ(code, 1);
    const auto killed = spawn("cat");
    killed->kill();
    code = co_await killed->wait();
    EXPECT_EQ(code, 137);
    const Ending ending = co_await read_to_end(killed->pipes());
    EXPECT_EQ(ending.error, Error::closed);
  });
}

TEST_P(BackEnd, DroppingAChildKillsIt) {
  const io::ProcessId id = spawn("cat")->id();
  EXPECT_FALSE(id.empty());
  EXPECT_FALSE(host.processes.running(id));
}

TEST_P(BackEnd, AMissingProgramIsNamed) {
  EXPECT_THAT(host.processes.spawn({.arguments = {"no-such-program"}}).error(), HasSubstr("no-such-program"));
}

TEST_P(BackEnd, HttpReusesItsConnection) {
  const auto serve_one_connection = [&]() -> Task<> {
    server = co_await listener->accept();
    http::Connection connection(clock, *server);
    const http::Handler handler = echo_body;
    for (bool open = true; open;) {
      http::Exchange exchange(clock, connection, admission);
      open = co_await exchange.receive();
      if (open) open = co_await exchange.answer(handler);
    }
  };
  tasks.spawn(serve_one_connection());
  run([&]() -> Task<> {
    for (const char* body : {"first", "second"}) {
      const auto response = co_await http_client.fetch(http::json_request("POST", "/", body), 20s);
      EXPECT_EQ(response.value().body, body);
    }
  });
}

TEST_P(BackEnd, AnUnfinishedHttpAnswerIsNeverTakenForWhole) {
  serve([](http::Exchange& exchange) -> Task<> {
    exchange.begin(200, {});
    exchange.append("half");
    std::ignore = co_await exchange.flush();
  });
  run([&]() -> Task<> {
    const auto response = co_await http_client.fetch(http::get_request("/"), 20s);
    EXPECT_EQ(response, std::unexpected(Error::closed));
    // HTTP/1.0 has no chunks, so only a reset can tell its client.
    const Ending old_client = co_await raw_exchange("GET / HTTP/1.0\r\n\r\n");
    EXPECT_EQ(old_client.error, Error::reset);
  });
}

TEST_P(BackEnd, HttpReadsChunkedAndPipelinedRequests) {
  serve(echo_body);
  run([&]() -> Task<> {
    const Ending ending = co_await raw_exchange(
        "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"
        "POST / HTTP/1.1\r\nConnection: close\r\nContent-Length: 3\r\n\r\nxyz");
    EXPECT_THAT(ending.bytes, HasSubstr("\r\n\r\nabcHTTP/1.1 200"));
    EXPECT_THAT(ending.bytes, testing::EndsWith("\r\n\r\nxyz"));
  });
}

TEST(RealMachine, FreesAPortThoughAForkedChildHasItsListener) {
  io::real::Machine machine;
  auto listener = machine.host().network.listen({});
  const io::Address address = listener->address();
  const pid_t child = ::fork();
  ASSERT_GE(child, 0);
  if (child == 0) ::_exit(::pause());
  listener.reset();
  EXPECT_NO_THROW(machine.host().network.listen(address));
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

TEST(RealMachine, ReadsPastAnUrgentByte) {
  io::real::Machine machine;
  const io::Host host = machine.host();
  const auto listener = host.network.listen({});
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(listener->address().port),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int peer = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  ASSERT_EQ(::connect(peer, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(::send(peer, "before!", 7, MSG_OOB) + ::send(peer, " after", 6, 0), 13);
  std::string bytes;
  const auto read_all = [&]() -> Task<> {
    const auto stream = co_await listener->accept();
    co_await host.clock.sleep(50ms);
    while (!bytes.ends_with("after") && co_await io::within(host.clock, 10s, stream->read(bytes))) {
    }
  };
  machine.run(read_all());
  ::close(peer);
  EXPECT_EQ(bytes, "before after");
}

TEST(RealMachine, EachGetsBothOfTwoStopSignalsThatCameTogether) {
  constexpr auto caught = io::real::Machine::StopSignals::caught;
  std::array machines{io::real::Machine(caught), io::real::Machine(caught)};
  ASSERT_EQ(std::raise(SIGTERM) + std::raise(SIGINT), 0);
  const auto ask = [](io::real::Machine& machine) -> Task<> {
    for (const bool is_expected : {true, true, false}) {
      EXPECT_EQ(co_await io::within(machine.host().clock, 1ms, machine.until_asked_to_stop()), is_expected);
    }
  };
  for (io::real::Machine& machine : machines) machine.run(ask(machine));
}

TEST(HttpParser, BoundsAHeadThatComesOneLineAtATime) {
  http::Parser<http::Request> parser(0);
  std::string input = "GET / HTTP/1.1\r\nX";
  io::Result<> parsed;
  for (int line = 0; line < 100 && parsed; ++line) {
    parsed = parser.consume(input += ": " + std::string(1000, 'x') + "\r\nX");
  }
  EXPECT_EQ(parsed, std::unexpected(Error::too_large));
}

TEST_P(BackEnd, HttpScreensARequestBeforeItsBodyComes) {
  admission.screen = [](const http::Request&) { return http::Response{.status = 401}; };
  serve(echo_body);
  run([&]() -> Task<> {
    const Ending ending =
        co_await raw_exchange("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n");
    EXPECT_THAT(ending.bytes, StartsWith("HTTP/1.1 401"));
  });
}

TEST_P(BackEnd, HttpRefusesBadAndOversizedRequests) {
  serve(echo_body);
  run([&]() -> Task<> {
    Ending ending = co_await raw_exchange("nonsense\r\n\r\n");
    EXPECT_THAT(ending.bytes, StartsWith("HTTP/1.1 400"));
    ending = co_await raw_exchange("POST / HTTP/1.1\r\nContent-Length: 1001\r\n\r\n");
    EXPECT_THAT(ending.bytes, StartsWith("HTTP/1.1 413"));
    ending = co_await raw_exchange("GET / HTTP/1.1\r\nX: " + std::string(70'000, 'x') + "\r\n\r\n");
    EXPECT_THAT(ending.bytes, StartsWith("HTTP/1.1 431"));
  });
}

}  // namespace
}  // namespace quotasim::sim
