#include "conformance/scenario/point_reader.hpp"

#include "fixtures/antigravity/fake_antigravity.hpp"
#include "fixtures/capacity_window.hpp"
#include "fixtures/codex/fake_codex.hpp"
#include "fixtures/lark/open_api.hpp"
#include "fixtures/upstream/fake_upstream.hpp"

namespace quotasim::scenario {
namespace {

using history::Party;
using recovery::io::Field;
using Words = std::vector<std::string_view>;
namespace io = recovery::io;

/// The parties that a point can name in a scenario of this kind, and their operations.
std::map<Party, Words> points_of(Kind kind) {
  const auto words = [](std::span<const std::string_view> names) {
    return Words(names.begin(), names.end());
  };
  if (kind == Kind::relay) {
    return {{Party::relay, transactions_of(kind)},
            {Party::upstream, words(fixtures::FakeUpstream::operations())}};
  }
  return {{Party::worker, transactions_of(kind)},
          {Party::antigravity, words(fixtures::FakeAntigravity::operations())},
          {Party::codex, words(fixtures::FakeCodex::operations())},
          {Party::lark, words(fixtures::lark::OpenApi::operations())},
          {Party::pool, {fixtures::CapacityWindow::operation}},
          {Party::upstream, words(fixtures::FakeUpstream::operations())}};
}

}  // namespace

Point read_point(const Field& at, Kind kind) {
  at.allow_keys({"party", "before", "after", "occurrence"});
  const std::map<Party, Words> points = points_of(kind);
  Words parties;
  for (const auto& [party, operations] : points) parties.push_back(io::name_of(party));
  const auto& [party, operations] = *std::next(points.begin(), static_cast<int>(at["party"].one_of(parties)));

  const Field* before = at.find("before");
  if ((before != nullptr) == (at.find("after") != nullptr)) at.fail(R"(give one of "before" and "after")");
  Point point{
      .party = party,
      .side = before != nullptr ? fixtures::Side::before : fixtures::Side::after,
      .operation = std::string(operations[(before != nullptr ? *before : at["after"]).one_of(operations)])};
  if (const Field* occurrence = at.find("occurrence"); occurrence != nullptr && occurrence->is_text()) {
    if (occurrence->text() != "every") occurrence->fail(R"(expected a whole number or "every")");
    point.occurrence.reset();
  } else if (occurrence != nullptr) {
    point.occurrence = static_cast<int>(occurrence->integer(1, 1'000'000));
  }
  return point;
}

}  // namespace quotasim::scenario
