#include "recovery/daemon/config_files.hpp"

#include <algorithm>
#include <cstdlib>

#include "recovery/io/document.hpp"

namespace recovery::daemon {
namespace {

namespace fs = std::filesystem;
using io::Field;

io::Secret secret_named_by(const Field& name) {
  const char* value = ::secure_getenv(name.nonempty_text().c_str());
  // The name is not repeated here, in case someone wrote the secret itself in its place.
  if (value == nullptr) name.fail("no environment variable has this name");
  // A value read from a file often keeps its line end.
  constexpr std::string_view spaces = " \t\r\n";
  std::string_view text(value);
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  text = text.substr(0, text.find_last_not_of(spaces) + 1);
  if (text.empty()) name.fail("this environment variable is empty");
  if (!io::http::Header{.name = "Authorization", .value = std::string(text)}.well_formed()) {
    name.fail("this environment variable holds a line break or another control character");
  }
  return io::Secret(text);
}

io::Url url_in(const Field& field) {
  if (field.text().starts_with("https://")) {
    field.fail("HTTPS is not supported; name a local proxy that adds TLS, by its http:// address");
  }
  const auto url = io::parse_url(field.text());
  if (!url) field.fail(R"(expected an address such as "http://127.0.0.1:8080")");
  return *url;
}

io::Address listen_address(const Field& root, std::uint16_t default_port) {
  const Field* field = root.find("listen");
  if (field == nullptr) return {.port = default_port};
  const auto address = io::parse_address(field->text());
  if (!address) field->fail(R"(expected a host and a port, such as "127.0.0.1:8400")");
  return *address;
}

fs::path path_in(const Field& field, const fs::path& file) {
  return (fs::absolute(file).parent_path() / field.nonempty_text()).lexically_normal();
}

std::vector<relay::Key> read_keys(const Field& list) {
  if (list.items().empty()) list.fail("the pool needs at least one key");
  std::vector<relay::Key> keys;
  for (const Field& entry : list.items()) {
    entry.allow_keys({"id", "env"});
    const relay::KeyId id(entry["id"].nonempty_text());
    if (std::ranges::count(keys, id, &relay::Key::id) != 0) entry["id"].fail("another key has this id");
    keys.push_back({.id = id, .secret = secret_named_by(entry["env"])});
  }
  return keys;
}

io::Secret consumer_token(const Field& consumers, std::string_view name) {
  const Field* consumer = consumers.find(name);
  if (consumer == nullptr) return {};
  consumer->allow_keys({"token_env"});
  return secret_named_by((*consumer)["token_env"]);
}

clients::lark::Config read_lark(const Field& lark) {
  lark.allow_keys({"url", "app_id", "app_secret_env", "verification_token_env"});
  return {.url = url_in(lark["url"]),
          .app_id = clients::lark::SenderId(lark["app_id"].nonempty_text()),
          .app_secret = secret_named_by(lark["app_secret_env"]),
          .verification_token = secret_named_by(lark["verification_token_env"])};
}

clients::antigravity::Config read_antigravity(const Field& antigravity, const fs::path& workspace) {
  antigravity.allow_keys({"url", "csrf_token_env", "model", "model_enum"});
  return {.url = url_in(antigravity["url"]),
          .csrf_token = secret_named_by(antigravity["csrf_token_env"]),
          .model = antigravity["model"].nonempty_text(),
          .model_enum = antigravity["model_enum"].nonempty_text(),
          .workspace = workspace};
}

clients::codex::Config read_codex(const Field* codex, const fs::path& file, const fs::path& workspace) {
  clients::codex::Config config{
      .command = {.arguments = {"codex"}, .directory = fs::absolute(file).parent_path()},
      .workspace = workspace};
  if (codex == nullptr) return config;
  codex->allow_keys({"command", "pool_provider"});
  if (const Field* command = codex->find("command")) {
    config.command.arguments = command->texts();
    if (config.command.arguments.empty()) command->fail("name the program to run");
  }
  codex->read("pool_provider", config.pool_provider);
  return config;
}

worker::RelayConfig read_relay_access(const Field& relay) {
  relay.allow_keys({"url", "token_env", "model"});
  return {.url = url_in(relay["url"]),
          .token = secret_named_by(relay["token_env"]),
          .model = relay["model"].nonempty_text()};
}

}  // namespace

Setup<relay::Config> read_relay_file(const fs::path& file) {
  const Field root = Field::read_file(file);
  root.allow_keys({"listen", "upstream", "state", "keys", "consumers"});
  const Field& consumers = root["consumers"];
  consumers.allow_keys({"worker", "steward"});
  if (consumers.members().empty()) consumers.fail(R"(name at least one of "worker" and "steward")");
  relay::Config config{.listen = listen_address(root, 8400),
                       .upstream = url_in(root["upstream"]),
                       .keys = read_keys(root["keys"]),
                       .worker_token = consumer_token(consumers, "worker"),
                       .steward_token = consumer_token(consumers, "steward")};
  if (config.worker_token.matches(config.steward_token.reveal())) {
    consumers.fail("each consumer needs a token of its own");
  }
  if (config.upstream.prefix.ends_with("/v1")) root["upstream"].fail("leave out /v1, which the relay adds");
  return {.config = std::move(config), .state = path_in(root["state"], file)};
}

Setup<worker::Config> read_worker_file(const fs::path& file) {
  const Field root = Field::read_file(file);
  root.allow_keys(
      {"listen", "state", "workspace", "app_token_env", "lark", "antigravity", "codex", "relay", "policy"});
  const fs::path workspace = path_in(root["workspace"], file);
  worker::Config config{.listen = listen_address(root, 8401),
                        .app_token = secret_named_by(root["app_token_env"]),
                        .lark = read_lark(root["lark"]),
                        .antigravity = read_antigravity(root["antigravity"], workspace),
                        .codex = read_codex(root.find("codex"), file, workspace),
                        .policy = worker::read_policy(root["policy"])};
  // The model runs commands in Codex's environment. Of our secrets, Codex needs only the relay's token.
  config.codex.command.withheld = {root["app_token_env"].text(), root["lark"]["app_secret_env"].text(),
                                   root["lark"]["verification_token_env"].text(),
                                   root["antigravity"]["csrf_token_env"].text()};
  if (const Field* relay = root.find("relay")) config.relay = read_relay_access(*relay);
  if (config.policy.steward_api_pool && !config.relay) {
    root["policy"]["steward_api_pool"].fail(R"(the API pool needs a "relay" in this file)");
  }
  return {.config = std::move(config), .state = path_in(root["state"], file)};
}

}  // namespace recovery::daemon
