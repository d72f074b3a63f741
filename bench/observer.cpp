// The relay's observer on streams whose only error is their last event, in reads of several sizes.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <array>

#include "recovery/relay/stream_observer.hpp"
#include "sim/seeded_random.hpp"

namespace recovery::relay {
namespace {

constexpr std::size_t stream_size = 64'000'000;
constexpr std::string_view last_event =
    "event: response.failed\n"
    R"(data: {"type":"response.failed","response":{"status":"failed","error":{"code":"insufficient_quota"}}})"
    "\n\n";

/// Escaped for JSON. One word in fifty might be mistaken for an error, or for the end of a line.
std::string words(io::Random& random, std::uint64_t count) {
  constexpr std::array plain{"we",      "a",        "should", "call",    "it",  "with",
                             "another", "argument", "before", "merging", "and", "test"};
  constexpr std::array odd{"error", "quota", "insufficient_quota", R"(\"error\")", R"(\n\n)", "café",
                           "配额",  R"(\\)"};
  std::string text;
  for (; count > 0; --count) {
    text += ' ';
    text += random.below(50) == 0 ? odd.at(random.below(odd.size())) : plain.at(random.below(plain.size()));
  }
  return text;
}

std::string event(std::string_view type, std::uint64_t number, std::string_view fields) {
  return fmt::format("event: {0}\ndata: {{\"type\":\"{0}\",\"sequence_number\":{1},{2}}}\n\n", type, number,
                     fields);
}

std::string delta(std::uint64_t number, std::string_view text) {
  return event(
      "response.output_text.delta", number,
      fmt::format(
          R"("item_id":"msg_5f0c2a9d41b7e3860d94c1aa","output_index":0,"content_index":0,"delta":"{}","logprobs":[])",
          text));
}

/// 200 to 800 deltas, and then 20 KB that repeat the prompt, the tools and the text.
std::string responses_answer(io::Random& random) {
  constexpr std::string_view head =
      R"("response":{"id":"resp_7be04c19d2a85f3361c0e9d4","object":"response","error":null,"model":"gpt-test")";
  std::string answer =
      event("response.created", 0, fmt::format(R"({},"status":"in_progress","output":[]}})", head));
  const std::uint64_t count = 200 + random.below(601);
  std::string text;
  for (std::uint64_t number = 1; number <= count; ++number) {
    const std::string word = words(random, 1);
    text += word;
    answer += delta(number, word);
  }
  std::string tools;
  for (int tool = 0; tool < 12; ++tool) {
    tools += fmt::format(
        R"({}{{"type":"function","name":"tool_{}","description":"{}","parameters":{{"type":"object"}}}})",
        tool == 0 ? "" : ",", tool, words(random, 40));
  }
  return answer +
         event("response.completed", count + 1,
               fmt::format(
                   R"({},"status":"completed","tools":[{}],"instructions":"{}","output":[{{"text":"{}"}}]}})",
                   head, tools, words(random, 3000 - count), text));
}

std::string chat_chunk(io::Random& random) {
  return fmt::format(
      R"(data: {{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1893456000,"model":"gpt-test",)"
      R"("choices":[{{"index":0,"delta":{{"content":"{}"}},"finish_reason":null}}]}})"
      "\n\n",
      words(random, 1));
}

std::string stream_of(std::string (*part)(io::Random&)) {
  quotasim::sim::SeededRandom random(1);
  std::string stream;
  while (stream.size() < stream_size) stream += part(random);
  return stream.append(last_event);
}

std::string responses() { return stream_of(responses_answer); }
std::string chat() { return stream_of(chat_chunk); }
std::string only_the_word_error() {
  return stream_of([](io::Random&) { return delta(1, "error"); });
}
std::string one_huge_frame() {
  quotasim::sim::SeededRandom random(1);
  return delta(1, words(random, 18'000'000)).append(last_event);
}

void observe(benchmark::State& state, std::string (*make_stream)()) {
  const std::string stream = make_stream();
  const auto read_size = static_cast<std::size_t>(state.range());
  while (state.KeepRunning()) {
    StreamObserver observer;
    std::size_t place = 0;
    while (place < stream.size() &&
           !observer.observe(std::string_view(stream).substr(place, read_size), {})) {
      place += read_size;
    }
    if (place >= stream.size() || place + read_size < stream.size()) {
      state.SkipWithError("the error was not found at the end");
    }
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(stream));
}
BENCHMARK_CAPTURE(observe, responses, responses)
    ->Name("observer")
    ->Arg(8192)
    ->Arg(200)
    ->Arg(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(observe, chat, chat)->Name("observer-chat")->Arg(8192)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(observe, word, only_the_word_error)
    ->Name("observer-word-error")
    ->Arg(8192)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(observe, frame, one_huge_frame)
    ->Name("observer-100MB-frame")
    ->Arg(8192)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace recovery::relay
