#include "recovery/clients/antigravity.hpp"

#include <algorithm>

#include "recovery/io/json.hpp"
#include "recovery/io/race.hpp"

namespace recovery::clients::antigravity {
namespace {

using namespace std::chrono_literals;
namespace http = io::http;
namespace json = io::json;

constexpr io::Duration call_limit = 20s;
constexpr io::Duration probe_limit = 3s;

bool is_one_of(std::string_view name, std::string_view prefix,
               std::initializer_list<std::string_view> endings) {
  return name.starts_with(prefix) && std::ranges::count(endings, name.substr(prefix.size())) != 0;
}

// A throttle has the same code, words and keys as spent quota. Only the reason tells them apart.
bool is_quota_error(json::View error, std::string_view model) {
  int error_infos = 0;
  bool names_quota = false;
  for (const json::View text : error["rpcErrorDetails"].items()) {
    const json::Document detail(text.text());
    if (detail["@type"].text() != "type.googleapis.com/google.rpc.ErrorInfo") continue;
    ++error_infos;
    names_quota = detail["reason"].text() == "QUOTA_EXHAUSTED" &&
                  detail["domain"].text() == "cloudcode-pa.googleapis.com" &&
                  detail["metadata"]["model"].text() == model;
  }
  return error["errorCode"].integer() == 429 && error_infos == 1 && names_quota;
}

Step decode_step(json::View fields, std::string_view model) {
  const auto is = [&](std::initializer_list<std::string_view> types) {
    return is_one_of(fields["type"].text(), "CORTEX_STEP_TYPE_", types);
  };
  const std::string_view status = fields["status"].text();
  Step step{.execution_id = std::string(fields["metadata"]["executionId"].text()),
            .created_at = io::parse_rfc3339(fields["metadata"]["createdAt"].text())};
  if (status == "CORTEX_STEP_STATUS_CLEARED" && !is({"USER_INPUT"})) return step;

  if (is({"USER_INPUT"})) {
    step.kind = Step::Kind::input;
    for (const json::View item : fields["userInput"]["items"].items()) step.text += item["text"].text();
  } else if (is({"PLANNER_RESPONSE"})) {
    const json::View output = fields["plannerResponse"];
    step.kind = Step::Kind::output;
    step.text = output[output["modifiedResponse"].text().empty() ? "response" : "modifiedResponse"].text();
    step.is_answer = status == "CORTEX_STEP_STATUS_DONE" && !step.text.empty() &&
                     output["toolCalls"].items().empty() &&
                     output["stopReason"].text() == "STOP_REASON_STOP_PATTERN";
  } else if (is({"ERROR_MESSAGE"})) {
    const bool quota = is_quota_error(fields["errorMessage"]["error"], model);
    step.kind = quota ? Step::Kind::quota_error : Step::Kind::other_error;
  } else if (is({"RUN_COMMAND", "VIEW_FILE", "LIST_DIRECTORY", "GREP_SEARCH", "CODE_ACTION", "MCP_TOOL",
                 "SEARCH_WEB", "INVOKE_SUBAGENT", "GENERIC"})) {
    step.kind = Step::Kind::tool;
  } else if (is({"CHECKPOINT", "CONVERSATION_HISTORY", "EPHEMERAL_MESSAGE", "SYSTEM_MESSAGE",
                 "KNOWLEDGE_ARTIFACTS"})) {
    step.kind = Step::Kind::bookkeeping;
  }
  return step;
}

// A zero is left out on the wire, so a missing count is 0.
std::size_t count_in(json::View number) {
  return static_cast<std::size_t>(std::max<std::int64_t>(number.integer().value_or(0), 0));
}

Summary decode_summary(json::View trajectory) {
  return {.idle = trajectory["status"].text() == "CASCADE_RUN_STATUS_IDLE",
          .step_count = count_in(trajectory["numTotalSteps"])};
}

/// The index of a page's first step. Builds differ in whether they honour the offset and number their steps.
std::optional<std::size_t> start_of_page(std::span<const json::Value> page, std::size_t asked,
                                         std::size_t total, std::span<const json::Value> listed) {
  std::optional<std::size_t> start;
  for (std::size_t place = 0; place < page.size(); ++place) {
    const std::size_t index =
        count_in(json::View(page[place])["metadata"]["sourceTrajectoryStepInfo"]["stepIndex"]);
    if (index == 0) continue;
    if (index < place || start.value_or(index - place) != index - place) return std::nullopt;
    start = index - place;
  }
  if (start) return start;
  if (asked == 0 || page.size() == total) return 0;
  // A server that ignores the offset starts with the trajectory's first step.
  if (!page.empty() && !listed.empty()) return page[0] == listed[0] ? 0 : asked;
  return asked + page.size() == total ? std::optional(asked) : std::nullopt;
}

json::Fields about(const CascadeId& cascade) { return {{"cascadeId", cascade.text()}}; }

http::Request encode(std::string_view method, json::Fields message, const io::Secret& token) {
  http::Request request =
      http::json_request("POST", "/exa.language_server_pb.LanguageServerService/" + std::string(method),
                         std::move(message).bytes());
  request.headers.add("Connect-Protocol-Version", "1");
  request.headers.add("x-codeium-csrf-token", token.reveal());
  return request;
}

Result<json::Document> decode(const io::Result<http::Response>& response) {
  if (!response) return std::unexpected(Failure::unavailable);
  json::Document message(response->body);
  if (response->status == 200 && message.is_object()) return message;
  // It comes as a 500 with the code "unknown", so the text is all there is to go by.
  if (message["message"].text().starts_with("trajectory not found")) {
    return std::unexpected(Failure::no_such_cascade);
  }
  const bool turned_away = response->status >= 400 && response->status <= 404;
  return std::unexpected(turned_away ? Failure::refused : Failure::unavailable);
}

}  // namespace

Client::Client(io::Host host, Config config)
    : host_(host),
      config_(std::move(config)),
      http_(host.clock, host.network, config_.endpoint.url, host.log),
      is_lost_(config_.find),
      trouble_(host.log) {}

io::Task<Result<json::Document>> Client::call(std::string_view method, json::Fields message) {
  if (is_lost_) co_await find_server();
  if (is_lost_) co_return std::unexpected(Failure::unavailable);
  const auto response =
      co_await http_.fetch(encode(method, std::move(message), config_.endpoint.csrf_token), call_limit);
  const bool is_stranger = response && (response->status == 401 || response->status == 403);
  if (is_stranger) trouble_.report("Antigravity refuses the CSRF token");
  if (response && response->succeeded()) trouble_.clear();
  if (config_.find && (!response || is_stranger)) is_lost_ = true;
  co_return decode(response);
}

// The server has several ports, of which one speaks this protocol in plain HTTP.
io::Task<> Client::find_server() {
  const auto places = config_.find();
  for (const Endpoint& place : places.value_or(std::vector<Endpoint>())) {
    http::Client probe(host_.clock, host_.network, place.url);
    const auto answer =
        co_await probe.fetch(encode("GetCascadeModelConfigData", {}, place.csrf_token), probe_limit);
    if (!decode(answer)) continue;
    config_.endpoint = place;
    http_.move_to(place.url.address);
    is_lost_ = false;
    trouble_.clear();
    host_.log.write("Antigravity is at " + place.url.text());
    co_return;
  }
  trouble_.report("Antigravity is not found: " + (places ? "none of its ports answers" : places.error()));
}

io::Task<Result<CascadeId>> Client::start_cascade() {
  json::Fields request{{"source", "CORTEX_TRAJECTORY_SOURCE_CASCADE_CLIENT"},
                       {"workspaceUris", json::Items{io::file_url(config_.workspace)}}};
  const auto answer = co_await call("StartCascade", std::move(request));
  if (!answer) co_return std::unexpected(answer.error());
  if ((*answer)["cascadeId"].text().empty()) co_return std::unexpected(Failure::unavailable);
  co_return CascadeId((*answer)["cascadeId"].text());
}

io::Task<Result<Summary>> Client::summarise(CascadeId cascade) {
  const auto trajectory = co_await call("GetCascadeTrajectory", about(cascade));
  if (!trajectory) co_return std::unexpected(trajectory.error());
  co_return decode_summary(*trajectory);
}

io::Task<Result<Readback>> Client::read(CascadeId cascade, std::size_t first_step) {
  const auto trajectory = co_await call("GetCascadeTrajectory", about(cascade));
  if (!trajectory) co_return std::unexpected(trajectory.error());
  const Summary summary = decode_summary(*trajectory);

  // The trajectory's own list may be capped.
  const std::span listed = (*trajectory)["trajectory"]["steps"].items();

  std::vector<json::Document> pages;
  std::vector<const json::Value*> steps;
  do {
    const std::size_t next = first_step + steps.size();
    json::Fields request = about(cascade);
    request.add("stepOffset", next);
    auto answer = co_await call("GetCascadeTrajectorySteps", std::move(request));
    if (!answer) co_return std::unexpected(answer.error());
    const std::span page = pages.emplace_back(std::move(*answer))["steps"].items();
    if (page.empty() && next >= summary.step_count) break;
    const auto start = start_of_page(page, next, summary.step_count, listed);
    const bool stops_short = start && *start + page.size() <= next && next < summary.step_count;
    if (!start || *start > next || stops_short) co_return std::unexpected(Failure::unavailable);
    for (std::size_t place = next - *start; place < page.size(); ++place) steps.push_back(&page[place]);
  } while (first_step + steps.size() < summary.step_count);

  // The status was read first, and says nothing of steps that have come or gone since.
  const bool same_count = first_step + steps.size() == std::max(summary.step_count, first_step);
  Readback readback{.idle = summary.idle && same_count,
                    .consistent = same_count,
                    .fingerprint = std::to_string(summary.step_count)};
  for (std::size_t place = 0; place < steps.size(); ++place) {
    readback.steps.push_back(decode_step(*steps[place], config_.model));
    readback.fingerprint += json::serialize(*steps[place]);
    if (first_step + place < listed.size() && listed[first_step + place] != *steps[place]) {
      readback.consistent = false;
    }
  }
  co_return readback;
}

io::Task<> Client::cancel(CascadeId cascade) {
  std::ignore = co_await call("CancelCascadeInvocation", about(cascade));
}

io::Task<Result<void>> Client::send(http::Call connection, CascadeId cascade, std::string text) {
  const json::Fields planner{
      {"planModel", config_.model_enum},
      {"requestedModel", json::Fields{{"model", config_.model_enum}}},
      {"conversational",
       json::Fields{{"plannerMode", "CONVERSATIONAL_PLANNER_MODE_DEFAULT"}, {"agenticMode", true}}}};
  json::Fields message = about(cascade);
  message.add({{"items", json::Items{json::Fields{{"text", text}}}},
               {"cascadeConfig", json::Fields{{"plannerConfig", planner}}}});
  const http::Request request =
      encode("SendUserCascadeMessage", std::move(message), config_.endpoint.csrf_token);
  const auto response = co_await io::within(host_.clock, call_limit, connection.complete(request));
  const auto answer = decode(response.value_or(std::unexpected(io::Error::timed_out)));
  if (!answer) co_return std::unexpected(answer.error());
  co_return Result<void>();
}

}  // namespace recovery::clients::antigravity
