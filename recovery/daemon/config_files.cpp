#include "recovery/daemon/config_files.hpp"

#include <algorithm>

#include "recovery/daemon/antigravity_finder.hpp"
#include "recovery/daemon/secrets.hpp"
#include "recovery/io/tls.hpp"

namespace recovery::daemon {
namespace {

namespace fs = std::filesystem;
using io::Field;

class ConfigFile {
 public:
  explicit ConfigFile(const fs::path& file)
      : root_(Field::read_file(file)), folder_(fs::absolute(file).parent_path()), secrets_(folder_) {}

  Setup<relay::Config> as_relay() {
    root_.allow_keys({"$schema", "listen", "upstream", "ca_file", "state", "keys", "consumers", "limits"});
    relay::Config config{.listen = listen_address(Service::relay),
                         .upstream = url_in(root_["upstream"]),
                         .keys = read_keys(root_["keys"]),
                         .worker_token = consumer_token("worker"),
                         .steward_token = consumer_token("steward")};
    if (config.worker_token.matches(config.steward_token.reveal())) {
      root_["consumers"].fail("each consumer needs a token of its own");
    }
    if (config.upstream.prefix.ends_with("/v1")) {
      root_["upstream"].fail("leave out /v1, which the relay adds");
    }
    read_limits(config.limits);
    return {.config = std::move(config), .state = state_file()};
  }

  Setup<worker::Config> as_worker() {
    root_.allow_keys({"$schema", "listen", "state", "workspace", "app_token_env", "app_token_file", "ca_file",
                      "lark", "antigravity", "codex", "relay", "policy", "limits"});
    const fs::path workspace = path_in(root_["workspace"]);
    if (!is_folder(workspace)) root_["workspace"].fail(workspace.string() + " is not a folder");
    worker::Config config{.listen = listen_address(Service::worker),
                          .app_token = secrets_.read(root_, "app_token_"),
                          .lark = read_lark(root_["lark"]),
                          .antigravity = read_antigravity(root_["antigravity"], workspace),
                          .codex = read_codex(workspace),
                          .policy = worker::read_policy(root_["policy"])};
    // The model runs commands in Codex's environment. Of our secrets, Codex needs only the relay's token.
    config.codex.command.withheld = secrets_.variables();
    if (const Field* relay = root_.find("relay")) config.relay = read_relay_access(*relay);
    if (config.policy.steward_api_pool && !config.relay) {
      root_["policy"]["steward_api_pool"].fail(R"(the API pool needs a "relay" in this file)");
    }
    read_limits(config.limits);
    return {.config = std::move(config), .state = state_file()};
  }

  Contact as_contact() {
    if (root_.find("policy") != nullptr) {
      return {.service = Service::worker,
              .url = {.address = listen_address(Service::worker), .prefix = "/app"},
              .token = secrets_.read(root_, "app_token_")};
    }
    if (root_.find("consumers") == nullptr) {
      root_.fail(R"(this has no relay's "consumers" nor a worker's "policy")");
    }
    const bool as_worker = root_["consumers"].find("worker") != nullptr;
    return {.service = Service::relay,
            .url = {.address = listen_address(Service::relay), .prefix = as_worker ? "/v1" : "/steward/v1"},
            .token = consumer_token(as_worker ? "worker" : "steward")};
  }

 private:
  static bool is_folder(const fs::path& path) {
    std::error_code unreadable;
    return fs::is_directory(path, unreadable);
  }

  fs::path path_in(const Field& field) const { return (folder_ / field.nonempty_text()).lexically_normal(); }

  fs::path state_file() const {
    fs::path file = path_in(root_["state"]);
    if (is_folder(file)) root_["state"].fail("this is a folder; name a file in it");
    if (!is_folder(file.parent_path())) root_["state"].fail(file.parent_path().string() + " is not a folder");
    return file;
  }

