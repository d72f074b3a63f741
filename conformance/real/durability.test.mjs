// What the real worker has acknowledged survives SIGKILL and a full disk.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { answersAmong, newPort, scratch, startFakes, until, webhookAt, workerFor } from "./world.mjs";

const chats = Array.from({ length: 32 }, (_, place) => `chat-${place}`);

async function startOffice(t, more = {}) {
  const port = newPort();
  const fakes = await startFakes(t, ...webhookAt(port), "--encrypt");
  const bindings = Object.fromEntries(
    [fakes.chat, "oc_other_chat", ...chats].map((chat, place) => [chat, { executor: place % 2 ? "codex" : "antigravity" }]),
  );
  const policy = { owners: [fakes.owner, "ou_other_owner"], bindings };
  const worker = await workerFor(t, fakes, { port, policy, ...more }).start();
  const post = (number, padding = "") =>
    worker.call("/app/messages", {
      id: `n${number}`,
      chat: chats[number % chats.length],
      sender: fakes.owner,
      text: `${padding}[request:n${number}]`,
    });
  return { fakes, worker, post };
}

/** Waits for the worker's end, and holds each App request to it. Gives how many were answered. */
async function checkOutcome({ fakes, worker }, acknowledged) {
  const isDone = async () => {
    const { requests, undelivered } = await worker.read("/app/status");
    return requests.queued + requests.running + requests.failed + undelivered === 0;
  };
  await until(async () => `the last request: ${await (await worker.call("/app/status")).text()}`, isDone, 240);
  const seen = await fakes.requests();
  for (const [name, { runs, replies }] of Object.entries(seen)) {
    assert.ok(runs.length <= 1, `${name} ran ${runs.length} times`);
    assert.ok(replies.length <= 1, `${name} has ${replies.length} replies`);
  }
  let answered = 0;
  for (const number of acknowledged) {
    const request = await worker.read(`/app/requests/app_n${number}`);
    assert.equal(request.replies?.length, 1, `n${number} was lost: ${JSON.stringify(request)}`);
    // A turn that was under way may have done anything, so its owner is told and it is not run again.
    if (request.state === "ended") assert.match(request.replies[0].text, /may have done part of the work/);
    else assert.match(request.replies[0].text, new RegExp(`\\[answer:n${number}\\]`));
    answered += request.state === "answered" ? 1 : 0;
  }
  return { answered, seen };
}

describe("the real worker", { concurrency: true }, () => {
  test("loses nothing and doubles nothing through 200 SIGKILLs under load", async (t) => {
    const office = await startOffice(t);
    const { fakes, worker, post } = office;
    const acknowledged = [];
    let kills = 0;
    const keepPosting = async () => {
      // A message without an answer is sent again under its id, as a careful client would.
      for (let number = 0; kills < 200; await sleep(15)) {
        const status = await post(number).then((response) => response.status, () => 0);
        if (status === 202) acknowledged.push(number++);
      }
    };
    const keepWriting = async () => {
      for (let number = 0; kills < 200; await sleep(250)) {
        await fakes.steps({ do: "send", name: `lark${number}`, in: number++ % 2 ? "main" : "other" });
      }
    };
    const keepKilling = async () => {
      for (; kills < 200; ++kills) {
        await sleep(Math.random() * 250);
        await worker.process.end("SIGKILL");
        assert.equal(worker.process.signalCode, "SIGKILL", worker.process.log);
        worker.launch();
      }
    };
    await Promise.all([keepPosting(), keepWriting(), keepKilling()]);
    await worker.process.end("SIGKILL");
    await worker.start();

    const { answered } = await checkOutcome(office, acknowledged);
    const fromLark = Object.entries(await fakes.requests()).filter(([, seen]) => seen.acknowledged);
    for (const [name] of fromLark) {
      await until(`a reply to ${name}`, async () => (await fakes.seen(name)).replies.length === 1);
    }
    const { seen } = await checkOutcome(office, []);
    const answeredInLark = fromLark.filter(([name]) => answersAmong(seen[name].replies).length === 1).length;
    t.diagnostic(`App: ${answered} of ${acknowledged.length} answered; Lark: ${answeredInLark} of ${fromLark.length}`);
    assert.ok(answered >= 100 && answeredInLark >= 10, "too little work was done to show anything");
  });

  test("gives an error while its disk is full, and goes on when there is room", async (t) => {
    const disk = scratch(t);
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]);
    try {
      const ballast = join(disk, "ballast");
      writeFileSync(ballast, Buffer.alloc(30 << 20));
      const office = await startOffice(t, { state: join(disk, "worker.db") });
      const padding = "Some words. ".repeat(2000);
      const acknowledged = [];
      let refusal;
      while (!refusal && acknowledged.length < 1000) {
        const response = await office.post(acknowledged.length, padding);
        if (response.status === 202) acknowledged.push(acknowledged.length);
        else refusal = `${response.status} ${await response.text()}`;
      }
      assert.match(refusal, /^503 .*disk is full/);
      assert.ok(acknowledged.length >= 5);

      await office.worker.process.end("SIGKILL");
      await office.worker.start();
      assert.equal((await office.worker.call("/app/requests/app_n0")).status, 200);
      rmSync(ballast);
      assert.equal((await office.post(acknowledged.length, padding)).status, 202);
      await checkOutcome(office, [...acknowledged, acknowledged.length]);
    } finally {
      execFileSync("umount", ["--lazy", disk]);
    }
  });
});
