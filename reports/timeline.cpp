#include "reports/timeline.hpp"

#include <openssl/evp.h>
#include <zlib.h>

#include <boost/describe/enum_to_string.hpp>
#include <nlohmann/json.hpp>

namespace quotasim::reports {
namespace {

using namespace history;  // NOLINT(google-build-using-namespace): the facts are named in long lists
using Json = nlohmann::json;

/// Of a longer read or write, the start and the end are kept.
constexpr std::size_t piece_limit = 16'384;
/// Beyond these, only events that are marked are kept.
constexpr std::size_t bytes_limit = 1'000'000;
constexpr std::size_t event_limit = 20'000;

/// Both ends are the event's own party unless it stands for a message.
std::pair<Party, Party> arrow_of(const Event& event, Party subject) {
  const Party party = event.party;
  // A worker reaches upstream through its pool.
  const bool is_relayed = party == Party::upstream || party == Party::client;
  const Party peer = is_relayed && subject == Party::worker ? Party::pool : subject;
  if (const auto* written = std::get_if<MessageWritten>(&event.fact)) {
    return {party, written->channel == Channel::lark ? Party::lark : subject};
  }
  if (event.is_one_of<MessageEdited, MessageRecalled>()) return {party, Party::lark};
  if (event.is_one_of<RequestRead>()) return {party, Party::owner};
  if (event.is_one_of<ClientAsked, UpstreamAnswered, UpstreamMisused, UpstreamRefused, UpstreamEnded,
                      CapacityReported, ReplyRefused, PolicyChanged, ClockSet>()) {
    return {party, peer};
  }
  if (event.is_one_of<ClientGotOutput, ClientEnded, UpstreamCalled, RunStarted, InterruptAsked, ContextRead,
                      MessageFetched, ChatListed, ReplyPosted>()) {
    return {peer, party};
  }
  return {party, party};
}

std::string deflated_base64(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::vector<Bytef> packed(size);
  if (compress2(packed.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(),
                Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string letters(((size + 2) / 3 * 4) + 1, '\0');
  letters.resize(static_cast<std::size_t>(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(letters.data()),
                                                          packed.data(), static_cast<int>(size))));
  return letters;
}

}  // namespace

// A line of JSON, and then the bytes of every read and write. page/wire.js unpacks it.
std::string pack_timeline(const History& history, std::span<const std::string> texts,
                          const std::set<Index>& marked, Party subject) {
  const auto name = [](Party party) { return boost::describe::enum_to_string(party, ""); };
  Json events = Json::array();
  std::string bytes;
  std::size_t left_out = 0;
  for (Index index = 0; index < texts.size(); ++index) {
    const Event& event = history.events()[index];
    const std::string_view text = texts[index];
    if (events.size() >= event_limit && !marked.contains(index)) {
      ++left_out;
    } else if (const auto* wire = std::get_if<Bytes>(&event.fact)) {
      const std::size_t kept = bytes.size() < bytes_limit ? std::min(text.size(), piece_limit) : 0;
      bytes.append(text.substr(0, kept / 2)).append(text.substr(text.size() - (kept - (kept / 2))));
      events.push_back(
          {event.at.count(), name(event.party), wire->connection, wire->was_read, kept, text.size()});
    } else {
      const auto [from, to] = arrow_of(event, subject);
      events.push_back({event.at.count(), name(event.party), text.substr(0, piece_limit), name(from),
                        name(to), marked.contains(index)});
    }
  }
  const Json whole{{"events", std::move(events)}, {"left_out", left_out}};
  return deflated_base64(whole.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n" + bytes);
}

}  // namespace quotasim::reports
