// Lark's own SDK against the fake Lark: its client, and its event dispatcher.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import lark from "@larksuiteoapi/node-sdk";

import { newPort, startFakes, until, webhookAt } from "./world.mjs";

const silent = Object.fromEntries(["error", "warn", "info", "debug", "trace"].map((level) => [level, () => {}]));

/** A bot made of the SDK alone, which keeps the events that its dispatcher accepts. */
async function startBot(t, { encrypt = false, encryptKey } = {}) {
  const port = newPort();
  const fakes = await startFakes(t, ...webhookAt(port), ...(encrypt ? ["--encrypt"] : []));
  const events = [];
  const keep = (event) => void events.push(event);
  const dispatcher = new lark.EventDispatcher({
    verificationToken: fakes.lark_verification_token,
    encryptKey: encryptKey ?? (encrypt ? fakes.lark_encrypt_key : ""),
    logger: silent,
  }).register({ "im.message.receive_v1": keep, "im.message.recalled_v1": keep });
  const server = createServer(lark.adaptDefault("/lark/events", dispatcher)).listen(port, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const client = new lark.Client({
    appId: fakes.lark_app_id,
    appSecret: fakes.lark_app_secret,
    domain: fakes.lark,
    logger: silent,
    cache: new lark.DefaultCache(),
  });
  const receive = async (step) => {
    const had = events.length;
    await fakes.steps(step);
    return until("an event", () => events[had]);
  };
  const reply = (message, text, uuid) =>
    client.im.message.reply({
      path: { message_id: message.message_id },
      data: { msg_type: "text", content: JSON.stringify({ text }), uuid },
    });
  return { fakes, events, messages: client.im.message, receive, reply };
}

const codeOf = (promise) => promise.then(() => assert.fail("it was not refused"), (error) => error.response.data.code);

for (const encrypt of [false, true]) {
  test(`the dispatcher takes ${encrypt ? "encrypted" : "plain"} messages, copies and recalls`, async (t) => {
    const { fakes, receive } = await startBot(t, { encrypt });
    const first = await receive({ do: "send", name: "q", text: "你好" });
    assert.equal(first.sender.sender_id.open_id, fakes.owner);
    assert.equal(first.token, fakes.lark_verification_token);
    assert.deepEqual([first.message.chat_id, first.message.chat_type], [fakes.chat, "p2p"]);
    assert.match(JSON.parse(first.message.content).text, /你好/);

    const copy = await receive({ do: "redeliver", message: "q" });
    assert.equal(copy.message.message_id, first.message.message_id);
    assert.notEqual(copy.event_id, first.event_id);
    assert.equal((await receive({ do: "recall", message: "q" })).message_id, first.message.message_id);
    assert.equal((await receive({ do: "send", name: "g", in: "group" })).message.mentions[0].key, "@_user_1");
  });
}

test("the dispatcher drops an event that was sealed with another key", async (t) => {
  const { fakes, events } = await startBot(t, { encrypt: true, encryptKey: "another key" });
  await fakes.steps({ do: "send", name: "q" });
  assert.equal((await fakes.seen("q")).acknowledged, true);
  assert.deepEqual(events, []);
});

test("the client replies once for each uuid, and reads its reply back", async (t) => {
  const { fakes, messages, receive, reply } = await startBot(t);
  const { message } = await receive({ do: "send", name: "q" });
  const posted = (await reply(message, "答案", "u-1")).data;
  assert.equal((await reply(message, "答案", "u-1")).data.message_id, posted.message_id);
  assert.deepEqual((await fakes.seen("q")).replies, ["答案"]);

  const [read] = (await messages.get({ path: { message_id: posted.message_id } })).data.items;
  assert.deepEqual([read.parent_id, read.sender.id], [message.message_id, fakes.lark_app_id]);
  assert.deepEqual(JSON.parse(read.body.content), { text: "答案" });
});

test("the client sends to a chat, and pages through it in either order", async (t) => {
  const { fakes, messages } = await startBot(t);
  const texts = ["a", "b", "c", "d", "e"];
  for (const text of texts) {
    const data = { receive_id: fakes.chat, msg_type: "text", content: JSON.stringify({ text }) };
    assert.equal((await messages.create({ params: { receive_id_type: "chat_id" }, data })).code, 0);
  }
  for (const [sort_type, expected] of [["ByCreateTimeAsc", texts], ["ByCreateTimeDesc", texts.toReversed()]]) {
    const params = { container_id_type: "chat", container_id: fakes.chat, page_size: 2, sort_type };
    const listed = [];
    for await (const page of await messages.listWithIterator({ params })) listed.push(...page.items);
    assert.deepEqual(listed.map((item) => JSON.parse(item.body.content).text), expected);
  }
});

test("the client meets an edit, a recall, a rate limit and an expired token", async (t) => {
  const { fakes, messages, receive, reply } = await startBot(t);
  const { message } = await receive({ do: "send", name: "q" });
  const read = async () => (await messages.get({ path: { message_id: message.message_id } })).data.items[0];
  await fakes.steps({ do: "edit", message: "q" });
  assert.equal((await read()).updated, true);
  await fakes.steps({ do: "refuse", what: "reply", with: "rate_limit" });
  assert.equal(await codeOf(reply(message, "too soon")), 99991400);
  await receive({ do: "recall", message: "q" });
  assert.equal((await read()).deleted, true);
  assert.equal(await codeOf(reply(message, "too late")), 230011);
  await fakes.steps({ do: "tamper", how: "expire_tokens" });
  assert.equal(await codeOf(read()), 99991663);
});
