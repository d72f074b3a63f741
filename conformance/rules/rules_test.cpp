// For each rule, histories that break it, and near misses that differ in as little as possible and do not.
#include "conformance/rules/rules.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "conformance/rules/rules_fixture.hpp"

namespace quotasim::rules::cases {
namespace {

std::vector<Case> all_cases() {
  std::vector<Case> all;
  for (const auto& group :
       {fence_cases(), rerun_cases(), reply_cases(), recovery_cases(), answer_cases(), key_cases(),
        repair_cases(), chat_cases(), flow_cases(), exact_worker_cases(), exact_relay_cases()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

class RuleCase : public testing::TestWithParam<Case> {};

TEST_P(RuleCase, IsBrokenByItsHistoryAndNotByTheNearMiss) {
  const auto rule = std::ranges::find(all_rules(), GetParam().rule, &Rule::name);
  ASSERT_NE(rule, all_rules().end());
  Tale breaking;
  GetParam().tell(breaking, true);
  const Breaches breaches = rule->check(breaking.history);
  ASSERT_EQ(breaches.size(), 1);
  EXPECT_THAT(breaches[0].message, testing::HasSubstr(std::string(GetParam().says)));
  EXPECT_FALSE(breaches[0].evidence.empty());

  Tale near_miss;
  GetParam().tell(near_miss, false);
  for (const Breach& breach : rule->check(near_miss.history)) ADD_FAILURE() << breach.message;
}

INSTANTIATE_TEST_SUITE_P(Rules, RuleCase, testing::ValuesIn(all_cases()), [](const auto& instance) {
  std::string name = std::string(instance.param.rule) + "_" + std::to_string(instance.index);
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Rules, EachHasACase) {
  const std::vector<Case> cases = all_cases();
  for (const Rule& rule : all_rules()) {
    EXPECT_GT(std::ranges::count(cases, rule.name, &Case::rule), 0) << rule.name;
  }
}

}  // namespace
}  // namespace quotasim::rules::cases
