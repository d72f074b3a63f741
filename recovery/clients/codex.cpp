#include "recovery/clients/codex.hpp"

#include <algorithm>

#include "recovery/clients/codex_rpc.hpp"
#include "recovery/io/race.hpp"

namespace recovery::clients::codex {
namespace {

using namespace std::chrono_literals;
namespace json = io::json;

constexpr io::Duration call_limit = 60s;
constexpr io::Duration interrupt_limit = 20s;
constexpr io::Duration exit_limit = 3s;
constexpr io::Duration suspicious_silence = 5min;

// Every error has the same code, so only its message tells them apart.
Failure failure_of(std::string_view message) {
  if (message.empty()) return Failure::unavailable;
  if (message.starts_with("thread not loaded") || message.starts_with("no rollout found")) {
    return Failure::no_such_thread;
  }
  return message.contains("already has an active writer") ? Failure::thread_in_use : Failure::refused;
}

Turn::Status decode_status(json::View turn) {
  const std::string_view status = turn["status"].text();
  if (status == "inProgress") return Turn::Status::in_progress;
  if (status == "completed") return Turn::Status::completed;
  if (status != "failed") return Turn::Status::interrupted;
  const std::string_view cause = turn["error"]["codexErrorInfo"].text();
  const bool out_of_quota = cause == "usageLimitExceeded" || cause == "apiKeySpendLimitExceeded" ||
                            cause == "projectSpendLimitExceeded" || cause == "organizationSpendLimitExceeded";
  return out_of_quota ? Turn::Status::out_of_quota : Turn::Status::failed;
}

Turn decode_turn(json::View fields) {
  Turn turn{.id = TurnId(fields["id"].text()),
            .status = decode_status(fields),
            .full_view = fields["itemsView"].text() == "full"};
  for (const json::View item : fields["items"].items()) {
    if (item["type"].text() == "userMessage") {
      if (turn.inputs++ == 0) turn.label = item["clientId"].text();
      continue;
    }
    ++turn.other_items;
    if (item["type"].text() == "agentMessage") turn.answer = item["text"].text();
  }
  return turn;
}

/// What the notifications have shown of the last turn that we sent to a thread.
struct Watch {
  std::string label;
  TurnId turn;
  bool refused = false;
  bool showed_activity = false;
  std::optional<Turn> ended;

  void take(std::string_view method, json::View params) {
    if (method == "turn/started" && turn.empty()) turn = TurnId(params["turn"]["id"].text());
    if (method == "turn/completed" && params["turn"]["id"].text() == turn.text()) {
      ended = decode_turn(params["turn"]);
    }
    // A command left running by an earlier turn reports under that turn's id.
    if (params["turnId"].text() != turn.text()) return;
    const bool is_our_input =
        params["item"]["type"].text() == "userMessage" && params["item"]["clientId"].text() == label;
    if ((method.starts_with("item/") && !is_our_input) || method.starts_with("turn/diff/") ||
        method.starts_with("turn/plan/")) {
      showed_activity = true;
    }
  }
};

struct LoadedThread {
  TurnId last_turn;
  Watch watch;
};

}  // namespace

struct Server::State {
  State(const io::Host& host, const Config& settings, std::unique_ptr<io::Process> process)
      : clock(host.clock),
        config(settings),
        rpc(host, std::move(process), [this](std::string_view method, json::View params) {
          const auto thread = threads.find(ThreadId(params["threadId"].text()));
          if (thread == threads.end()) return;
          if (method == "turn/started") thread->second.last_turn = TurnId(params["turn"]["id"].text());
          thread->second.watch.take(method, params);
        }) {}

  io::Task<Result<json::Value>> call(std::string_view method, json::Fields params,
                                     io::Duration limit = call_limit) {
    Rpc::Reply reply = co_await rpc.call(method, std::move(params), limit);
    if (!reply) co_return std::unexpected(failure_of(reply.error()));
    co_return Result<json::Value>(std::in_place, std::move(*reply));
  }

  json::Fields thread_settings(Account account) const {
    json::Fields settings{{"cwd", config.workspace}};
    if (account == Account::api_pool) settings.add("modelProvider", config.pool_provider);
    return settings;
  }

  io::Task<> until_started(const Watch& watch) {
    while (watch.turn.empty()) co_await rpc.progress().wait();
  }

