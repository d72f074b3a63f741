// Both daemons against Node's HTTPS server, which stands in front of the fakes with an authority of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { createGzip } from "node:zlib";

import { answersAmong, newPort, relayFor, root, scratch, startFakes, until, webhookAt, workerFor } from "./world.mjs";

const passTo = (target, compress = false) => (asked, answer) => {
  const call = request(target + asked.url, { method: asked.method, headers: asked.headers }, (given) => {
    if (compress) delete given.headers["content-length"];
    answer.writeHead(given.statusCode, { ...given.headers, ...(compress && { "content-encoding": "gzip" }) });
    (compress ? given.pipe(createGzip()) : given).pipe(answer);
  });
  asked.pipe(call);
};

async function serveHttps(t, handler) {
  const folder = scratch(t);
  execFileSync(join(root, "recovery/io/make-test-certificates"), [folder]);
  const [key, cert] = ["key.pem", "localhost.pem"].map((name) => readFileSync(join(folder, name)));
  const port = newPort();
  const server = createServer({ key, cert }, handler).listen(port, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return { server, port, url: `https://localhost:${port}`, ca_file: join(folder, "authority.pem") };
}

const ask = (relay, name, padding = "") =>
  relay.call("/v1/responses", { model: "m", stream: true, input: `${padding}[request:${name}]` });

for (const compress of [false, true]) {
  test(`the relay sees a quota error in a ${compress ? "compressed" : "plain"} stream over HTTPS`, async (t) => {
    const fakes = await startFakes(t);
    const { server, url, ca_file } = await serveHttps(t, passTo(fakes.upstream, compress));
    const relay = await relayFor(t, fakes, { upstream: url, ca_file }).start();
    await fakes.steps({ do: "exhaust", what: "key", by: "response_failed", padding: 1_000_000 });
    assert.match(await (await ask(relay, "first", "x".repeat(5_000_000))).text(), /insufficient_quota/);
    // The relay must notice that the connection which it kept is gone.
    server.closeAllConnections();
    assert.match(await (await ask(relay, "next")).text(), /response\.completed/);
    assert.deepEqual((await fakes.seen("next")).calls, [{ key: 2, status: 200 }]);
  });
}

test("the relay sends no key to a server with a wrong name or an unknown authority", async (t) => {
  const fakes = await startFakes(t);
  const { port, url, ca_file } = await serveHttps(t, () => assert.fail("a request was sent"));
  for (const [config, cause] of [
    [{ upstream: `https://127.0.0.1:${port}`, ca_file }, /IP address mismatch/],
    [{ upstream: url }, /unable to get local issuer/],
  ]) {
    const relay = await relayFor(t, fakes, config).start();
    assert.equal((await ask(relay, "q")).status, 502);
    await until("the cause in the log", () => cause.test(relay.process.log), 5);
  }
});

test("an answer that ends without TLS saying so is not shown as whole", async (t) => {
  const fakes = await startFakes(t);
  const { url, ca_file } = await serveHttps(t, ({ socket }) => {
    socket.write("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\ndata: half\n\n", () => socket.destroy());
  });
  const relay = await relayFor(t, fakes, { upstream: url, ca_file }).start();
  await assert.rejects(async () => (await ask(relay, "q")).text(), /terminated/);
});

test("the worker answers through Lark over HTTPS", async (t) => {
  const port = newPort();
  const fakes = await startFakes(t, ...webhookAt(port), "--encrypt");
  const { url, ca_file } = await serveHttps(t, passTo(fakes.lark));
  await workerFor(t, fakes, { port, larkUrl: url, ca_file }).start();
  await fakes.steps({ do: "send", name: "q" });
  await until("an answer", async () => answersAmong((await fakes.seen("q")).replies).length === 1);
});

test("the worker takes its secret to no address that a redirect names", async (t) => {
  const port = newPort();
  const fakes = await startFakes(t, ...webhookAt(port), "--encrypt");
  const { url, ca_file } = await serveHttps(t, (asked, answer) => {
    answer.writeHead(307, { Location: fakes.lark + asked.url }).end();
  });
  const worker = await workerFor(t, fakes, { port, larkUrl: url, ca_file }).start();
  await fakes.steps({ do: "send", name: "q" });
  await until("the refusal in the log", () => worker.process.log.includes("no token: HTTP 307"));
  assert.deepEqual((await fakes.seen("q")).replies, []);
});
