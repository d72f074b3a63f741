#include "reports/json_report.hpp"

#include <boost/describe/enum_to_string.hpp>
#include <nlohmann/json.hpp>

namespace quotasim::reports {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

template <class Item>
Json list_of(const std::vector<Item>& items, Json (*encode)(const Item&)) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(encode(item));
  return list;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json encode_moment(const Moment& moment) {
  return {{"time_us", moment.at.count()},
          {"party", boost::describe::enum_to_string(moment.party, "")},
          {"text", moment.text}};
}

Json encode_finding(const Finding& finding) {
  return {{"rule", finding.rule},
          {"message", finding.message},
          {"evidence", list_of(finding.evidence, encode_moment)}};
}

Json encode_hold(const HeldRequest& held) { return {{"request", held.request}, {"reason", held.reason}}; }

Json encode_result(const RunResult& result) {
  Json fields{{"scenario", result.scenario},
              {"title", result.title},
              {"api", text_or_null(result.api)},
              {"verdict", boost::describe::enum_to_string(result.verdict, "")},
              {"reason", text_or_null(result.reason)},
              {"violations", list_of(result.violations, encode_finding)},
              {"notes", list_of(result.notes, encode_finding)},
              {"holds", list_of(result.holds, encode_hold)},
              {"control_recovered", result.control_recovered ? Json(*result.control_recovered) : Json()},
              {"trace_hash", text_or_null(result.trace_hash)},
              {"replay", result.replay}};
  if (!result.trace.empty()) fields["trace"] = list_of(result.trace, encode_moment);
  return fields;
}

Json encode_comparison(const Comparison& comparison) {
  return {{"scenario", comparison.head.scenario},
          {"change", name_of(comparison.change)},
          {"missing_fix", text_or_null(comparison.missing_fix)},
          {"base", encode_result(comparison.base)},
          {"head", encode_result(comparison.head)}};
}

Json encode_failure(const Failure* const& failure) {
  Json fields{{"seed", failure->seed},
              {"run", failure->run},
              {"file", failure->file},
              {"steps", failure->steps},
              {"count", failure->count}};
  fields.update(encode_finding(failure->finding));
  fields["causes"] = failure->causes;
  return fields;
}

// A subject's bytes need not be UTF-8.
std::string dump(const Json& report) {
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string to_json(const RunReport& report) {
  return dump({{"format", format_version},
               {"command", "run"},
               {"subject", report.subject},
               {"seed", report.seed},
               {"results", list_of(report.results, encode_result)}});
}

std::string to_json(const CompareReport& report) {
  return dump({{"format", format_version},
               {"command", "compare"},
               {"base", report.base},
               {"head", report.head},
               {"seed", report.seed},
               {"results", list_of(report.results, encode_comparison)}});
}

std::string to_json(const CampaignReport& report) {
  const SortedFailures failures = sort_failures(report);
  Json fields{{"format", format_version},
              {"command", report.command},
              {"subject", report.subject},
              {"subject_argument", report.subject_argument},
              {"seed", report.seed},
              {"shard", {{"index", report.shard.index}, {"count", report.shard.count}}},
              {"interrupted", report.interrupted},
              {"runs", report.runs},
              {"events", report.events},
              {"recoveries", report.recoveries},
              {"skipped", report.skipped},
              {"failures", list_of(failures.distinct, encode_failure)},
              {"echoes", list_of(failures.echoes, encode_failure)},
              {"unreached", report.unreached}};
  if (report.command == "sweep") fields["results"] = list_of(report.results, encode_result);
  return dump(fields);
}

}  // namespace quotasim::reports
