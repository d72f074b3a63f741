#include "conformance/serve/serve.hpp"

#include <fmt/core.h>

#include "conformance/runner/story.hpp"
#include "conformance/scenario/step_reader.hpp"
#include "conformance/serve/sightings.hpp"
#include "conformance/subjects/codex_bridge.hpp"
#include "conformance/subjects/port.hpp"
#include "conformance/subjects/scratch.hpp"
#include "conformance/subjects/subject_file.hpp"
#include "fixtures/made_up.hpp"
#include "recovery/io/http_server.hpp"
#include "recovery/io/json.hpp"
#include "recovery/io/race.hpp"
#include "recovery/io/real/machine.hpp"
#include "reports/text.hpp"

namespace quotasim::serve {
namespace {

namespace io = recovery::io;
namespace http = io::http;
namespace json = io::json;
namespace made_up = fixtures::made_up;
using history::Party;
using io::Task;

constexpr std::size_t step_limit = 100'000;

/// The program under test is its user's to start and to stop.
class HandsOff final : public runner::Driver {
 public:
  explicit HandsOff(const Options& options) : options_(options) {
    std::uint16_t port = options.port;
    for (const Party party : {Party::runner, Party::upstream, Party::lark, Party::antigravity, Party::pool}) {
      if (port != 0) networks_.try_emplace(party, machine_.host().network, port++);
    }
  }

  io::Host host(Party party) override {
    const io::Host real = machine_.host();
    const auto fixed = networks_.find(party);
    return {real.clock, fixed != networks_.end() ? fixed->second : real.network, real.processes, real.random,
            real.log};
  }
  void run(Task<> story) override { machine_.run(until_stopped(std::move(story))); }
  io::Url subject_url() override { return {.address = options_.webhook.value_or(io::Url()).address}; }
  std::optional<io::Url> start_pool(const io::Url& /*upstream*/) override { return options_.relay; }
  Task<> advance(io::Duration duration) override { co_await machine_.host().clock.sleep(duration); }
  Task<> idle() override { return io::forever(); }

  Task<> start(const runner::Surroundings& /*surroundings*/) override { refuse(); }
  void crash() override { refuse(); }
  void set_clock_by(io::Duration /*step*/) override { refuse(); }
  Task<std::vector<history::Residue>> residue() override { refuse(); }
  void shut_down() override { codex_processes.cancel(); }

 private:
  [[noreturn]] static void refuse() { throw runner::Unsupported("serve does not run the program"); }
  Task<> until_stopped(Task<> story) {
    co_await io::unless(machine_.until_asked_to_stop(), std::move(story));
  }

  const Options& options_;
  io::real::Machine machine_{io::real::Machine::StopSignals::caught};
  std::map<Party, subjects::FixedPort> networks_;

 public:
  io::TaskGroup codex_processes{machine_.host().clock};
};

runner::Traits traits_for(const Options& options) {
  return {.keys = {made_up::keys.begin(), made_up::keys.end()},
          .webhook = options.webhook.value_or(io::Url()).prefix,
          .has_encrypt_key = options.encrypts_events,
          .is_load_test = options.is_load_test};
}

http::Response refuse(int status, std::string_view message) {
  return http::json_response(status,
                             json::serialize(json::Object{{"error", json::Object{{"message", message}}}}));
}

class Service : io::Pinned {
 public:
  explicit Service(const Options& options) : options_(options) {
    // Steps that are under way refer to their places.
    scenario_.steps.reserve(step_limit);
  }

  void run() {
    announce();
    driver_.run(serve());
  }

 private:
  void announce() {
    const runner::Surroundings& around = story_->surroundings();
    json::Object facts{{"control", io::Url{.address = listener_->address(), .prefix = prefix_}.text()},
                       {"upstream", around.upstream.text()},
                       {"lark", around.lark.text()},
                       {"antigravity", around.antigravity.text()},
                       {"pool", around.pool.text()},
                       {"codex", subjects::offer_codex(driver_.host(Party::codex), around, scratch_.path(),
                                                       driver_.codex_processes)
                                     .string()},
                       {"token", made_up::worker_token}};
    for (const auto& [name, value] : subjects::fixed_variables()) facts[name] = value;
    fmt::print("{}\n", json::serialize(facts));
    (void)std::fflush(stdout);
  }

