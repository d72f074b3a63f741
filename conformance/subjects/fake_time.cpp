#include "conformance/subjects/fake_time.hpp"

#include <fmt/core.h>

#include "conformance/runner/subject.hpp"
#include "conformance/subjects/scratch.hpp"

namespace quotasim::subjects {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

FakeTime::FakeTime(fs::path folder) : folder_(std::move(folder)) {
  const fs::path waker = (own_program().parent_path() / WAKER_LIBRARY).lexically_normal();
  if (!fs::exists(FAKETIME_LIBRARY)) throw runner::Unsupported("moving its clock needs libfaketime");
  if (!fs::exists(waker)) throw runner::Unsupported("moving its clock needs " + waker.string());
  // LD_PRELOAD cannot hold a path with a space, as ours may be.
  fs::create_symlink(waker, folder_ / "waker.so");
  set_ahead({});
}

std::map<std::string, std::string> FakeTime::environment() const {
  return {{"FAKETIME_TIMESTAMP_FILE", folder_ / "clock-offset"},
          {"FAKETIME_NO_CACHE", "1"},
          {"FAKETIME_DONT_FAKE_MONOTONIC", "0"},
          {"NO_FAKE_STAT", "1"}};
}

std::string FakeTime::preload() const { return (folder_ / "waker.so").string() + " " FAKETIME_LIBRARY; }

void FakeTime::set_ahead(recovery::io::Duration distance) const {
  write_file(folder_ / "clock-offset", fmt::format("+{}.{:03}\n", distance / 1s, distance % 1s / 1ms));
}

}  // namespace quotasim::subjects