  io::Url url_in(const Field& field) const {
    auto url = io::parse_url(field.text());
    if (!url) field.fail(R"(expected an address such as "https://example.com" or "http://127.0.0.1:8080")");
    if (const Field* authorities = root_.find("ca_file")) {
      url->ca_file = path_in(*authorities);
      try {
        io::read_text_file(url->ca_file);
        const io::Tls trial(url->ca_file);
      } catch (const std::runtime_error& error) {
        authorities->fail(error.what());
      }
    }
    return *url;
  }

  io::Address listen_address(Service service) const {
    const Field* field = root_.find("listen");
    if (field == nullptr) {
      return {.port = service == Service::relay ? std::uint16_t{8400} : std::uint16_t{8401}};
    }
    const auto address = io::parse_address(field->text());
    if (!address) field->fail(R"(expected a host and a port, such as "127.0.0.1:8400")");
    return *address;
  }

  void read_limits(io::http::Limits& limits) const {
    const Field* fields = root_.find("limits");
    if (fields == nullptr) return;
    fields->allow_keys({"body_bytes", "connections", "idle", "drain"});
    if (const Field* body = fields->find("body_bytes")) {
      limits.body_bytes = static_cast<std::uint64_t>(body->integer(1024, 1 << 30));
    }
    if (const Field* connections = fields->find("connections")) {
      limits.connections = static_cast<std::size_t>(connections->integer(1, 100'000));
    }
    fields->read("idle", limits.idle);
    fields->read("drain", limits.drain);
    if (limits.idle < std::chrono::seconds(1)) (*fields)["idle"].fail("this is at least 1s");
  }

  std::vector<relay::Key> read_keys(const Field& list) {
    if (list.items().empty()) list.fail("the pool needs at least one key");
    std::vector<relay::Key> keys;
    for (const Field& entry : list.items()) {
      entry.allow_keys({"id", "env", "file"});
      const relay::KeyId id(entry["id"].nonempty_text());
      if (std::ranges::count(keys, id, &relay::Key::id) != 0) entry["id"].fail("another key has this id");
      keys.push_back({.id = id, .secret = secrets_.read(entry, "")});
    }
    return keys;
  }

  io::Secret consumer_token(std::string_view name) {
    const Field& consumers = root_["consumers"];
    consumers.allow_keys({"worker", "steward"});
    if (consumers.members().empty()) consumers.fail(R"(name at least one of "worker" and "steward")");
    const Field* consumer = consumers.find(name);
    if (consumer == nullptr) return {};
    consumer->allow_keys({"token_env", "token_file"});
    return secrets_.read(*consumer, "token_");
  }

  clients::lark::Config read_lark(const Field& lark) {
    lark.allow_keys({"url", "app_id", "app_secret_env", "app_secret_file", "verification_token_env",
                     "verification_token_file", "encrypt_key_env", "encrypt_key_file"});
    clients::lark::Config config{.url = url_in(lark["url"]),
                                 .app_id = clients::lark::SenderId(lark["app_id"].nonempty_text()),
                                 .app_secret = secrets_.read(lark, "app_secret_"),
                                 .verification_token = secrets_.read(lark, "verification_token_"),
                                 .encrypt_key = secrets_.read_if_named(lark, "encrypt_key_")};
    if (config.url.prefix.ends_with("/open-apis")) {
      lark["url"].fail("leave out /open-apis, which the worker adds");
    }
    return config;
  }

  clients::antigravity::Config read_antigravity(const Field& antigravity, const fs::path& workspace) {
    antigravity.allow_keys({"process", "url", "csrf_token_env", "csrf_token_file", "model", "model_enum"});
    clients::antigravity::Config config{.model = antigravity["model"].nonempty_text(),
                                        .model_enum = antigravity["model_enum"].nonempty_text(),
                                        .workspace = workspace};
    const Field* process = antigravity.find("process");
    if (process == nullptr) {
      if (antigravity.find("url") == nullptr) antigravity.fail(R"(give "process" or "url")");
      config.endpoint = {.url = url_in(antigravity["url"]),
                         .csrf_token = secrets_.read(antigravity, "csrf_token_")};
      return config;
    }
    for (const std::string_view key : {"url", "csrf_token_env", "csrf_token_file"}) {
      if (const Field* fixed = antigravity.find(key)) fixed->fail(R"(give this or "process", and not both)");
    }
    if (process->items().empty()) process->fail("name a text that its command line has");
    config.find = make_antigravity_finder(process->texts());
    return config;
  }

  clients::codex::Config read_codex(const fs::path& workspace) const {
    clients::codex::Config config{.command = {.arguments = {"codex"}, .directory = folder_},
                                  .workspace = workspace};
    const Field* codex = root_.find("codex");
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
    relay.allow_keys({"url", "token_env", "token_file", "model"});
    return {.url = url_in(relay["url"]),
            .token = secrets_.read(relay, "token_"),
            .model = relay["model"].nonempty_text()};
  }

  Field root_;
  fs::path folder_;
  Secrets secrets_;
};

}  // namespace

Setup<relay::Config> read_relay_file(const fs::path& file) { return ConfigFile(file).as_relay(); }
Setup<worker::Config> read_worker_file(const fs::path& file) { return ConfigFile(file).as_worker(); }
Contact read_contact(const fs::path& file) { return ConfigFile(file).as_contact(); }

}  // namespace recovery::daemon
