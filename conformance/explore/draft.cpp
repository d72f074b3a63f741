#include "conformance/explore/draft.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "conformance/scenario/scenario_file.hpp"

namespace quotasim::explore {
namespace {

namespace json = io::json;

/// On one line, with the spaces that people put.
std::string spaced(const json::Object& fields) {
  std::string text = "{";
  for (const auto& [key, value] : fields) {
    if (text.size() > 1) text += ", ";
    text += json::serialize(json::Value(key)) + ": " +
            (value.is_object() ? spaced(value.get_object()) : json::serialize(value));
  }
  return text + "}";
}

}  // namespace

Draft Draft::of(const scenario::Scenario& scenario, std::uint64_t seed) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  boost::json::parse_options options;
  options.allow_comments = true;
  const std::string text = scenario.text.substr(scenario.text.starts_with(bom) ? bom.size() : 0) + "\n";
  const json::Value file = boost::json::parse(text, {}, options);
  Draft draft{.title = scenario.title, .kind = scenario.kind, .api = scenario.api, .seed = seed};
  if (const json::Value* given = file.as_object().if_contains("given")) draft.given = given->as_object();
  for (const json::Value& written : file.at("steps").as_array()) {
    Step& step = draft.steps.emplace_back();
    for (const auto& [key, value] : written.as_object()) {
      if (key != "blocks" && key != "unreached_by_baseline") step.emplace(key, value);
    }
  }
  return draft;
}

std::string Draft::text() const {
  std::string text = fmt::format("{{\n  \"title\": {},\n  \"kind\": \"{}\",\n",
                                 json::serialize(json::Value(title)), io::name_of(kind));
  if (kind == scenario::Kind::relay) text += fmt::format("  \"api\": \"{}\",\n", io::name_of(api));
  text += fmt::format("  \"seed\": {},\n", seed);
  if (!given.empty()) text += "  \"given\": " + spaced(given) + ",\n";
  text += "  \"steps\": [";
  for (const Step& step : steps) text += (&step == steps.data() ? "\n    " : ",\n    ") + spaced(step);
  return text + "\n  ]\n}\n";
}

scenario::Scenario Draft::parse() const {
  return scenario::parse_scenario(text(), "a generated scenario", "generated");
}

json::Object encode(const scenario::Point& point) {
  json::Object at{{"party", io::name_of(point.party)}, {io::name_of(point.side), point.operation}};
  if (!point.occurrence) at["occurrence"] = "every";
  if (point.occurrence > 1) at["occurrence"] = *point.occurrence;
  return at;
}

}  // namespace quotasim::explore
