#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The `<metadata>` block of JSON that an answer may end in. It is for programs, and the prose is for people.
namespace recovery::worker {

struct AnswerParts {
  std::string_view prose;
  /// What stands between the tags, whether or not it parses.
  std::optional<std::string_view> block;
};

AnswerParts split_answer(std::string_view answer);
/// Only an object or a list counts.
bool parses(std::string_view block);

/// It holds only the block, so that the repair cannot take up the request again.
std::string repair_prompt(std::string_view block);
/// The JSON in a repair's answer, if that parses.
std::optional<std::string_view> repaired_block(std::string_view answer);

}  // namespace recovery::worker