  io::Clock& clock;
  const Config& config;
  std::map<ThreadId, LoadedThread> threads;
  Rpc rpc;
};

Server::Server(const io::Host& host, const Config& config, std::unique_ptr<io::Process> process)
    : state_(std::make_unique<State>(host, config, std::move(process))) {}

Server::~Server() = default;

io::ProcessId Server::process() const { return state_->rpc.process(); }
bool Server::alive() const { return state_->rpc.alive(); }

io::Task<Result<ThreadId>> Server::start_thread(Account account, Access access) {
  json::Fields params = state_->thread_settings(account);
  if (access == Access::read_only) params.add({{"sandbox", "read-only"}, {"approvalPolicy", "never"}});
  const auto result = co_await state_->call("thread/start", std::move(params));
  if (!result) co_return std::unexpected(result.error());
  const json::View fields(*result);
  ThreadId thread(fields["thread"]["id"].text());
  if (thread.empty()) co_return std::unexpected(Failure::unavailable);
  state_->threads[thread];
  co_return thread;
}

io::Task<Result<TurnId>> Server::load_thread(ThreadId thread, Account account) {
  if (!state_->threads.contains(thread)) {
    json::Fields params = state_->thread_settings(account);
    params.add("threadId", thread.text());
    const auto result = co_await state_->call("thread/resume", std::move(params));
    if (!result) co_return std::unexpected(result.error());
    const std::span turns = json::View(*result)["thread"]["turns"].items();
    state_->threads[thread].last_turn = turns.empty() ? TurnId() : decode_turn(turns.back()).id;
  }
  co_return state_->threads[thread].last_turn;
}

io::Task<Result<std::vector<Turn>>> Server::read_turns(ThreadId thread) {
  json::Fields params{{"threadId", thread.text()}, {"includeTurns", true}};
  const auto result = co_await state_->call("thread/read", std::move(params));
  if (!result) co_return std::unexpected(result.error());
  const json::View fields = json::View(*result)["thread"];
  // An empty list is taken as proof that nothing ran, so it must really be this thread's.
  if (fields["id"].text() != thread.text() || fields["turns"].is_null()) {
    co_return std::unexpected(Failure::unavailable);
  }
  std::vector<Turn> turns;
  for (const json::View turn : fields["turns"].items()) turns.push_back(decode_turn(turn));
  co_return turns;
}

io::Task<Result<bool>> Server::subscription_has_capacity(io::Duration limit) {
  const auto result = co_await state_->call("account/rateLimits/read", json::Fields(), limit);
  if (!result) co_return std::unexpected(result.error());
  // Percentages and reset times prove nothing, and null means unknown.
  co_return json::View(*result)["ordinaryUsageAllowed"].boolean().value_or(false);
}

io::Task<Result<WatchedTurn>> Server::run_turn(ThreadId thread, std::string label, std::string input) {
  Watch& watch = state_->threads[thread].watch;
  watch = {.label = label};
  json::Fields params{{"threadId", thread.text()},
                      {"clientUserMessageId", label},
                      {"input", json::Items{json::Fields{{"type", "text"}, {"text", input}}}}};
  // The notifications say all that the reply does, unless it is a refusal.
  const auto reply =
      co_await io::unless(state_->until_started(watch), state_->call("turn/start", std::move(params)));
  watch.refused = reply && !*reply && reply->error() != Failure::unavailable;
  co_return co_await await_turn(std::move(thread));
}

bool Server::has_sent(const ThreadId& thread, std::string_view label) const {
  const auto loaded = state_->threads.find(thread);
  return loaded != state_->threads.end() && loaded->second.watch.label == label;
}

io::Task<Result<WatchedTurn>> Server::await_turn(ThreadId thread) {
  const Watch& watch = state_->threads[thread].watch;
  if (watch.refused) co_return std::unexpected(Failure::refused);
  const io::Instant start_deadline = state_->clock.now() + call_limit;
  while (!watch.ended) {
    const bool started = !watch.turn.empty();
    // A turn that has not started may still start later. Only the end of the process rules that out.
    const bool overdue = !started && state_->clock.now() >= start_deadline;
    if (overdue) state_->rpc.kill();
    if (overdue || !alive()) {
      co_return std::unexpected(started ? Failure::died_in_turn : Failure::unavailable);
    }
    const io::Instant deadline = started ? state_->clock.now() + suspicious_silence : start_deadline;
    co_await state_->rpc.progress().wait(deadline);
    if (state_->clock.now() >= deadline) state_->rpc.check_pulse();
  }
  co_return WatchedTurn{.turn = *watch.ended, .showed_activity = watch.showed_activity};
}

io::Task<bool> Server::await_start(ThreadId thread) {
  const auto loaded = state_->threads.find(thread);
  if (loaded == state_->threads.end()) co_return false;
  const Watch& watch = loaded->second.watch;
  while (watch.turn.empty() && !watch.refused && alive()) co_await state_->rpc.progress().wait();
  co_return !watch.turn.empty();
}

io::Task<> Server::interrupt(ThreadId thread) {
  const bool started = co_await await_start(thread);
  if (!started) co_return;
  json::Fields params{{"threadId", thread.text()}, {"turnId", state_->threads[thread].watch.turn.text()}};
  std::ignore = co_await state_->call("turn/interrupt", std::move(params), interrupt_limit);
}

io::Task<> Server::close() { return state_->rpc.close(); }

io::Task<> Client::close() {
  if (server_) co_await io::within(host_.clock, exit_limit, server_->close());
}

std::shared_ptr<Server> Client::server() {
  if (server_ && server_->alive()) return server_;
  io::Command command = config_.command;
  command.arguments.emplace_back("app-server");
  auto process = host_.processes.spawn(command);
  host_.log.write(process ? "Codex is started" : process.error());
  server_ = process ? std::make_shared<Server>(host_, config_, std::move(*process)) : nullptr;
  return server_;
}

}  // namespace recovery::clients::codex
