#include "conformance/subjects/fake_time.hpp"

#include <fmt/core.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "conformance/runner/subject.hpp"
#include "conformance/subjects/scratch.hpp"
#include "recovery/io/real/machine.hpp"

namespace quotasim::subjects {

using namespace std::chrono_literals;
namespace io = recovery::io;

FakeTime::FakeTime(std::filesystem::path offset_file) : offset_file_(std::move(offset_file)) {
  if (!std::filesystem::exists(FAKETIME_LIBRARY)) {
    throw runner::Unsupported("moving its clock needs libfaketime");
  }
  set_ahead({});
}

std::map<std::string, std::string> FakeTime::environment() const {
  return {{"LD_PRELOAD", FAKETIME_LIBRARY},
          {"FAKETIME_TIMESTAMP_FILE", offset_file_},
          {"FAKETIME_NO_CACHE", "1"},
          {"FAKETIME_DONT_FAKE_MONOTONIC", "0"}};
}

void FakeTime::set_ahead(io::Duration distance) const {
  write_file(offset_file_, fmt::format("+{}.{:03}\n", distance / 1s, distance % 1s / 1ms));
}

void FakeTime::clean_up_after(const io::ProcessId& process) {
  const std::string pid = io::real::pid_of(process);
  ::shm_unlink(("/faketime_shm_" + pid).c_str());
  ::sem_unlink(("/faketime_sem_" + pid).c_str());
}

}  // namespace quotasim::subjects
