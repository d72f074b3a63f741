// The fakes and the daemons, as processes that end with their test.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this through conformance/real/run");

export const root = join(import.meta.dirname, "../..");
export const appToken = "made-up-worker-token";

// Below the ports that the kernel hands out, in a network that is this file's alone.
let lastPort = 20000;
export const newPort = () => ++lastPort;

const cleanUps = new WeakMap();

/** In reverse order, so that a process goes before its folder. */
function atEnd(t, cleanUp) {
  if (!cleanUps.has(t)) {
    cleanUps.set(t, []);
    t.after(async () => {
      for (const step of cleanUps.get(t)) await step();
    });
  }
  cleanUps.get(t).unshift(cleanUp);
}

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "quotasim-real-"));
  atEnd(t, () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Gives the first truthy value of `probe`. */
export async function until(what, probe, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(20)) {
    const value = await probe();
    if (value) return value;
  }
  assert.fail(`waited ${seconds} s for ${typeof what === "function" ? await what() : what}`);
}

export function start(t, program, words, env = {}) {
  const child = spawn(program, words, { env: { PATH: process.env.PATH, ...env } });
  child.log = "";
  child.stderr.on("data", (bytes) => (child.log += bytes));
  child.ended = once(child, "exit");
  child.end = async (signal) => {
    child.kill(signal);
    return (await child.ended)[0];
  };
  atEnd(t, async () => {
    child.kill("SIGTERM");
    await Promise.race([child.ended, sleep(1000)]);
    await child.end("SIGKILL");
  });
  return child;
}

export async function startFakes(t, ...options) {
  const child = start(t, join(root, "build/bin/quotasim"), ["serve", ...options]);
  const [line] = await once(createInterface(child.stdout), "line");
  const facts = JSON.parse(line);
  const control = async (path, init) => {
    const response = await fetch(facts.control + path, init);
    assert.ok(response.ok, await response.clone().text());
    return response.json();
  };
  return {
    ...facts,
    steps: (...steps) => control("/steps", { method: "POST", body: JSON.stringify(steps) }),
    requests: () => control("/requests"),
    seen: async (name) => (await control("/requests"))[name] ?? { runs: [], replies: [], calls: [] },
  };
}

class Daemon {
  constructor(t, service, config, env) {
    Object.assign(this, { t, service, env, url: `http://${config.listen}`, file: join(scratch(t), "config.json") });
    writeFileSync(this.file, JSON.stringify(config));
  }

  launch() {
    this.process = start(this.t, join(root, "build/bin/recoveryd"), [this.service, "--config", this.file], this.env);
  }

  async start() {
    this.launch();
    const isUp = () => fetch(`${this.url}/health`).then((response) => response.ok, () => false);
    await until(() => `the ${this.service} to start:\n${this.process.log}`, isUp, 20);
    return this;
  }

  call(path, body) {
    const headers = { Authorization: `Bearer ${appToken}` };
    return fetch(this.url + path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  }

  async read(path) {
    return (await this.call(path)).json();
  }
}

export function relayFor(t, fakes, { port = newPort(), ...more } = {}) {
  const config = {
    listen: `127.0.0.1:${port}`,
    upstream: fakes.upstream,
    state: "relay.db",
    keys: [{ id: "main", env: "KEY_1" }, { id: "spare", env: "KEY_2" }],
    consumers: { worker: { token_env: "WORKER_TOKEN" }, steward: { token_env: "STEWARD_TOKEN" } },
    ...more,
  };
  const env = { KEY_1: fakes.key1, KEY_2: fakes.key2, WORKER_TOKEN: appToken, STEWARD_TOKEN: fakes.steward_token };
  return new Daemon(t, "relay", config, env);
}

/** `fakes` must have been started with --encrypt, and with `webhookAt(port)`. */
export function workerFor(t, fakes, { port, env = {}, larkUrl = fakes.lark, ...more }) {
  const config = {
    listen: `127.0.0.1:${port}`,
    state: "worker.db",
    workspace: ".",
    app_token_env: "APP_TOKEN",
    lark: {
      url: larkUrl,
      app_id: fakes.lark_app_id,
      app_secret_env: "LARK_SECRET",
      verification_token_env: "LARK_TOKEN",
      encrypt_key_env: "LARK_KEY",
    },
    antigravity: {
      url: fakes.antigravity,
      csrf_token_env: "CSRF_TOKEN",
      model: fakes.antigravity_model,
      model_enum: fakes.antigravity_model_enum,
    },
    codex: { command: [fakes.codex] },
    policy: { owners: [fakes.owner], bindings: { [fakes.chat]: {} } },
    ...more,
  };
  return new Daemon(t, "worker", config, {
    APP_TOKEN: appToken,
    LARK_SECRET: fakes.lark_app_secret,
    LARK_TOKEN: fakes.lark_verification_token,
    LARK_KEY: fakes.lark_encrypt_key,
    CSRF_TOKEN: fakes.antigravity_token,
    ...env,
  });
}

export const webhookAt = (port) => ["--webhook", `http://127.0.0.1:${port}/lark/events`];
export const answersAmong = (replies) => replies.filter((text) => text.includes("[answer:"));
