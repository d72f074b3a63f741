#pragma once

#include <gmock/gmock.h>

#include "conformance/subjects/scratch.hpp"
#include "recovery/io/document.hpp"
#include "recovery/io/json.hpp"
#include "recovery/io/real/machine.hpp"

namespace quotasim::cli {

namespace io = recovery::io;

/// For tests: a scratch folder in which to call the two programs.
class Cli : public testing::Test {
 protected:
  /// Starts a shell line in the scratch folder. It gets the system's Python, since a version manager's
  /// wrapper starts slowly.
  std::unique_ptr<io::Process> launch(const std::string& line) {
    const io::Command command{.arguments = {"sh", "-c", "PATH=$0:/usr/bin:$PATH; " + line, PROGRAM_DIR},
                              .directory = folder()};
    return machine.host().processes.spawn(command).value();
  }

  /// Runs it to its end, and gives its exit code.
  int shell(const std::string& line) {
    const auto process = launch("{ " + line + "; } >out 2>err");
    int code = 0;
    const auto wait = [&]() -> io::Task<> { code = co_await process->wait(); };
    machine.run(wait());
    return code;
  }

  const std::filesystem::path& folder() const { return scratch_.path(); }
  void write(const std::string& name, std::string_view text) const {
    subjects::write_file(scratch_.path() / name, text);
  }
  std::string read(const std::string& name) const { return io::read_text_file(scratch_.path() / name); }

  /// What the command says on standard error, given that it refuses its input and prints nothing else.
  std::string refusal(const std::string& line) {
    EXPECT_EQ(shell(line), 2) << line;
    EXPECT_EQ(read("out"), "");
    return read("err");
  }

  std::string scenario_refusal(const std::string& kind, const std::string& step,
                               const std::string& more = "") {
    write("s.json", R"({"title": "t", "kind": ")" + kind + "\", \"steps\": [\n" + step + "]" + more + "}");
    return refusal("quotasim run s.json");
  }

  std::string subject_refusal(const std::string& more,
                              const std::string& start = R"(["p", "${port}", "${upstream}", "${key1}"])") {
    write("g.json", R"({"kind": "relay", "start": )" + start + more + "}");
    return refusal("quotasim run --subject g.json");
  }

  /// recoveryd's relay under a subject file of the test's own.
  void write_relay_subject(const std::string& start, const std::string& more = "") const {
    write("g.json", R"({"kind": "relay", "start": )" + start +
                        R"(, "headers": {"Authorization": "Bearer t"},
      "files": {"relay.json": ")" SOURCE_DIR
                        R"(/conformance/subjects/recoveryd/relay.template.json"}, "ready": "/health",
      "env": {"KEY_1": "${key1}", "KEY_2": "${key2}", "WORKER_TOKEN": "t", "STEWARD_TOKEN": "s"})" +
                        more + "}");
  }

  io::real::Machine machine;

 private:
  subjects::Scratch scratch_;
};

}  // namespace quotasim::cli