  Task<> serve() {
    const http::Handler handler = [this](http::Exchange& exchange) { return handle(exchange); };
    const http::Admission admission{.limits = {.body_bytes = std::uint64_t{4} << 20U}};
    co_await io::unless(narrate(), http::serve(host_.clock, *listener_, admission, handler));
  }

  Task<> narrate() {
    for (std::size_t told = 0;;) {
      for (const history::Event& event : history_.events().subspan(told)) {
        if (std::holds_alternative<history::Bytes>(event.fact)) continue;
        host_.log.write(
            fmt::format("{} {}", io::name_of(event.party), reports::printable(history::describe(event))));
      }
      told = history_.events().size();
      co_await story_->surroundings().recorder.news();
    }
  }

  Task<> handle(http::Exchange& exchange) {
    const auto is = [&request = exchange.request(), this](std::string_view method, std::string_view path) {
      return request.method == method && request.path() == prefix_ + std::string(path);
    };
    http::Response response =
        refuse(404, "Below the control address are POST /steps, GET /events and GET /requests.");
    if (is("GET", "/events")) response = http::json_response(200, events_as_json(history_));
    if (is("GET", "/requests")) response = http::json_response(200, requests_as_json(history_));
    try {
      if (is("POST", "/steps")) response = co_await take_steps(exchange.request().body);
    } catch (const io::InputError& error) {
      response = refuse(400, error.what());
    }
    co_await exchange.respond(std::move(response));
  }

  Task<http::Response> take_steps(std::string_view body) {
    const io::Field list = io::Field::parse(body, "the steps");
    if (scenario_.steps.size() + list.items().size() > step_limit) {
      list.fail("serve takes 100,000 steps in all");
    }
    const std::size_t first = scenario_.steps.size();
    const std::vector<scenario::Step> steps = scenario::read_more_steps(
        list, names_, [this](const scenario::Step& step) { return why_impossible(step); });
    scenario_.steps.insert(scenario_.steps.end(), steps.begin(), steps.end());
    for (std::size_t step = first; step < first + steps.size(); ++step) co_await story_->take(step);
    co_return http::json_response(200, "{}");
  }

  std::string_view why_impossible(const scenario::Step& step) const {
    const auto* crash = std::get_if<scenario::Crash>(&step.action);
    if ((crash != nullptr && crash->victim == scenario::Victim::subject) ||
        (step.at && step.at->is_transaction()) || std::holds_alternative<scenario::SetClock>(step.action)) {
      return "serve does not run your program, so it cannot crash it, set its clock or stop at its "
             "transactions";
    }
    if (std::holds_alternative<scenario::Request>(step.action) && options_.is_load_test) {
      return "under --load-test, only your own clients send requests";
    }
    if (std::holds_alternative<scenario::Request>(step.action) && !options_.relay) {
      return "start serve with --relay for this step";
    }
    const bool asks_worker = std::holds_alternative<scenario::Send>(step.action) ||
                             std::holds_alternative<scenario::ChangePolicy>(step.action);
    return asks_worker && !options_.webhook ? "start serve with --webhook for this step" : "";
  }

  const Options& options_;
  HandsOff driver_{options_};
  subjects::Scratch scratch_;
  io::Host host_ = driver_.host(Party::runner);
  std::unique_ptr<io::Listener> listener_ = host_.network.listen({});
  /// A step can make a real Codex run a command, so only one who has read our output may give any.
  std::string prefix_ = "/" + host_.random.uuid();
  runner::Traits traits_ = traits_for(options_);
  scenario::Scenario scenario_{.kind = scenario::Kind::worker};
  scenario::Names names_;
  history::History history_;
  std::unique_ptr<runner::Improvisation> story_ = runner::improvise(scenario_, traits_, driver_, history_);
};

}  // namespace

void run(const Options& options) { Service(options).run(); }

}  // namespace quotasim::serve
