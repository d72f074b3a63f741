// The real relay with many streams open at once.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { appToken, newPort, relayFor, until } from "./world.mjs";

const limitForEach = 100_000;
// As long as the request that Codex sends for one line.
const body = JSON.stringify({ model: "m", input: "x".repeat(32_000) });
const event = `data: ${JSON.stringify({ type: "response.output_text.delta", delta: "word ".repeat(200) })}\n\n`;

/** Opens that many streams, and gives both ends of each with what the relay has grown by for one. */
async function openStreams(t, count, begin) {
  const given = [];
  const port = newPort();
  const upstream = createServer((asked, answer) => asked.resume().on("end", () => given.push(begin(answer))));
  await once(upstream.listen(port, "127.0.0.1"), "listening");
  t.after(() => upstream.close().closeAllConnections());
  const secrets = { upstream: `http://127.0.0.1:${port}`, key1: "a", key2: "b", steward_token: "s" };
  const relay = await relayFor(t, secrets, { limits: { drain: "0s" } }).start();
  const resident = () => 1024 * readFileSync(`/proc/${relay.process.pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1];
  const before = resident();

  const received = [];
  const open = () =>
    once(request(`${relay.url}/v1/responses`, { method: "POST", headers: { Authorization: `Bearer ${appToken}` } }).end(body), "response");
  while (received.length < count) received.push(...(await Promise.all(Array.from({ length: 100 }, open))).flat());
  t.after(() => received.forEach((answer) => answer.destroy()));
  return { given, received, growthForEach: () => Math.round((resident() - before) / count) };
}

test("it holds 2,000 open streams and loses none", async (t) => {
  const { given, received, growthForEach } = await openStreams(t, 2000, (answer) => (answer.write(event), answer));
  t.diagnostic(`${growthForEach()} bytes for each`);
  assert.ok(growthForEach() < limitForEach);
  for (const answer of given) answer.end("data: last\n\n");
  for (const whole of await Promise.all(received.map(text))) assert.equal(whole, `${event}data: last\n\n`);
});

test("a client that stops reading costs no more", async (t) => {
  // Frames that are nearly as long as the observer ever keeps, and far more than the kernel's buffers take.
  const flood = Buffer.from(`data: "${"x".repeat(25_000)}"\n\n`.repeat(800));
  const { given, growthForEach } = await openStreams(t, 100, (answer) => (answer.write(flood), answer));
  let last;
  await until("the relay to stop reading", async () => {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const unsent = given.reduce((sum, answer) => sum + answer.socket._handle.writeQueueSize, 0);
    return unsent > 0 && last === (last = unsent);
  });
  t.diagnostic(`${growthForEach()} bytes for each`);
  assert.ok(growthForEach() < limitForEach);
});
