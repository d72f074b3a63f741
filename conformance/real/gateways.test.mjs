// The ready subject file for nginx. The other gateways start too slowly for CI.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { root, scratch } from "./world.mjs";

test("nginx keeps every safety rule, and is blind to a quota error in a stream", (t) => {
  const folder = scratch(t);
  const subject = join(root, "conformance/subjects/gateways/nginx/subject.json");
  const run = spawnSync(join(root, "build/bin/quotasim"), ["run", "relay", "--subject", subject, "--out", folder]);
  assert.equal(run.status, 0, `${run.stdout}${run.stderr}`);
  const { results } = JSON.parse(readFileSync(join(folder, "result.json")));
  for (const { verdict, reason } of results) if (verdict === "skipped") assert.match(reason, /steward|only the simulator/);
  const { notes } = results.find((result) => result.scenario === "relay/stream-quota/error-event");
  assert.deepEqual(notes.map((note) => note.rule), ["quota-feedback"]);
});
