#include "reports/json_report.hpp"

#include <boost/describe/enum_to_string.hpp>
#include <nlohmann/json.hpp>

#include "reports/text.hpp"
#include "reports/wording.hpp"

namespace quotasim::reports {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

class Encoder {
 public:
  explicit Encoder(JsonFor reader) : for_page_(reader == JsonFor::page) {}

  template <class Item>
  Json operator()(const std::vector<Item>& items) const {
    Json list = Json::array();
    for (const Item& item : items) list.push_back((*this)(item));
    return list;
  }

  Json operator()(const Moment& moment) const {
    return {{"time_us", moment.at.count()},
            {"party", boost::describe::enum_to_string(moment.party, "")},
            {"text", moment.text}};
  }

  Json operator()(const Finding& finding) const {
    return {{"rule", finding.rule},
            {"message", finding.message},
            {"demand", text_or_null(finding.demand)},
            {"evidence", (*this)(finding.evidence)}};
  }

  Json operator()(const HeldRequest& held) const {
    return {{"request", held.request}, {"reason", held.reason}};
  }

  Json operator()(const std::optional<Origin>& origin) const {
    if (!origin) return {};
    return {{"commit", text_or_null(origin->commit)},
            {"has_changes", origin->has_changes},
            {"folder", origin->folder},
            {"build", origin->build},
            {"start", origin->start}};
  }

  Json operator()(const RunResult& result) const {
    Json fields{{"scenario", result.scenario},
                {"title", result.title},
                {"api", text_or_null(result.api)},
                {"verdict", boost::describe::enum_to_string(result.verdict, "")},
                {"reason", text_or_null(result.reason)},
                {"known_failure", text_or_null(result.known_failure)},
                {"violations", (*this)(result.violations)},
                {"notes", (*this)(result.notes)},
                {"unconfirmed", (*this)(result.unconfirmed)},
                {"holds", (*this)(result.holds)},
                {"control_recovered", result.control_recovered ? Json(*result.control_recovered) : Json()},
                {"trace_hash", text_or_null(result.trace_hash)},
                {"output", text_or_null(result.output)},
                {"replay", result.replay}};
    if (for_page_) {
      fields["outcome"] = outcome_of(result);
      fields["is_trouble"] = needs_explaining(result);
      fields["command"] = shell_line(result.replay);
      fields["timeline"] = result.timeline;
    } else if (!result.trace.empty()) {
      fields["trace"] = (*this)(result.trace);
    }
    return fields;
  }

  Json operator()(const CompareReport& report) const {
    Json list = Json::array();
    for (const Comparison& comparison : report.results) {
      list.push_back({{"scenario", comparison.head.scenario},
                      {"change", name_of(comparison.change)},
                      {"missing_fix", text_or_null(comparison.missing_fix)},
                      {"base", (*this)(comparison.base)},
                      {"head", (*this)(comparison.head)}});
      if (for_page_) list.back()["is_trouble"] = needs_explaining(comparison, report);
    }
    return list;
  }

  Json operator()(const std::vector<const Failure*>& failures, const CampaignReport& report) const {
    Json list = Json::array();
    for (const Failure* failure : failures) {
      Json& fields = list.emplace_back(Json{{"seed", failure->seed},
                                            {"run", failure->run},
                                            {"file", failure->file},
                                            {"steps", failure->steps},
                                            {"count", failure->count}});
      fields.update((*this)(failure->finding));
      fields["causes"] = failure->causes;
      if (!for_page_) continue;
      fields["command"] = shell_line(replay_of(*failure, report));
      fields["timeline"] = failure->timeline;
    }
    return list;
  }

  template <class Report>
  std::string dump(Json fields, const Report& report) const {
    if (for_page_) fields["summary"] = summary_of(report);
    // A subject's bytes need not be UTF-8.
    return fields.dump(for_page_ ? -1 : 2, ' ', false, Json::error_handler_t::replace) + "\n";
  }

 private:
  bool for_page_;
};

}  // namespace

std::string to_json(const RunReport& report, JsonFor reader) {
  const Encoder encode(reader);
  return encode.dump({{"format", format_version},
                      {"command", "run"},
                      {"subject", report.subject},
                      {"origin", encode(report.origin)},
                      {"seed", report.seed},
                      {"results", encode(report.results)}},
                     report);
}

std::string to_json(const CompareReport& report, JsonFor reader) {
  const Encoder encode(reader);
  return encode.dump({{"format", format_version},
                      {"command", "compare"},
                      {"base", report.base},
                      {"head", report.head},
                      {"base_origin", encode(report.base_origin)},
                      {"head_origin", encode(report.head_origin)},
                      {"seed", report.seed},
                      {"results", encode(report)}},
                     report);
}

std::string to_json(const CampaignReport& report, JsonFor reader) {
  const Encoder encode(reader);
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
              {"failures", encode(failures.distinct, report)},
              {"echoes", encode(failures.echoes, report)},
              {"unreached", report.unreached}};
  if (report.waits_for_real) fields["wait_for_real"] = true;
  if (report.command == "sweep") fields["results"] = encode(report.results);
  return encode.dump(std::move(fields), report);
}

}  // namespace quotasim::reports
