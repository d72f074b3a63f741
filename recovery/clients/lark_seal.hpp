#pragma once

#include <optional>

#include "recovery/io/http_message.hpp"
#include "recovery/io/secret.hpp"

/// What Lark does to an app's events once the app has an encrypt key.
namespace recovery::clients::lark {

bool is_signed_with(const io::http::Request& request, const io::Secret& encrypt_key);
/// Takes the text of an event's "encrypt". Nothing if that key did not seal it.
std::optional<std::string> unseal(std::string_view sealed, const io::Secret& encrypt_key);

}  // namespace recovery::clients::lark
