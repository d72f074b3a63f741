// The real Codex, set up to call one provider and nothing else.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { root, scratch } from "./world.mjs";

// The native program: the one on npm's path is a launcher, and a SIGKILL of that would leave Codex running.
const vendor = join(root, `node_modules/@openai/codex-linux-${process.arch}/vendor`);
export const realCodex = join(vendor, readdirSync(vendor)[0], "bin/codex");

/** Makes its home, and gives its environment. */
export function codexEnvironment(t, baseUrl, token) {
  const home = scratch(t);
  const switchedOff = [
    "plugins", "remote_plugin", "apps", "api_key_model_discovery", "daemon_auto_start", "daemon_updates",
    "shell_snapshot",
  ];
  writeFileSync(join(home, "config.toml"), `
model = "gpt-5.5"
model_provider = "relay"
approval_policy = "never"
sandbox_mode = "danger-full-access"
web_search = "disabled"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
analytics.enabled = false
feedback.enabled = false
${switchedOff.map((feature) => `features.${feature} = false`).join("\n")}

[model_providers.relay]
name = "relay"
base_url = "${baseUrl}"
env_key = "STEWARD_TOKEN"
wire_api = "responses"
`);
  return { HOME: home, CODEX_HOME: home, STEWARD_TOKEN: token };
}
