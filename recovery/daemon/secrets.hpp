#pragma once

#include "recovery/io/document.hpp"
#include "recovery/io/secret.hpp"

namespace recovery::daemon {

/// Reads the secrets that one configuration names. It throws io::InputError, which never repeats a name:
/// someone may have written the secret itself in its place.
class Secrets {
 public:
  explicit Secrets(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// From the variable that the key `prefix` + "env" names, or the file that `prefix` + "file" does.
  io::Secret read(const io::Field& object, const std::string& prefix);
  /// Empty if the object has neither key.
  io::Secret read_if_named(const io::Field& object, const std::string& prefix);

  /// Those that were read so far.
  const std::vector<std::string>& variables() const { return variables_; }

 private:
  std::filesystem::path folder_;
  std::vector<std::string> variables_;
};

}  // namespace recovery::daemon
