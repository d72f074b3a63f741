#include "recovery/io/host.hpp"

#include <fmt/core.h>

namespace recovery::io {

std::string Random::uuid() {
  const std::uint64_t high = next();
  const std::uint64_t low = next();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32U, (high >> 16U) & 0xffffU,
                     high & 0xfffU, 0x8000U | (low >> 50U), low & 0xffffffffffffU);
}

}  // namespace recovery::io
