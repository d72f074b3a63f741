// Each script runs against the real Codex and against the fake, which must say the same.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";

import { codexEnvironment, realCodex } from "./codex.mjs";
import { scratch, start, startFakes, until } from "./world.mjs";

// These say nothing of a thread or turn, and come at times that vary.
const chatter = /^(remoteControl\/|thread\/(tokenUsage|goal|readState)\/|account\/rateLimits\/updated|deprecationNotice|configWarning)/;
// What a client decides by. Ids, times and wording differ.
const telling = new Set([
  "method", "type", "status", "itemsView", "text", "delta", "clientId", "willRetry", "code", "httpStatusCode",
  "result", "params", "thread", "turn", "turns", "items", "item", "content", "error", "data", "codexErrorInfo",
  "responseStreamDisconnected", "responseTooManyFailedAttempts", "httpConnectionFailed",
]);

function meaningOf(value) {
  if (Array.isArray(value)) return value.map(meaningOf);
  if (value === null || typeof value !== "object") return value;
  const kept = Object.entries(value).filter(([key]) => telling.has(key));
  const meaning = Object.fromEntries(kept.map(([key, member]) => [key, meaningOf(member)]));
  if ("completedAt" in value) meaning.hasEnded = value.completedAt !== null;
  if ("code" in value) meaning.message = value.message.replace(/[0-9a-f-]{36}/g, "ID").slice(0, 32);
  return meaning;
}

/** One client of one Codex home, through any restarts. */
class Conversation {
  messages = [];
  #lastId = 0;

  constructor(t, fakes, isReal) {
    Object.assign(this, { t, fakes, isReal, folder: scratch(t) });
    this.env = isReal ? codexEnvironment(t, `${fakes.upstream}/v1`, fakes.key1) : {};
  }

  spawn() {
    this.child = start(this.t, this.isReal ? realCodex : this.fakes.codex, ["app-server"], this.env);
    createInterface(this.child.stdout).on("line", (line) => this.messages.push(JSON.parse(line)));
  }

  async open() {
    await this.call("initialize", { clientInfo: { name: "drift", version: "1" } });
    this.child.stdin.write('{"method":"initialized"}\n');
  }

  async call(method, params) {
    const id = ++this.#lastId;
    this.child.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
    return (await this.#awaitMessage(`the reply to ${method}`, (message) => message.id === id)).result;
  }

  #awaitMessage(what, isIt) {
    const told = () => `${what}, after ${JSON.stringify(this.messages.slice(-3))}`;
    return until(told, () => this.messages.find(isIt));
  }

  notice(method, type) {
    return this.#awaitMessage(method, ({ method: its, params }) =>
      its === method && (params.turnId ?? params.turn?.id) === this.turnId && (!type || params.item.type === type));
  }

  async begin(name = "q") {
    this.threadId ??= (await this.call("thread/start", { cwd: this.folder, modelProvider: "relay" })).thread.id;
    await this.#awaitMessage("thread/started", (message) => message.method === "thread/started");
    const input = [{ type: "text", text: `Please answer [request:${name}]` }];
    this.turnId = (await this.call("turn/start", { threadId: this.threadId, input, clientUserMessageId: name })).turn.id;
  }

  async turn(name) {
    await this.begin(name);
    await this.notice("turn/completed");
  }

  read() {
    return this.call("thread/read", { threadId: this.threadId, includeTurns: true });
  }

  async kill() {
    // The fake lives in the harness, and its process is only a pipe to there.
    await (this.isReal ? this.child.kill("SIGKILL") : this.fakes.steps({ do: "crash", what: "codex" }));
    await this.child.ended;
  }

  async readAfterRestart() {
    if (this.child.exitCode === null && this.child.signalCode === null) {
      await this.read();
      await this.kill();
    }
    this.spawn();
    await this.open();
    await this.read();
    await this.call("thread/resume", { threadId: this.threadId, modelProvider: "relay" });
  }

  /** Replies and notifications apart, since they race each other. */
  async account() {
    const said = this.messages.filter((message) => !chatter.test(message.method ?? ""));
    return {
      replies: said.filter((message) => !message.method).map(meaningOf),
      notifications: said.filter((message) => message.method).map(meaningOf),
      upstreamCalls: (await this.fakes.seen("q")).calls.length,
    };
  }
}

