#include "recovery/io/secret.hpp"

#include <openssl/crypto.h>

namespace recovery::io {

bool Secret::matches(std::string_view offered) const {
  return !text_.empty() && offered.size() == text_.size() &&
         CRYPTO_memcmp(offered.data(), text_.data(), text_.size()) == 0;
}

}  // namespace recovery::io
