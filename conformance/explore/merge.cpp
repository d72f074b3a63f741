#include "conformance/explore/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "conformance/subjects/scratch.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::explore {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;
using io::Field;

std::uint64_t count_in(const Field& field) { return static_cast<std::uint64_t>(field.integer(0, INT64_MAX)); }

reports::Failure read_failure(const Field& fields) {
  reports::Failure failure{.run = count_in(fields["run"]),
                           .seed = count_in(fields["seed"]),
                           .finding = {.rule = fields["rule"].text(), .message = fields["message"].text()},
                           .file = fields["file"].text(),
                           .steps = count_in(fields["steps"]),
                           .count = count_in(fields["count"])};
  if (fs::path(failure.file).parent_path() != "failures") fields["file"].fail("expected a file in failures/");
  if (const Field* demand = fields.find("demand"); demand != nullptr && demand->is_text()) {
    failure.finding.demand = demand->text();
  }
  for (const Field& event : fields["evidence"].items()) {
    failure.finding.evidence.push_back({history::Time(count_in(event["time_us"])),
                                        event["party"].choice<history::Party>(), event["text"].text()});
  }
  for (const Field& cause : fields["causes"].items()) failure.causes.insert(cause.text());
  return failure;
}

reports::CampaignReport read_shard(const Field& root) {
  if (root["command"].text() != "explore") root["command"].fail("only the results of explore can be merged");
  root["format"].integer(1, 1);
  reports::CampaignReport shard{.command = "explore",
                                .subject = root["subject"].text(),
                                .subject_argument = root["subject_argument"].text(),
                                .waits_for_real = root.find("wait_for_real") != nullptr,
                                .seed = count_in(root["seed"]),
                                .shard = {count_in(root["shard"]["index"]), count_in(root["shard"]["count"])},
                                .interrupted = root["interrupted"].boolean(),
                                .runs = count_in(root["runs"]),
                                .events = count_in(root["events"]),
                                .recoveries = count_in(root["recoveries"]),
                                .skipped = count_in(root["skipped"]),
                                .unreached = root["unreached"].texts()};
  for (const char* list : {"failures", "echoes"}) {
    std::ranges::transform(root[list].items(), std::back_inserter(shard.failures), read_failure);
  }
  return shard;
}

struct Saved {
  reports::Failure failure;
  std::string text;
};

}  // namespace

reports::CampaignReport merge(std::span<const std::string> shard_folders, const fs::path& folder) {
  std::optional<reports::CampaignReport> whole;
  std::set<std::uint64_t> indexes;
  std::map<std::string, Saved> by_cause;
  for (const fs::path source : shard_folders) {
    const Field root = Field::read_file(source / "result.json");
    const reports::CampaignReport shard = read_shard(root);
    if (!whole) {
      whole = {.command = shard.command,
               .subject = shard.subject,
               .subject_argument = shard.subject_argument,
               .waits_for_real = shard.waits_for_real,
               .seed = shard.seed,
               .shard = shard.shard,
               .unreached = shard.unreached};
    }
    if (shard.subject != whole->subject || shard.seed != whole->seed ||
        shard.shard.count != whole->shard.count) {
      root.fail("this is of another campaign: its subject, seed or number of shards differs");
    }
    if (!indexes.insert(shard.shard.index).second) root["shard"].fail("this shard is given twice");
    whole->interrupted = whole->interrupted || shard.interrupted;
    whole->runs += shard.runs;
    whole->events += shard.events;
    whole->recoveries += shard.recoveries;
    whole->skipped += shard.skipped;
    std::erase_if(whole->unreached,
                  [&](const std::string& label) { return std::ranges::count(shard.unreached, label) == 0; });
    for (const reports::Failure& failure : shard.failures) {
      Saved& kept = by_cause[reports::cause_of(failure.finding)];
      const std::uint64_t count = kept.failure.count + failure.count;
      if (kept.text.empty() || failure.run < kept.failure.run) {
        kept = {failure, io::read_text_file(source / failure.file)};
      }
      kept.failure.count = count;
    }
  }
  for (std::uint64_t index = 1; index <= whole.value().shard.count; ++index) {
    // A shard that died may be the one that met the fault.
    if (!indexes.contains(index)) {
      throw io::InputError(fmt::format("shard {}/{} is missing", index, whole->shard.count));
    }
  }
  whole->shard = {};
  whole->folder = folder;
  for (const auto& [cause, saved] : by_cause) {
    subjects::write_file(folder / saved.failure.file, saved.text);
    whole->failures.push_back(saved.failure);
  }
  return std::move(*whole);
}

}  // namespace quotasim::explore
