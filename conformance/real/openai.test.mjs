// The openai SDK → recoveryd relay → the fake upstream.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import OpenAI from "openai";

import { appToken, relayFor, startFakes } from "./world.mjs";

const model = "gpt-test";
const prompt = (name) => `Please answer [request:${name}]`;

// Each way to ask gives the answer's text and its tool calls, and throws unless the answer is whole.
const ofResponse = (response) => {
  assert.equal(response.status, "completed", response.error?.code);
  const parts = response.output.flatMap((item) => item.content ?? []);
  const calls = response.output.filter((item) => item.type === "function_call");
  return { text: parts.map((part) => part.text).join(""), calls: calls.map((call) => call.arguments) };
};
const ofCompletion = ({ choices: [{ message }] }) => ({
  text: message.content ?? "",
  calls: (message.tool_calls ?? []).map((call) => call.function.arguments),
});
const asChat = (input) => ({ model, messages: [{ role: "user", content: input }] });
const ways = {
  "responses.create": async (sdk, input) => ofResponse(await sdk.responses.create({ model, input })),
  "responses.stream": async (sdk, input) => ofResponse(await sdk.responses.stream({ model, input }).finalResponse()),
  "chat.completions.create": async (sdk, input) => ofCompletion(await sdk.chat.completions.create(asChat(input))),
  "chat.completions.stream": async (sdk, input) =>
    ofCompletion(await sdk.chat.completions.stream(asChat(input)).finalChatCompletion()),
};

for (const [way, askBy] of Object.entries(ways)) {
  const setUp = async (t) => {
    const fakes = await startFakes(t);
    const relay = await relayFor(t, fakes).start();
    const sdk = new OpenAI({ baseURL: `${relay.url}/v1`, apiKey: appToken });
    const keysOf = async (name) => (await fakes.seen(name)).calls.map((call) => call.key);
    return { fakes, relay, sdk, keysOf, ask: (name, padding = "") => askBy(sdk, padding + prompt(name)) };
  };

  describe(way, () => {
    test("gets text and a tool call, also for a long prompt and after a refusal", async (t) => {
      const { fakes, ask, keysOf } = await setUp(t);
      assert.match((await ask("plain")).text, /\[answer:plain\]/);
      assert.match((await ask("long", "字".repeat(2_000_000))).text, /\[answer:long\]/);
      await fakes.steps({ do: "next_answer", will: "call_tool", command: "ls" });
      assert.deepEqual((await ask("tool")).calls, ['{"cmd":"ls"}']);
      await fakes.steps({ do: "exhaust", what: "key" });
      assert.match((await ask("moved")).text, /\[answer:moved\]/);
      assert.deepEqual(await keysOf("moved"), [1, 2]);
    });

    test("does not send again what upstream may have run", async (t) => {
      const { fakes, ask, keysOf } = await setUp(t);
      await fakes.steps({ do: "next_answer", will: "reset" });
      await assert.rejects(ask("unanswered"), { status: 502 });
      assert.deepEqual(await keysOf("unanswered"), [1]);
    });

    test("sees that a cut answer is not whole", async (t) => {
      const { fakes, ask } = await setUp(t);
      await fakes.steps({ do: "next_answer", will: "cut" });
      await assert.rejects(ask("cut"), /terminated/);
    });

    if (!way.endsWith("stream")) return;

    test("sees a quota error in a stream, and its next request gets another key", async (t) => {
      const { fakes, ask, keysOf } = await setUp(t);
      await fakes.steps({ do: "exhaust", what: "key", by: "error_then_failed", after_output: true });
      await assert.rejects(ask("first"), { code: "insufficient_quota" });
      assert.match((await ask("next")).text, /\[answer:next\]/);
      assert.deepEqual([await keysOf("first"), await keysOf("next")], [[1], [2]]);
    });

    test("takes quoted errors and long frames for output", async (t) => {
      const { fakes, ask } = await setUp(t);
      for (const will of ["quote_error", "repeat_long_prompt"]) {
        await fakes.steps({ do: "next_answer", will });
        assert.match((await ask(will)).text, new RegExp(`answer:${will}`));
      }
    });
  });
}

test("with every key spent, the SDK gets a quota error and upstream no more calls", async (t) => {
  const fakes = await startFakes(t);
  const relay = await relayFor(t, fakes).start();
  await fakes.steps({ do: "exhaust", what: "keys" });
  const sdk = new OpenAI({ baseURL: `${relay.url}/v1`, apiKey: appToken });
  await assert.rejects(sdk.responses.create({ model, input: prompt("q") }), { status: 429, code: "insufficient_quota" });
  assert.equal((await fakes.seen("q")).calls.length, 2);
});
