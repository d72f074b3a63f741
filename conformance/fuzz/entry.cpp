// libFuzzer's way into the target that the build names.
#include <cstddef>

#include "conformance/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  quotasim::fuzz::FUZZ_TARGET({bytes, size});
  return 0;
}
