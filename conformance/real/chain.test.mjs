// The fake Lark → recoveryd worker → the real Codex → recoveryd relay → the fake upstream, in real time.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { codexEnvironment, realCodex } from "./codex.mjs";
import { answersAmong, newPort, relayFor, scratch, startFakes, until, webhookAt, workerFor } from "./world.mjs";

const backoffSeconds = 60;
const quotaInStream = { do: "exhaust", what: "key", by: "error_then_failed" };

async function startChain(t, executor = "codex") {
  const port = newPort();
  const fakes = await startFakes(t, ...webhookAt(port), "--encrypt");
  const relay = await relayFor(t, fakes).start();
  const pool = `${relay.url}/steward/v1`;
  // A steward, because the real Codex gives no figures of a subscription for an API key.
  const worker = await workerFor(t, fakes, {
    port,
    env: codexEnvironment(t, pool, fakes.steward_token),
    codex: { command: [realCodex] },
    relay: { url: pool, token_env: "STEWARD_TOKEN", model: "gpt-5.5" },
    policy: { owners: [fakes.owner], bindings: { [fakes.chat]: { role: "steward", executor } }, steward_api_pool: true },
  }).start();
  const waitFor = (what, probe) => until(() => `${what}:\n${worker.process.log}`, probe, 3 * backoffSeconds);
  return {
    fakes,
    worker,
    waitFor,
    keysOf: async (name) => (await fakes.seen(name)).calls.map((call) => call.key),
    finalHold: () => waitFor("a hold", async () => (await worker.read("/app/status")).held.find((one) => one.final)?.hold),
    async repliesOnceAnswered(name) {
      await waitFor("an answer", async () => answersAmong((await fakes.seen(name)).replies).length > 0);
      await waitFor("an idle worker", async () => (await worker.read("/app/idle")).idle);
      return (await fakes.seen(name)).replies;
    },
  };
}

describe("with the real Codex", { concurrency: true }, () => {
  test("a quota error in a stream is recovered on the other key, and answered once", async (t) => {
    const { fakes, worker, keysOf, repliesOnceAnswered } = await startChain(t);
    await fakes.steps(quotaInStream, { do: "send", name: "q" });
    const replies = await repliesOnceAnswered("q");
    assert.deepEqual([replies.length, answersAmong(replies).length], [2, 1], "one notice and one answer");
    assert.deepEqual(await keysOf("q"), [1, 2]);
    assert.doesNotMatch(worker.process.log, /\[(request|answer):|made-up/);
  });

  test("a request that Antigravity had no quota for moves to it", async (t) => {
    const { fakes, keysOf, repliesOnceAnswered } = await startChain(t, "antigravity");
    await fakes.steps({ do: "exhaust", what: "antigravity" }, { do: "send", name: "q" });
    assert.equal(answersAmong(await repliesOnceAnswered("q")).length, 1);
    assert.deepEqual((await fakes.seen("q")).runs, [{ executor: "antigravity", end: "quota" }]);
    assert.deepEqual(await keysOf("q"), [1]);
  });

  for (const [state, after] of [["has finished", ""], ["still runs", "; sleep 600"]]) {
    test(`a quota error after a tool that ${state} is held`, async (t) => {
      const { fakes, keysOf, finalHold } = await startChain(t);
      const trace = join(scratch(t), "trace");
      await fakes.steps(
        { do: "next_answer", will: "call_tool", command: `echo ran >> ${trace}${after}` },
        { ...quotaInStream, at: { party: "upstream", before: "responses" } },
        { do: "send", name: "q" },
      );
      assert.equal(await finalHold(), "effect_observed");
      await sleep((backoffSeconds + 5) * 1000);
      assert.equal(readFileSync(trace, "utf8"), "ran\n");
      assert.deepEqual(await keysOf("q"), [1, 1]);
      assert.deepEqual(answersAmong((await fakes.seen("q")).replies), []);
    });
  }

  test("a stop interrupts its turn", async (t) => {
    const { fakes, waitFor, keysOf, finalHold, repliesOnceAnswered } = await startChain(t);
    await fakes.steps({ do: "next_answer", will: "stall" }, { do: "send", name: "q" });
    await waitFor("a call", async () => (await keysOf("q")).length > 0);
    await fakes.steps({ do: "stop" }, { do: "send", name: "next" });
    assert.equal(await finalHold(), "stopped");
    assert.equal((await repliesOnceAnswered("next")).length, 1);
    assert.deepEqual(answersAmong((await fakes.seen("q")).replies), []);
  });

  test("it is started again after it dies, and the conversation goes on", async (t) => {
    const { fakes, worker, waitFor, repliesOnceAnswered } = await startChain(t);
    await fakes.steps({ do: "send", name: "first" });
    await repliesOnceAnswered("first");
    const pid = worker.process.pid;
    const codex = Number(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
    assert.ok(codex > 0);
    process.kill(codex, "SIGKILL");
    await waitFor("word of its end", () => /Codex.*137/.test(worker.process.log));
    await fakes.steps({ do: "send", name: "second" });
    assert.equal((await repliesOnceAnswered("second")).length, 1);
  });

  test("SIGTERM lets the running turn finish and be answered", async (t) => {
    const { fakes, worker, waitFor, keysOf } = await startChain(t);
    await fakes.steps({ do: "next_answer", will: "stall", for: "2s" }, { do: "send", name: "q" });
    await waitFor("a call", async () => (await keysOf("q")).length > 0);
    assert.equal(await worker.process.end("SIGTERM"), 0);
    assert.equal(answersAmong((await fakes.seen("q")).replies).length, 1);
  });
});