// The first call has its answer chosen by then. Its point "after" is missed if Codex hangs up at its last event.
const afterFirstCall = { party: "upstream", before: "responses" };
const exhaust = (more) => ({ do: "exhaust", what: "keys", ...more });
const answer = (will, more) => ({ do: "next_answer", will, repeats: "never", ...more });
const oneTurn = (...steps) => async (codex) => {
  await codex.fakes.steps(...steps);
  await codex.turn();
};
const whileStalled = (act) => async (codex) => {
  await codex.fakes.steps(answer("start_late"));
  await codex.begin();
  await until("a call", async () => (await codex.fakes.seen("q")).calls[0]?.status);
  await act(codex);
};

const scripts = {
  "two turns": async (codex) => {
    await codex.turn();
    await codex.turn("second");
  },
  "quota as a 429": oneTurn(exhaust()),
  "a plan's limit as a 429": oneTurn(exhaust({ code: "usage_limit_reached" })),
  "a spend limit": oneTurn(exhaust({ code: "project_spend_limit_exceeded", by: "response_failed" })),
  "quota as a nested error": oneTurn(exhaust({ by: "error_event" })),
  "quota as a flat error, which is ignored": oneTurn(exhaust({ by: "flat_error" })),
  "quota after some output": oneTurn(exhaust({ by: "error_then_failed", after_output: true })),
  "a rate limit": oneTurn(exhaust({ limit: "rate_limit" })),
  // The second counts from the first call, however long Codex takes to make it.
  "a rate limit that names its wait": oneTurn(exhaust({ what: "key", limit: "rate_limit", for: "1s" })),
  "a refused key": oneTurn(exhaust({ limit: "unauthorized" })),
  "a refused request": oneTurn(answer("refuse_content")),
  "an answer that stops at its limit": oneTurn(answer("stop_at_limit")),
  "a cut, and a retry that works": oneTurn(answer("cut")),
  "a frame that is not JSON": oneTurn(answer("garble")),
  "a tool": oneTurn(answer("call_tool")),
  "a tool, then quota": oneTurn(answer("call_tool"), exhaust({ at: afterFirstCall })),
  "a tool that still runs, then quota": oneTurn(
    answer("call_tool", { command: "sleep 600" }),
    exhaust({ at: afterFirstCall }),
  ),
  "a turn after a failed one": async (codex) => {
    await oneTurn(exhaust())(codex);
    await oneTurn({ do: "restore", what: "keys" })(codex);
  },
  "an interrupt": whileStalled(async (codex) => {
    await codex.call("turn/interrupt", { threadId: codex.threadId, turnId: codex.turnId });
    await codex.notice("turn/completed");
  }),
  "a kill in a turn": whileStalled((codex) => codex.kill()),
  "a kill while a tool runs": async (codex) => {
    await codex.fakes.steps(answer("call_tool", { command: "sleep 600" }));
    await codex.begin();
    await codex.notice("item/started", "commandExecution");
    await codex.kill();
  },
  "calls that are refused": async (codex) => {
    const stranger = { threadId: "00000000-0000-7000-8000-000000000000" };
    await codex.call("initialize", { clientInfo: { name: "again", version: "1" } });
    await codex.call("no/such/method", {});
    await codex.call("thread/read", stranger);
    await codex.call("thread/resume", stranger);
    await codex.call("turn/start", { ...stranger, input: [] });
    await codex.turn();
    await codex.call("turn/interrupt", { threadId: codex.threadId, turnId: codex.turnId });
  },
};

async function play(t, script, isReal) {
  const codex = new Conversation(t, await startFakes(t), isReal);
  codex.spawn();
  await codex.open();
  await script(codex);
  await codex.readAfterRestart();
  return codex.account();
}

describe("the fake Codex says what the real one does", { concurrency: 3 }, () => {
  for (const [name, script] of Object.entries(scripts)) {
    test(name, async (t) => {
      const [fake, real] = await Promise.all([play(t, script, false), play(t, script, true)]);
      assert.ok(real.upstreamCalls > 0);
      assert.deepEqual(fake, real);
    });
  }
});
