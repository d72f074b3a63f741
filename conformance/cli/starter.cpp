#include "conformance/cli/starter.hpp"

#include <fmt/core.h>

#include <map>

#include "conformance/subjects/scratch.hpp"
#include "recovery/io/document.hpp"
#include "reports/text.hpp"

namespace quotasim::cli {

namespace fs = std::filesystem;

void write_starter(const fs::path& folder, scenario::Kind kind) try {
  const std::map<std::string_view, std::string_view> built_in{
#include "starter_files.inc"
  };
  const bool is_relay = kind == scenario::Kind::relay;
  const std::string example = is_relay ? "relay" : "bot";
  const fs::path subject = (folder / "subject.json").lexically_normal();
  const std::map<fs::path, std::string_view> files{
      {subject, built_in.at("examples/" + example + "/subject.json")},
      {folder / ("example_" + example + ".py"),
       built_in.at(fmt::format("examples/{0}/example_{0}.py", example))},
      {folder / "subject.schema.json", built_in.at("subject.schema.json")}};
  for (const auto& [file, text] : files) {
    if (fs::exists(fs::symlink_status(file))) {
      throw recovery::io::InputError(file.lexically_normal().string() +
                                     " is there already; name another folder");
    }
  }
  for (const auto& [file, text] : files) {
    // In our own tree the schema is two folders up, and here it is beside the file.
    std::string adapted(text);
    constexpr std::string_view up = "../../";
    if (file == subject) adapted.erase(adapted.find(up), up.size());
    subjects::write_file(file, adapted);
    fmt::print("wrote {}\n", reports::printable(file.lexically_normal().string()));
  }
  fmt::print("\nTry the example, which needs python3:\n  {}\nThen put your own program in \"start\".\n",
             reports::printable(reports::shell_line(
                 {"quotasim", "run", is_relay ? "relay" : "worker", "--subject", subject})));
} catch (const fs::filesystem_error& error) {
  throw recovery::io::InputError(
      fmt::format("cannot write in {}: {}", folder.string(), error.code().message()));
}

}  // namespace quotasim::cli
