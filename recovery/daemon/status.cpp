#include "recovery/daemon/status.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recovery/io/json.hpp"

namespace recovery::daemon {
namespace {

namespace json = io::json;
using Row = std::vector<std::string>;

/// Ids and models are their senders' own texts, and must not reach a terminal as they are.
std::string name_in(json::View text) { return io::url_escape(text.text()); }
std::int64_t count_in(json::View number) { return number.integer().value_or(0); }

std::string table_of(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += fmt::format("  {:{}}", row[column], column + 1 < row.size() ? widths[column] : 1);
    }
    text += '\n';
  }
  return text;
}

std::string describe_relay(json::View status) {
  std::vector<Row> rows{{"Key", "State"}};
  for (const json::View key : status["keys"].items()) {
    if (key["rests"].items().empty()) rows.push_back({name_in(key["id"]), "usable"});
    for (const json::View rest : key["rests"].items()) {
      rows.push_back({name_in(key["id"]),
                      fmt::format("rests for {} s{}: {}", count_in(rest["seconds_left"]),
                                  rest["model"].is_null() ? "" : " on model " + name_in(rest["model"]),
                                  name_in(rest["cause"]))});
    }
  }
  return table_of(rows);
}

std::string describe_worker(json::View status) {
  const json::View requests = status["requests"];
  std::string text = fmt::format(
      "  {} queued, {} running, {} waiting for recovery, {} ended, {} answered; {} with a reply to deliver\n",
      count_in(requests["queued"]), count_in(requests["running"]), count_in(requests["failed"]),
      count_in(requests["ended"]), count_in(requests["answered"]), count_in(status["undelivered"]));
  std::int64_t unlisted = 0;
  for (const std::string_view hold : io::names_of<worker::Hold>()) {
    unlisted += count_in(status["holds"][hold]);
  }
  if (unlisted == 0) return text + "  No request is held.\n";

  std::vector<Row> rows{{"Held request", "Chat", "Written", "Reason"}};
  for (const json::View held : status["held"].items()) {
    const std::string_view time = held["written_at"].text();
    rows.push_back({name_in(held["id"]), name_in(held["chat"]),
                    std::string(time.substr(0, time.find_first_of(".Z"))) + "Z",
                    name_in(held["hold"]) + (held["final"].boolean() == true ? " (final)" : " (waiting)")});
    --unlisted;
  }
  text += table_of(rows);
  return unlisted > 0 ? fmt::format("{}  and {} more; raise --limit to see them\n", text, unlisted) : text;
}

io::Task<json::Value> ask(io::Host host, const Contact& contact, std::uint32_t limit) {
  io::http::Request request = io::http::get_request("/status?limit=" + std::to_string(limit));
  request.headers.add("Authorization", "Bearer " + contact.token.reveal());
  io::http::Client client(host.clock, host.network, contact.url);
  const auto response = co_await client.fetch(std::move(request), std::chrono::seconds(10));
  json::Value status = json::parse(response ? response->body : "");
  if (response && response->succeeded() && status.is_object()) co_return status;

  std::string cause = "does not answer";
  if (!response && response.error() == io::Error::refused) cause = "is not running";
  if (response) {
    cause = response->status == 401 ? "has another token" : fmt::format("answers HTTP {}", response->status);
  }
  throw std::runtime_error(
      fmt::format("the {} at {} {}", io::name_of(contact.service), contact.url.authority(), cause));
}

}  // namespace

io::Task<std::string> ask_status(io::Host host, std::span<const Contact> contacts, StatusOptions options) {
  json::Object all;
  std::string text;
  for (const Contact& contact : contacts) {
    const json::Value status = co_await ask(host, contact, options.limit);
    all[io::name_of(contact.service)] = status;
    text += fmt::format("The {} at {}\n{}", io::name_of(contact.service), contact.url.authority(),
                        contact.service == Service::relay ? describe_relay(status) : describe_worker(status));
  }
  co_return options.as_json ? json::serialize(all) + "\n" : text;
}

}  // namespace recovery::daemon
