#pragma once

#include "fixtures/script.hpp"
#include "recovery/io/document.hpp"

/// Reads how upstream is to misbehave, and refuses keys that would have no effect together.
namespace quotasim::scenario {

fixtures::KeyFault read_key_fault(const recovery::io::Field& step);
fixtures::AnswerScript read_answer_script(const recovery::io::Field& step);
fixtures::BodyBreak read_body_break(const recovery::io::Field& step);
std::size_t read_padding(const recovery::io::Field& step);

}  // namespace quotasim::scenario
