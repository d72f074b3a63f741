#include "conformance/cli/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "conformance/cli/output.hpp"
#include "conformance/revisions/revisions.hpp"
#include "conformance/rules/rules.hpp"
#include "conformance/runner/compare.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "conformance/subjects/program_subject.hpp"
#include "conformance/subjects/subjects.hpp"
#include "recovery/io/document.hpp"
#include "reports/text.hpp"

namespace quotasim::cli {
namespace {

namespace io = recovery::io;
using reports::Tone;

runner::Batch batch_for(const Arguments& arguments, Progress& progress) {
  runner::Batch batch{.options = arguments.options,
                      .jobs = arguments.jobs,
                      .show_progress = [&](const std::string& state) { progress.show(state); }};
  batch.options.keep_timeline = arguments.out.has_value();
  return batch;
}

void list_rules(reports::Page& page, std::string_view heading, scenario::Kind kind) {
  std::vector<std::vector<reports::Cell>> rows;
  for (const rules::Rule& rule : rules::all_rules()) {
    if (!applies_to(rule, kind)) continue;
    rows.push_back({{std::string(rule.name)},
                    {std::string(io::name_of(rule.force)), Tone::quiet},
                    {std::string(rule.summary)}});
  }
  page.line();
  page.line(heading, Tone::heading);
  page.table(rows, "  ");
}

/// Only a name like a built-in one, since any other may be that of a file which this run leaves out.
void point_out_stray_known_failures(const runner::Traits& traits,
                                    std::span<const scenario::Scenario> played) {
  for (const runner::KnownFailure& known : traits.known_failures) {
    for (const std::string& name : known.scenarios) {
      if ((name.starts_with("relay/") || name.starts_with("worker/")) &&
          !scenario::built_in_files().contains(name) &&
          !std::ranges::contains(played, name, &scenario::Scenario::name)) {
        Progress::announce(fmt::format(R"("known_failures" lists {}, which is no built-in scenario)", name));
      }
    }
  }
}

/// The subjects of one command, and the checkouts that they run in.
class Sides {
 public:
  explicit Sides(const Arguments& arguments) : arguments_(arguments) {
    if (!arguments.base_revision && !arguments.head_revision) return;
    if (arguments.subject == "head" || arguments.subject == "baseline") {
      throw io::InputError("a revision needs a subject file, in --subject");
    }
    revisions_.emplace(arguments.subject, Progress::announce);
    // Both at once, so that a slip in one does not show only after the other's build.
    if (arguments.base_revision) base_commit_ = revisions_->resolve(*arguments.base_revision);
    if (arguments.head_revision) head_commit_ = revisions_->resolve(*arguments.head_revision);
  }

  std::unique_ptr<runner::Subject> head(const std::string& argument) {
    if (!revisions_) return subjects::load_subject(argument, arguments_.waits_for_real);
    return as_subject(head_commit_ ? revisions_->build(*head_commit_) : revisions_->build_working_tree());
  }

  std::unique_ptr<runner::Subject> base(const runner::Traits& head) {
    if (!revisions_) return subjects::load_subject(arguments_.base, arguments_.waits_for_real);
    subjects::Program program =
        revisions_->build(base_commit_.value(), std::filesystem::path(revisions_->last_file()));
    // A fix often comes with its promise, and both sides must be held to the same rules.
    program.traits.promises = head.promises;
    program.traits.exact = head.exact;
    return as_subject(std::move(program));
  }

 private:
  std::unique_ptr<runner::Subject> as_subject(subjects::Program program) const {
    program.traits.waits_for_real = arguments_.waits_for_real;
    return subjects::make_program_subject(std::move(program));
  }

  const Arguments& arguments_;
  std::optional<revisions::Revisions> revisions_;
  std::optional<revisions::Commit> base_commit_;
  std::optional<revisions::Commit> head_commit_;
};

}  // namespace

reports::Exit list(const Arguments& arguments) {
  reports::Page page(wants_colour());
  std::vector<std::vector<reports::Cell>> rows;
  for (const scenario::Scenario& scenario : scenario::select(arguments.which)) {
    rows.push_back({{scenario.name}, {scenario.title}});
  }
  page.line("Scenarios", Tone::heading);
  page.table(rows, "  ");
  if (arguments.which.empty()) {
    list_rules(page, "Worker rules", scenario::Kind::worker);
    list_rules(page, "Relay rules", scenario::Kind::relay);
  }
  fmt::print("{}", page.text());
  return reports::Exit::all_held;
}

reports::Exit run(const Arguments& arguments) {
  const std::vector<scenario::Scenario> scenarios =
      scenario::on_each_api(scenario::select(arguments.which), arguments.api);
  clear_output(arguments.out);
  Progress progress;
  Sides sides(arguments);
  const auto subject = sides.head(arguments.subject);
  point_out_stray_known_failures(subject->traits(), scenarios);
  const reports::RunReport report{
      .subject = subject->traits().name,
      .seed = arguments.options.seed.value_or(scenarios.size() == 1 ? scenarios.front().seed.value_or(1) : 1),
      .results = runner::run_all(scenarios, *subject, batch_for(arguments, progress)),
      .origin = subject->traits().origin};
  Progress::clear();
  return publish(report, arguments.out);
}

reports::Exit compare(const Arguments& arguments) {
  const std::vector<scenario::Scenario> scenarios =
      scenario::on_each_api(scenario::select(arguments.which), arguments.api);
  std::set<std::string> expect_fixed;
  for (const std::string& selector : arguments.expect_fixed) {
    for (const scenario::Scenario& expected : scenario::select({&selector, 1})) {
      if (std::ranges::count(scenarios, expected.name, &scenario::Scenario::name) == 0) {
        throw io::InputError(
            fmt::format("--expect-fixed: {} is not among the scenarios to compare", expected.name));
      }
      expect_fixed.insert(expected.name);
    }
  }
  clear_output(arguments.out);
  Progress progress;
  Sides sides(arguments);
  const auto head = sides.head(arguments.head);
  const auto base = sides.base(head->traits());
  const reports::CompareReport report =
      runner::compare(scenarios, *base, *head, expect_fixed, batch_for(arguments, progress));
  Progress::clear();
  return publish(report, arguments.out);
}

}  // namespace quotasim::cli
