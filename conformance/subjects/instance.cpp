#include "conformance/subjects/instance.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "conformance/runner/interruption.hpp"
#include "conformance/subjects/waker.hpp"
#include "recovery/io/http_client.hpp"
#include "recovery/io/json.hpp"

namespace quotasim::subjects {
namespace {

using namespace std::chrono_literals;
using io::Task;
namespace fs = std::filesystem;
namespace http = io::http;

constexpr io::Duration start_limit = 60s;
constexpr io::Duration answer_limit = 10s;
constexpr io::Duration wake_patience = 3s;
/// Some servers make their Date header only once a second.
constexpr io::Duration date_lag_limit = 4s;

}  // namespace

Instance::Instance(const Program& program, Timekeeping timekeeping)
    : program_(program), timekeeping_(timekeeping) {
  if (timekeeping != Timekeeping::real) fake_time_.emplace(scratch());
  variables_.insert({{"port", std::to_string(ports_[0].number())},
                     {"port2", std::to_string(ports_[1].number())},
                     {"port3", std::to_string(ports_[2].number())},
                     {"upstream", io::Url{.address = {.port = ports_[3].number()}}.text()},
                     {"work", work()},
                     {"bin", own_program().parent_path()}});
}

http::Headers Instance::headers() const {
  http::Headers headers;
  for (const auto& [name, value] : program_.headers) headers.add(name, expand(value, variables_));
  return headers;
}

void Instance::furnish(const Variables& more) {
  variables_.insert(more.begin(), more.end());
  fs::create_directory(work());
  for (const auto& [name, text] : program_.files) write_file(work() / name, expand(text, variables_));
}

io::Command Instance::command() const {
  io::Command command{.directory = program_.folder};
  for (const std::string& word : program_.start) command.arguments.push_back(expand(word, variables_));
  if (fake_time_) command.environment = fake_time_->environment();
  // Python does not flush its output when a signal ends it, and a leak would go unseen.
  command.environment.emplace("PYTHONUNBUFFERED", "1");
  // The fakes are on loopback, where no proxy of the user's could reach them.
  command.withheld = {"HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"};
  for (const auto& [name, value] : program_.environment) {
    command.environment[name] = expand(value, variables_);
  }
  return command;
}

Task<> Instance::start() {
  const io::Instant started_at = real_now();
  child_ = std::make_unique<Child>(host_, command(), fake_time_ ? fake_time_->preload() : "", output_);
  // One that was not told its port can never be ready, and only gets the time to say something.
  const io::Duration limit = program_.variables_used.contains("port") ? start_limit : 2s;
  while (true) {
    const auto answer = co_await ask(program_.ready_path, answer_limit);
    time_to_start_ = real_now() - started_at;
    if (answer && (program_.ready_path.empty() || answer->succeeded())) break;
    runner::throw_if_interrupted();
    if (const auto code = child_->exit_code()) {
      throw NeverReady(
          fmt::format("it exited with code {} before it was ready{}", *code, last_words_in(output())));
    }
    // An answer that refuses us will not get better with time.
    const bool is_refusal = answer && answer->status / 100 == 4 && time_to_start_ > answer_limit;
    if (is_refusal || time_to_start_ > limit) {
      const std::string last_answer =
          answer ? fmt::format(R"(: GET {} answers HTTP {}; see "ready" and "headers")", program_.ready_path,
                               answer->status)
                 : "";
      throw NeverReady(fmt::format("it was not ready after {} s{}{}", time_to_start_ / 1s, last_answer,
                                   last_words_in(output())));
    }
    co_await host_.clock.sleep(std::clamp<io::Duration>(time_to_start_ / 10, 2ms, 50ms));
  }
  is_ready_ = true;
  if (output_at_start_ == 0) output_at_start_ = output().size();
  if (timekeeping_ == Timekeeping::unproven) co_await prove_clock();
}

Task<> Instance::prove_clock() {
  constexpr io::Duration distance = 10min;
  co_await jump(distance);
  for (const io::Instant deadline = real_now() + date_lag_limit; real_now() < deadline;) {
    const auto answer = co_await ask(program_.ready_path, answer_limit);
    require_life();
    const auto date = io::parse_http_date(answer ? answer->headers["Date"] : "");
    if (answer && !date) {
      throw runner::Unsupported("its answers have no Date header, so its clock cannot be shown to move");
    }
    if (date && *date > host_.clock.wall() - (distance / 2)) {
      timekeeping_ = Timekeeping::moved;
      co_return;
    }
    co_await host_.clock.sleep(50ms);
  }
  throw runner::Unsupported("its clock does not follow libfaketime");
}

Task<> Instance::stop_politely() {
  is_ready_ = false;
  if (child_) co_await child_->stop_politely();
  kill();
}

void Instance::kill() {
  is_ready_ = false;
  waking_.cancel();
  child_.reset();
}

void Instance::require_life() const {
  if (!is_ready_ || !child_->exit_code()) return;
  throw runner::NoVerdict(fmt::format("it exited by itself with code {}{}", child_->exit_code().value_or(0),
                                      last_words_in(output_)));
}

/// On a connection of its own, since a kept one may be closed under us by a jump.
Task<io::Result<http::Response>> Instance::ask(const std::string& path, io::Duration limit) {
  http::Request request = http::get_request(path.empty() ? "/" : path);
  request.headers = headers();
  http::Client client(host_.clock, host_.network, url());
  co_return co_await client.fetch(std::move(request), limit);
}

Task<bool> Instance::says_it_is_idle() {
  if (!is_ready_ || program_.idle_path.empty()) co_return false;
  const auto answer = co_await ask(program_.idle_path, answer_limit);
  if (!answer) co_return false;
  const io::json::Value fields = io::json::parse(answer->body);
  const auto idle = io::json::View(fields)["idle"].boolean();
  if (!idle) {
    throw runner::NoVerdict(program_.idle_path + R"( did not answer {"idle": true} or {"idle": false})");
  }
  co_return *idle;
}

Task<> Instance::jump(io::Duration distance) {
  distance = std::chrono::ceil<std::chrono::milliseconds>(distance);
  jumped_ += distance;
  fake_time_.value().set_ahead(jumped_);
  machine_.jump(distance);
  if (!is_ready_) co_return;
  // A kernel timer sleeps through a jump, but a request wakes its event loop. A server that is stuck in
  // another request gets no second one.
  if (waking_.empty()) {
    woken_at_ = real_now();
    waking_.spawn(wake());
  }
  co_await host_.clock.sleep(wake_slice);
}

bool Instance::sleeps() const {
  // One that is slow to answer may be waiting for a disk in a way that looks like sleep.
  const bool owes_answer = !waking_.empty() && real_now() - woken_at_ < wake_patience;
  return !child_ || (!owes_answer && child_->sleeps());
}

Task<> Instance::wake() { std::ignore = co_await ask(program_.ready_path, std::chrono::years(1)); }

void Instance::forget_output() { output_.resize(std::min(output().size(), output_at_start_)); }

const std::string& Instance::output() {
  if (child_) child_->catch_up();
  return output_;
}

std::vector<history::Residue> Instance::residue() {
  std::vector<history::Residue> found{{.name = "its output", .bytes = output()}};
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(work(), gone); entry != fs::recursive_directory_iterator();
       entry.increment(gone)) {
    const std::string name = entry->path().lexically_relative(work());
    if (!fs::is_regular_file(entry->symlink_status(gone)) || program_.files.contains(name) ||
        program_.credential_files.contains(name)) {
      continue;
    }
    std::ostringstream bytes;
    bytes << std::ifstream(entry->path(), std::ios::binary).rdbuf();
    found.push_back({.name = "its file " + name, .bytes = std::move(bytes).str()});
  }
  return found;
}

}  // namespace quotasim::subjects
