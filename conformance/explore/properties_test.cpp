// RapidCheck properties of the production library: one for each rule, over the worlds that `explore` plays.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <numeric>

#include "conformance/explore/generator.hpp"
#include "conformance/fuzz/targets.hpp"
#include "conformance/rules/rules.hpp"
#include "conformance/runner/runner.hpp"
#include "conformance/subjects/subjects.hpp"

namespace quotasim::explore {
namespace {

/// Each draw is one of RapidCheck's own, so that it can shrink them.
class Draws final : public io::Random {
 public:
  std::uint64_t next() override {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, 1'000'000'000));
  }
};

/// Empty if the property held, and otherwise RapidCheck's account of its smallest counterexample.
template <class Property>
std::string check(const std::string& name, int cases, Property property) {
  rc::detail::TestParams params;
  params.seed = std::accumulate(name.begin(), name.end(), std::uint64_t{0});
  params.maxSuccess = cases;

  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{name, name}, params);
  if (result.template is<rc::detail::SuccessResult>()) return "";
  std::ostringstream account;
  rc::detail::printResultMessage(result, account);
  return account.str();
}

std::string check_rule(const std::string& name, const std::string& subject_name, int cases) {
  const rules::Rule& rule = *std::ranges::find(rules::all_rules(), name, &rules::Rule::name);
  const auto subject = subjects::load_subject(subject_name);
  runner::Traits traits = subject->traits();
  std::erase_if(traits.kinds, [&](scenario::Kind kind) { return !applies_to(rule, kind); });
  return check(name, cases, [&] {
    Draws draws;
    const Draft world = generate(draws, traits);
    const runner::Trial trial = runner::try_scenario(world.parse(), *subject, {});
    if (trial.broke_down || trial.result.breaks(name)) RC_FAIL(trial.result.reason + "\n" + world.text());
  });
}

std::vector<std::string> rule_names() {
  std::vector<std::string> names;
  for (const rules::Rule& rule : rules::all_rules()) names.emplace_back(rule.name);
  return names;
}

class Property : public testing::TestWithParam<std::string> {};

TEST_P(Property, HoldsInGeneratedWorlds) { EXPECT_EQ(check_rule(GetParam(), "head", CATALOGUE_SEEDS), ""); }

INSTANTIATE_TEST_SUITE_P(Library, Property, testing::ValuesIn(rule_names()), [](const auto& instance) {
  std::string name = instance.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Properties, FailForTheBaselineAndShowItsWorld) {
  EXPECT_THAT(check_rule("quota-feedback", "baseline", 200), testing::HasSubstr(R"("do": "exhaust")"));
}

TEST(Properties, TheObserverAgreesWithThePlainReaderUnderAnyChunking) {
  const std::vector<std::string> parts{"data: ",
                                       "data:",
                                       "data",
                                       ":",
                                       "event: error",
                                       "\n",
                                       "\n",
                                       "\n\n",
                                       "\r",
                                       "\r\n",
                                       "\r\n\r\n",
                                       "\xEF\xBB\xBF",
                                       R"({"error":)",
                                       R"({"code":"insufficient_quota"}})",
                                       R"(data: {"type":"error","code":"slow_down"})",
                                       R"(data: {"\u0065rror":{"type":"usage_limit_reached"}})",
                                       "data: {\"prompt\":\"\xFE\",\"error\":{\"code\":\"slow_down\"}}",
                                       std::string(5000, ' ')};
  const auto property = [&] {
    std::string stream;
    for (int count = *rc::gen::inRange(0, 16); count > 0; --count) stream += *rc::gen::elementOf(parts);
    // The target takes this byte for the end of a read.
    for (const std::size_t place : *rc::gen::arbitrary<std::vector<std::uint16_t>>()) {
      stream.insert(place % (stream.size() + 1), "\xFF");
    }
    fuzz::observer(stream);
  };
  EXPECT_EQ(check("observer", 10 * CATALOGUE_SEEDS, property), "");
}

}  // namespace
}  // namespace quotasim::explore
