#include "recovery/clients/lark_seal.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <vector>

#include "recovery/io/digest.hpp"

namespace recovery::clients::lark {
namespace {

using Bytes = std::vector<unsigned char>;

constexpr int block_size = 16;

Bytes from_base64(std::string_view text) {
  Bytes bytes(text.size());
  const int size = EVP_DecodeBlock(bytes.data(), reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  // It counts the padding as bytes, of which there are at most two after the last whole block.
  bytes.resize(static_cast<std::size_t>(std::max(size, 0) / block_size) * block_size);
  return bytes;
}

}  // namespace

bool is_signed_with(const io::http::Request& request, const io::Secret& encrypt_key) {
  const std::string signed_text =
      fmt::format("{}{}{}{}", request.headers["X-Lark-Request-Timestamp"],
                  request.headers["X-Lark-Request-Nonce"], encrypt_key.reveal(), request.body);
  return io::Secret(io::to_hex(io::sha256(signed_text))).matches(request.headers["X-Lark-Signature"]);
}

std::optional<std::string> unseal(std::string_view sealed, const io::Secret& encrypt_key) {
  const Bytes bytes = from_base64(sealed);
  if (bytes.size() <= block_size) return std::nullopt;
  const std::string key = io::sha256(encrypt_key.reveal());
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(),
                                                                          EVP_CIPHER_CTX_free);
  Bytes plain(bytes.size());
  int size = 0;
  int last_size = 0;
  if (!cipher ||
      EVP_DecryptInit(cipher.get(), EVP_aes_256_cbc(), reinterpret_cast<const unsigned char*>(key.data()),
                      bytes.data()) != 1 ||
      EVP_DecryptUpdate(cipher.get(), plain.data(), &size, bytes.data() + block_size,
                        static_cast<int>(bytes.size()) - block_size) != 1 ||
      EVP_DecryptFinal(cipher.get(), plain.data() + size, &last_size) != 1) {
    return std::nullopt;
  }
  return std::string(plain.begin(), plain.begin() + size + last_size);
}

}  // namespace recovery::clients::lark
