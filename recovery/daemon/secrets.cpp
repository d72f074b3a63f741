#include "recovery/daemon/secrets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace recovery::daemon {
namespace {

/// An editor adds a line end, and some add a BOM.
io::Secret secret_in(std::string_view text, const io::Field& name, std::string_view holder) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  constexpr std::string_view spaces = " \t\r\n";
  if (text.starts_with(bom)) text.remove_prefix(bom.size());
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  text = text.substr(0, text.find_last_not_of(spaces) + 1);
  if (text.empty()) name.fail(fmt::format("this {} is empty", holder));
  if (text.size() > 16384) name.fail(fmt::format("this {} is over 16 KiB, which no secret is", holder));
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; })) {
    name.fail(
        fmt::format("this {} holds a line break or another control character, or is not UTF-8", holder));
  }
  return io::Secret(text);
}

std::string text_of(const std::filesystem::path& file, const io::Field& name) try {
  return io::read_text_file(file);
} catch (const io::InputError& error) {
  name.fail("its file" + std::string(error.what()).substr(file.string().size()));
}

}  // namespace

io::Secret Secrets::read(const io::Field& object, const std::string& prefix) {
  io::Secret secret = read_if_named(object, prefix);
  if (secret.empty()) object.fail(fmt::format(R"(give "{0}env" or "{0}file")", prefix));
  return secret;
}

io::Secret Secrets::read_if_named(const io::Field& object, const std::string& prefix) {
  const io::Field* variable = object.find(prefix + "env");
  const io::Field* file = object.find(prefix + "file");
  if (variable != nullptr && file != nullptr) {
    file->fail(fmt::format(R"(give this or "{}env", and not both)", prefix));
  }
  if (file != nullptr) return secret_in(text_of(folder_ / file->nonempty_text(), *file), *file, "file");
  if (variable == nullptr) return {};
  const char* value = ::secure_getenv(variable->nonempty_text().c_str());
  if (value == nullptr) variable->fail("no environment variable has this name");
  variables_.push_back(variable->text());
  return secret_in(value, *variable, "environment variable");
}

}  // namespace recovery::daemon
