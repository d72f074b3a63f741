// A program of its own, because it replaces the allocator to count what the observer holds.
#include <gtest/gtest.h>
#include <malloc.h>

#include "recovery/relay/stream_observer.hpp"

namespace {

std::size_t bytes_held = 0;
std::size_t most_bytes_held = 0;

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  void* block = std::malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  bytes_held += malloc_usable_size(block);
  most_bytes_held = std::max(most_bytes_held, bytes_held);
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  bytes_held -= malloc_usable_size(block);
  std::free(block);
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return operator new(size); }
void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

namespace recovery::relay {
namespace {

struct Frame {
  const char* start;
  const char* repeated;
  const char* end;
  bool is_valid;
};

TEST(ObserverMemory, StaysWithin64KiBWhateverAFrameRepeats) {
  for (const Frame& frame :
       {Frame{R"("prompt":")", "text \\u00e9", R"(",)", true}, Frame{R"(")", "a long key ", R"(":1,)", true},
        Frame{R"("type":")", "a long value ", R"(","type":"error",)", true},
        Frame{"", R"("many":{"keys":[1.5]},)", "", true}, Frame{R"("number":0.)", "1234567890", ",", true},
        Frame{"", "\ndata: \n: a comment\ndata:", "", true}, Frame{R"("deep":)", R"({"a":)", "", false},
        Frame{R"("deep":)", "[", "", false}}) {
    std::string stream = std::string("data: {") + frame.start;
    while (stream.size() < 4'000'000) stream += frame.repeated;
    stream += std::string(frame.end) + R"("error":{"code":"insufficient_quota"}})" + "\n\n";
    for (const std::size_t read_size : {std::size_t{61}, stream.size()}) {
      const std::size_t held_before = most_bytes_held = bytes_held;
      const auto observer = std::make_unique<StreamObserver>();
      bool found = false;
      for (std::size_t start = 0; start < stream.size(); start += read_size) {
        found = observer->observe(std::string_view(stream).substr(start, read_size), {}) || found;
      }
      EXPECT_GT(most_bytes_held, held_before);
      EXPECT_LE(most_bytes_held - held_before, 64 * 1024) << frame.repeated;
      EXPECT_EQ(found, frame.is_valid) << frame.repeated;
    }
  }
}

}  // namespace
}  // namespace recovery::relay
