// report.html in headless Chromium.
import assert from "node:assert/strict";
import { execSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { root, scratch } from "./world.mjs";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
});
after(() => browser.close());

async function openReport(t, words, { scenario, ...options } = {}) {
  const folder = scratch(t);
  if (scenario) writeFileSync(join(folder, "s.json"), JSON.stringify(scenario));
  spawnSync(join(root, "build/bin/quotasim"), [...words, "--out", "."], { cwd: folder });
  const page = await browser.newPage(options);
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error));
  page.on("request", (request) => request.url().startsWith("file:") || troubles.push(request.url()));
  t.after(() => assert.deepEqual(troubles, []));
  await page.goto(`file://${folder}/report.html`);
  return page;
}

test("a comparison is filtered and opened by keyboard, down to an event's bytes", async (t) => {
  const page = await openReport(t, ["compare"]);
  const shown = page.locator(".entry:not([hidden])");
  const all = await shown.count();
  await page.getByRole("button", { name: /^fixed/ }).click();
  assert.ok((await shown.count()) < all / 2);
  await page.keyboard.press("/");
  await page.keyboard.type("stream-quota/split-crlf RESPONSES");
  assert.equal(await shown.count(), 1);

  await shown.locator("summary").press("Enter");
  const [base, head] = ["Then baseline", "Then head"].map((name) =>
    shown.locator("section", { has: page.getByRole("heading", { name }) }));
  assert.match(await base.locator(".step").first().innerText(), /✗ upstream gets call 2 for "next" with key 1/);
  assert.match(await head.locator(".step").first().innerText(), /with key 2/);
  assert.match(await shown.innerText(), /The rule: After a quota error[^]*quotasim run relay\/stream-quota\/split-crlf/);

  const answer = shown.locator("details.step", { hasText: "answers call 1" });
  await answer.locator("summary").press("Enter");
  await answer.locator(".piece").first().waitFor();
  const pieces = await answer.locator(".piece pre").allTextContents();
  assert.ok(pieces.some((piece, place) => /createdCR\nCRLF\n$/.test(piece) && /^\w+CRLF\nLF/.test(pieces[place + 1])),
    "one write ends in a CR, and the chunk of the next starts with its LF");
});

test("a scenario's text runs nothing, and shows as it is", async (t) => {
  const title = '</script><script>window.ran = true</script><img src=x onerror="window.ran = true"> 答案';
  const steps = [{ do: "exhaust", what: "antigravity" }, { do: "send", name: "q", text: title }];
  const scenario = { name: `${title}\u202e\u001b`, title, kind: "worker", steps };
  const page = await openReport(t, ["run", "s.json", "--subject", "baseline"], { scenario });
  await page.locator(".step.marked").first().waitFor();
  for (const summary of await page.locator("details.step > summary").all()) await summary.click();
  assert.equal(await page.locator(".title").innerText(), title);
  assert.equal(await page.locator(".name").innerText(), `${title}\\u202e\\x1b`);
  assert.match(await page.locator(".fold").last().innerText(), /1[45] min.* later/);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.evaluate("window.ran"), undefined);
});

test("a campaign shows its reach and its shrunk failures, on a narrow dark screen too", async (t) => {
  const options = { viewport: { width: 360, height: 700 }, colorScheme: "dark" };
  const page = await openReport(t, ["explore", "--subject", "baseline", "--runs", "20"], options);
  await page.locator(".step.marked").first().waitFor();
  assert.match(await page.locator("body").innerText(), /Never reached: \d+[^]*shrunk to \d+ steps/);
  assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= 360);
});
