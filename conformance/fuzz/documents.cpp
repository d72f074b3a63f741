// The readers of whole documents: Lark's events, and scenario files.
#include "conformance/explore/draft.hpp"
#include "conformance/fuzz/targets.hpp"
#include "conformance/scenario/scenario_file.hpp"
#include "recovery/io/document.hpp"
#include "recovery/worker/intake.hpp"
#include "recovery/worker/metadata.hpp"

namespace quotasim::fuzz {

void lark(std::string_view input) {
  namespace wire = recovery::clients::lark;
  const auto is_refused = [](const wire::Event& event) {
    return std::holds_alternative<wire::Unverified>(event) || std::holds_alternative<wire::Malformed>(event);
  };
  const recovery::io::http::Request post{.body = std::string(input)};
  wire::Config config{.verification_token = recovery::io::Secret("the-token")};
  const wire::Event event = wire::decode_event(post, config);
  config.encrypt_key = recovery::io::Secret("the-key");
  require(is_refused(wire::decode_event(post, config)), "an event was taken without its encrypt key");
  require(is_refused(event) || input.contains("the-token") || input.contains('\\'),
          "an event was taken without its token");
  const auto* message = std::get_if<wire::Message>(&event);
  if (message == nullptr) return;
  const recovery::worker::Message request = recovery::worker::from_lark(*message);
  require(!request.id.empty(), "a message has no id");
  // A model can be made to say anything that a person writes.
  require(request.text.starts_with(recovery::worker::split_answer(request.text).prose),
          "an answer's prose is not its start");
}

void scenario_file(std::string_view input) {
  std::optional<scenario::Scenario> story;
  try {
    story = scenario::parse_scenario(input, "input", "input");
  } catch (const recovery::io::InputError& refusal) {
    require(std::string_view(refusal.what()).starts_with("input"), "a refusal does not name its file");
    return;
  }
  require(explore::Draft::of(*story, 1).parse().steps.size() == story->steps.size(),
          "a scenario changed when it was written again");
}

}  // namespace quotasim::fuzz
