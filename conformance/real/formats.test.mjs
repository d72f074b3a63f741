// The JSON Schemas, held by a real validator to the files that exist and to what the programs accept.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import Ajv from "ajv/dist/2020.js";

import { root, scratch } from "./world.mjs";

const readText = (file) => readFileSync(join(root, file), "utf8");
const withoutComments = (text) => JSON.parse(text.replace(/"(?:\\.|[^"\\])*"|\/\/.*/g, (part) => (part[0] === '"' ? part : "")));
const read = (file) => withoutComments(readText(file));
const all = (pattern) => globSync(pattern, { cwd: root, exclude: ["**/node_modules/**", "**/*.{schema,template}.json"] }).map(read);
const firstExampleIn = (page) => withoutComments(readText(page).match(/```json\n([^]*?)```/)[1]);
const run = (folder, program, ...words) => {
  const env = { PATH: process.env.PATH, SECRET: "a", OTHER: "b" };
  return spawnSync(join(root, "build/bin", program), words, { cwd: folder, env, encoding: "utf8", timeout: 60_000 });
};

function validatorOf(schema) {
  const validate = new Ajv({ strictTypes: false, strictRequired: false }).compile(schema);
  return (value) => assert.ok(validate(value), JSON.stringify([validate.errors, value]).slice(0, 2000));
}

/** Each place in a value, with the part of the schema that holds there and a function to put something else there. */
function* placesIn(value, node, schema, replace = (other) => other, path = "") {
  if (node.$ref) [node, path] = [schema.$defs[node.$ref.split("/").at(-1)], node.$ref];
  const verb = node.allOf?.find((one) => one.if.properties.do.const === value.do);
  if (verb) [node, path] = [{ properties: { ...node.properties, ...verb.then.properties } }, `${path} ${value.do}`];
  node = node.anyOf?.find((one) => one.items && Array.isArray(value)) ?? node;
  yield { path, node, value, replace };
  if (typeof value !== "object") return;
  for (const [key, member] of Object.entries(value)) {
    const part = node.items ?? node.properties?.[key] ?? node.additionalProperties;
    const put = (other) => replace(Object.assign(structuredClone(value), { [key]: other }));
    yield* placesIn(member, part, schema, put, `${path}/${node.properties ? key : "*"}`);
  }
}

const daemonKeys = { state: "s.db", limits: { idle: "1m" } };
const kinds = {
  "scenarios/scenario.schema.json": {
    samples: [...all("scenarios/**/*.json"), firstExampleIn("docs/scenarios.md")],
    command: ["quotasim", "list"],
  },
  "conformance/subjects/subject.schema.json": {
    samples: [
      {
        kind: "relay", start: ["false"], apis: ["chat"], promises: ["key-cooldown"],
        known_failures: [{ scenario: "s", api: "chat", rules: ["expectation"], reason: "r" }],
      },
      ...all("conformance/subjects/**/{subject,relay,worker}.json"),
      firstExampleIn("docs/subjects.md"),
    ],
    command: ["quotasim", "run", "worker/app/recovers", "--subject"],
  },
  "recovery/daemon/relay.schema.json": {
    samples: [
      {
        ...daemonKeys, upstream: "http://127.0.0.1:1", keys: [{ id: "a", env: "SECRET" }],
        consumers: { worker: { token_env: "SECRET" }, steward: { token_env: "OTHER" } },
      },
      firstExampleIn("docs/relay.md"),
    ],
    command: ["recoveryd", "relay", "--config"],
  },
  "recovery/daemon/worker.schema.json": {
    samples: [
      {
        ...daemonKeys, workspace: ".", app_token_env: "SECRET", codex: {},
        lark: { url: "http://127.0.0.1:1", app_id: "a", app_secret_env: "SECRET", verification_token_env: "SECRET" },
        antigravity: { process: ["none"], model: "m", model_enum: "M" },
        relay: { url: "http://127.0.0.1:1", token_env: "SECRET", model: "m" },
        policy: { owners: [], fallback: "pinned", bindings: { chat: { role: "steward", executor: "codex" } } },
      },
      firstExampleIn("docs/worker.md"),
    ],
    command: ["recoveryd", "worker", "--config"],
  },
};

for (const [file, { samples, command }] of Object.entries(kinds)) {
  const schema = read(file);
  test(`${file} accepts the files in use`, () => samples.forEach(validatorOf(schema)));

  // A program that meets an unknown key or word lists those that it knows, unless they are very many.
  test(`${file} has just the keys and words that the program knows`, (t) => {
    const folder = scratch(t);
    const refusalOf = (value) => {
      writeFileSync(join(folder, "f.json"), JSON.stringify(value));
      return run(folder, ...command, "f.json").stderr;
    };
    const stranger = "#".repeat(40);
    const places = new Map();
    for (const { path, ...place } of samples.flatMap((sample) => [...placesIn(sample, schema, schema)])) {
      if (place.node.enum || place.node.properties) places.set(path, [...(places.get(path) ?? []), place]);
    }
    for (const [path, occurrences] of places) {
      const { node, replace } = occurrences[0];
      const inSchema = node.enum ?? Object.keys(node.properties);
      // What is allowed can depend on the rest of the file, so several occurrences are asked.
      const known = new Set();
      for (const { value, replace: put } of occurrences) {
        const list = refusalOf(put(node.enum ? stranger : { ...value, [stranger]: 1 })).match(/out of: (.*)/);
        if (!list) break;
        for (const word of list[1].split(", ")) known.add(word);
        if (known.size >= inSchema.length) break;
      }
      if (known.size > 0) assert.deepEqual([...known].sort(), inSchema.toSorted(), path);
      else for (const word of node.enum) assert.doesNotMatch(refusalOf(replace(word)), /did you mean/, path);
    }
    assert.ok(places.size > 4);
  });
}

test("each command writes a result.json that fits its schema, and well-formed XML", (t) => {
  const folder = scratch(t);
  const check = validatorOf(read("reports/result.schema.json"));
  run(folder, "quotasim", "init");
  for (const words of [
    "run relay/stream/cut worker/app --subject subject.json --trace",
    "compare worker/app relay/pool",
    "sweep worker/app/recovers --subject baseline --fail-fast",
    "explore --runs 20 --subject baseline",
    "merge explore",
  ]) {
    const [command, ...rest] = words.split(" ");
    run(folder, "quotasim", command, ...rest, "--out", command);
    check(JSON.parse(readFileSync(join(folder, command, "result.json"))));
    execFileSync("xmllint", ["--noout", join(folder, command, "junit.xml")]);
  }
});
