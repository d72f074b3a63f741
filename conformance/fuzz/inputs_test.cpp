// Replays the fuzzers' first inputs, and every one with which they have found a fault.
#include <gtest/gtest.h>

#include <map>

#include "conformance/fuzz/targets.hpp"
#include "conformance/scenario/catalogue.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::fuzz {
namespace {

TEST(FuzzInputs, FindNoFault) {
  const std::map<std::string, void (*)(std::string_view)> targets{{"observer", observer},
                                                                  {"antigravity", antigravity},
                                                                  {"codex", codex},
                                                                  {"lark", lark},
                                                                  {"scenario_file", scenario_file}};
  for (const auto& [name, target] : targets) {
    int inputs = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator(SOURCE_DIR "/conformance/fuzz/inputs/" + name)) {
      EXPECT_NO_THROW(target(recovery::io::read_text_file(entry.path()))) << entry.path();
      ++inputs;
    }
    EXPECT_GT(inputs, 0) << name;
  }
  for (const auto& [name, text] : scenario::built_in_files()) {
    EXPECT_NO_THROW(scenario_file(text)) << name;
  }
}

}  // namespace
}  // namespace quotasim::fuzz
