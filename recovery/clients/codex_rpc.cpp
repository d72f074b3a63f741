#include "recovery/clients/codex_rpc.hpp"

namespace recovery::clients::codex {
namespace {

using namespace std::chrono_literals;
namespace json = io::json;

constexpr io::Duration handshake_limit = 60s;
/// A thread's whole history comes as one line.
constexpr std::size_t line_limit = std::size_t{256} << 20U;

}  // namespace

Rpc::Rpc(const io::Host& host, std::unique_ptr<io::Process> process, Listener listener)
    : clock_(host.clock),
      log_(host.log),
      process_(std::move(process)),
      listener_(std::move(listener)),
      outbox_(clock_, process_->pipes()),
      progress_(clock_),
      tasks_(clock_) {
  tasks_.spawn(outbox_.pump());
  tasks_.spawn(read_messages());
  tasks_.spawn(shake_hands());
  tasks_.spawn(watch_exit());
}

io::Task<> Rpc::watch_exit() {
  const int code = co_await process_->wait();
  // npm's `codex` is a launcher, and what it launched could go on where no one can tell that it runs.
  kill();
  log_.write("Codex ended with code " + std::to_string(code) +
             (ready_ ? "" : " before it was ready; run its command by hand to see why"));
}

io::Task<> Rpc::close() {
  process_->pipes().close_output();
  co_await process_->wait();
}

void Rpc::post(const json::Fields& message) { outbox_.post(message.bytes() + "\n"); }

io::Task<Rpc::Reply> Rpc::initialize() {
  json::Fields params{{"clientInfo", json::Fields{{"name", "recoveryd"}, {"version", "1"}}}};
  return exchange("initialize", std::move(params), clock_.now() + handshake_limit);
}

void Rpc::check_pulse() {
  if (!std::exchange(checking_pulse_, true)) tasks_.spawn(kill_if_silent());
}

// A second `initialize` is refused at once, and does nothing.
io::Task<> Rpc::kill_if_silent() {
  const Reply reply = co_await initialize();
  if (!reply && reply.error().empty()) kill();
  checking_pulse_ = false;
}

io::Task<> Rpc::shake_hands() {
  const Reply reply = co_await initialize();
  if (!reply) {
    kill();
    co_return;
  }
  post({{"method", "initialized"}});
  ready_ = true;
  progress_.notify();
}

io::Task<Rpc::Reply> Rpc::call(std::string_view method, json::Fields params, io::Duration limit) {
  const io::Instant deadline = clock_.now() + limit;
  while (!ready_ && alive_ && clock_.now() < deadline) co_await progress_.wait(deadline);
  if (!ready_) co_return std::unexpected("");
  Reply reply = co_await exchange(method, std::move(params), deadline);
  if (!reply && reply.error().empty()) check_pulse();
  co_return reply;
}

io::Task<Rpc::Reply> Rpc::exchange(std::string_view method, json::Fields params, io::Instant deadline) {
  std::erase_if(awaited_, [](const auto& entry) { return entry.second.expired(); });
  const auto reply = std::make_shared<std::optional<Reply>>();
  awaited_[++last_id_] = reply;
  json::Fields request{{"id", last_id_}, {"method", method}};
  if (!params.empty()) request.add("params", params);
  post(request);
  while (!*reply && alive_ && clock_.now() < deadline) co_await progress_.wait(deadline);
  co_return std::move(*reply).value_or(std::unexpected(""));
}

io::Task<> Rpc::read_messages() {
  io::LineReader lines(process_->pipes(), line_limit);
  while (true) {
    const auto line = co_await lines.next();
    if (!line) break;
    const json::Document message(*line);
    take(message);
    progress_.notify();
  }
  kill();
  alive_ = false;
  progress_.notify();
}

void Rpc::take(json::View message) {
  const json::View id = message["id"];
  if (message["method"].is_text()) {
    // A request, such as for an approval. Nobody is there to give one, and silence would hang the turn.
    if (!id.is_null()) {
      post({{"id", id.written()}, {"error", json::Fields{{"code", -32601}, {"message", "not supported"}}}});
    }
    listener_(message["method"].text(), message["params"]);
    return;
  }
  const auto awaited = awaited_.find(id.integer().value_or(0));
  const auto reply = awaited != awaited_.end() ? awaited->second.lock() : nullptr;
  if (!reply) return;
  if (message["error"].is_null()) {
    reply->emplace(std::in_place, message["result"].copy());
  } else {
    reply->emplace(std::unexpect, message["error"]["message"].text());
  }
}

}  // namespace recovery::clients::codex
