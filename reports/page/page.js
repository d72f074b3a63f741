/* global element, visible, clockText, unpackTimeline, drawDiagram, drawBoth */

/** @type {ResultFile} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
/** @type {[string, string]} */
const sideNames = [report.base ?? "", report.head ?? ""];

/**
 * @param {Finding} finding
 * @param {string} tone
 * @param {string} lead
 * @returns {Node}
 */
function showFinding({ rule, message, demand, evidence }, tone, lead) {
  const events = evidence.map(({ time_us: time, party, text }) =>
    element("li", "", element("span", "time", clockText(time)), " ", element("b", "", party), " ", text));
  return element("div", `finding ${tone}`,
    element("p", "", `${lead} `, element("code", "", rule), `: ${message}`),
    demand && element("p", "quiet", `The rule: ${demand}.`),
    tone === "bad" && element("ul", "", ...events));
}

/**
 * @param {string} command
 * @returns {Node}
 */
const showReplay = (command) => element("p", "", "Replay: ", element("code", "command", command));

/**
 * @param {RunResult} result
 * @param {string} subject
 * @returns {Node}
 */
function showAccount(result, subject) {
  return element("section", "account",
    element("h3", "", `${subject}: `, element("span", toneOf(result), result.outcome)),
    result.reason && element("pre", "", result.reason),
    result.known_failure && element("p", "", `Listed as a known failure: ${result.known_failure}`),
    ...result.violations.map((finding) => showFinding(finding, "bad", "Breaks")),
    ...result.notes.map((finding) => showFinding(finding, "quiet", "Does not promise, and breaks,")),
    ...result.unconfirmed.map((finding) => showFinding(finding, "unsure", "Once, and not on a fresh process alone, broke")),
    ...result.holds.map(({ request, reason }) => element("p", "", `Holds "${request}" as `, element("code", "", reason))),
    showReplay(result.command),
    result.output && element("details", "", element("summary", "", "Its output"), element("pre", "", result.output)));
}

/**
 * @param {RunResult} result
 * @returns {string}
 */
function toneOf({ verdict, known_failure: known, is_trouble: isTrouble }) {
  if (verdict === "skipped") return "quiet";
  if (verdict === "inconclusive" || (known && !isTrouble)) return "unsure";
  return isTrouble ? "bad" : "good";
}

/**
 * @param {RunResult} result
 * @returns {string}
 */
const nameOf = ({ scenario, api }) => (api ? `${scenario} (${api})` : scenario);

/**
 * @param {RunResult} result
 * @returns {Entry}
 */
function entryOfResult(result) {
  const noted = [...new Set(result.notes.map((note) => note.rule))].join(", ");
  return {
    name: nameOf(result),
    title: result.title,
    group: result.known_failure && !result.is_trouble ? "known failure" : result.verdict,
    rank: result.is_trouble ? 0 : 2,
    cells: [[result.outcome, toneOf(result)], [result.verdict === "skipped" ? (result.reason ?? "") : noted, "quiet"]],
    open: async () => [
      showAccount(result, report.subject ?? ""),
      ...(result.timeline ? [drawDiagram(await unpackTimeline(result.timeline))] : []),
    ],
  };
}

/**
 * @param {Comparison} comparison
 * @returns {Entry}
 */
function entryOfComparison({ change, missing_fix: missingFix, is_trouble: isTrouble, base, head }) {
  const calmTone = change === "fixed" ? "good" : "quiet";
  const calmRank = change === "fixed" ? 1 : 2;
  return {
    name: nameOf(head),
    title: head.title,
    group: change,
    rank: isTrouble ? 0 : calmRank,
    cells: [
      [base.outcome, toneOf(base)],
      [head.outcome, toneOf(head)],
      [missingFix ? `${change}, fix missing` : change, isTrouble ? "bad" : calmTone],
    ],
    open: async () => {
      const runs = await Promise.all([base, head].filter((side) => side.timeline).map((side) => unpackTimeline(side.timeline)));
      return [
        ...(missingFix ? [element("p", "bad", `The expected fix is missing: ${missingFix}`)] : []),
        element("div", "sides", showAccount(base, sideNames[0]), showAccount(head, sideNames[1])),
        ...(runs.length === 2 ? drawBoth(sideNames, runs[0], runs[1]) : runs.map((steps) => drawDiagram(steps))),
      ];
    },
  };
}

/**
 * @param {Failure} failure
 * @returns {Entry}
 */
function entryOfFailure(failure) {
  return {
    name: failure.file,
    title: failure.message,
    group: "shrunk failure",
    rank: -1,
    cells: [[`FAIL ${failure.rule}`, "bad"], [`in ${failure.count} runs, shrunk to ${failure.steps} steps`, "quiet"]],
    open: async () => [
      showFinding(failure, "bad", "Breaks"),
      showReplay(failure.command),
      ...(failure.timeline ? [drawDiagram(await unpackTimeline(failure.timeline))] : []),
    ],
  };
}

/**
 * Its inside is built when it is first opened, which keeps a long list quick.
 * @param {Entry} entry
 * @param {string[]} columns
 * @returns {HTMLDetailsElement}
 */
function showEntry(entry, columns) {
  const cells = entry.cells.map(([text, tone], place) => {
    const cell = element("span", `cell ${tone}`, text);
    cell.dataset.column = visible(columns[place]);
    return cell;
  });
  const name = element("span", "", element("span", "name", entry.name), element("span", "quiet title", entry.title));
  const details = element("details", "entry", element("summary", "line", name, ...cells));
  details.addEventListener("toggle", async () => details.append(element("div", "inside", ...(await entry.open()))), { once: true });
  details.addEventListener("toggle", () => {
    if (details.open) history.replaceState(null, "", `#${encodeURIComponent(entry.name)}`);
  });
  return details;
}

/**
 * @param {Entry[]} entries
 * @param {string[]} columns
 * @returns {Node[]}
 */
function showList(entries, columns) {
  const rows = entries.map((entry) => showEntry(entry, columns));
  const texts = entries.map((entry) => [entry.name, entry.title, ...entry.cells.map(([text]) => text)].join(" ").toLowerCase());
  const search = Object.assign(element("input", ""), { type: "search", placeholder: "Filter by name, title or rule  ( / )" });
  search.ariaLabel = "Filter";
  const status = element("output", "quiet");
  /** @type {Set<string>} */
  const chosen = new Set();
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const [place, row] of rows.entries()) {
      row.hidden = !words.every((word) => texts[place].includes(word)) || (chosen.size > 0 && !chosen.has(entries[place].group));
    }
    status.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  };
  const buttons = [...new Set(entries.map((entry) => entry.group))].map((group) => {
    const button = element("button", "chip", `${group} ${entries.filter((entry) => entry.group === group).length}`);
    button.ariaPressed = "false";
    button.addEventListener("click", () => {
      if (!chosen.delete(group)) chosen.add(group);
      button.ariaPressed = String(chosen.has(group));
      filter();
    });
    return button;
  });
  search.addEventListener("input", filter);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  filter();

  const list = element("main", "", element("div", "line heading", ...["Scenario", ...columns].map((text) => element("span", "", text))));
  list.style.setProperty("--columns", String(columns.length));
  for (const row of rows) list.append(row);
  const linked = rows[entries.findIndex((entry) => `#${encodeURIComponent(entry.name)}` === location.hash)];
  const first = linked ?? (entries[0].rank <= 0 ? rows[0] : undefined);
  if (first) first.open = true;
  requestAnimationFrame(() => linked?.scrollIntoView());
  return [element("nav", "", search, ...buttons, status), list];
}

/**
 * @param {string | undefined} name
 * @param {Origin | null | undefined} origin
 * @returns {Node | null}
 */
function showOrigin(name, origin) {
  if (!origin) return null;
  const changes = origin.has_changes ? " with the working tree's changes" : "";
  return element("p", "quiet", element("b", "", name ?? ""), origin.commit && ` is commit ${origin.commit}${changes}, and`,
    " runs ", element("code", "", origin.start.join(" ")), ` in ${origin.folder}`);
}

/**
 * @param {string[]} unreached
 * @returns {Node}
 */
function showReach(unreached) {
  const reach = `The runs had ${report.events?.toLocaleString("en")} events`;
  if (unreached.length === 0) return element("p", "", `${reach}, and reached every hold reason, fault and point.`);
  return element("details", "", element("summary", "", `${reach}. Never reached: ${unreached.length}`),
    element("ul", "", ...unreached.map((label) => element("li", "", label))));
}

const isComparison = report.command === "compare";
const judged = isComparison ? sideNames.join(" → ") : (report.subject ?? "");
const allEntries = [
  ...(report.failures ?? []).map(entryOfFailure),
  ...(report.results ?? []).map((result) => ("change" in result ? entryOfComparison(result) : entryOfResult(result))),
].sort((one, other) => one.rank - other.rank);
const summaryTone = { OK: "good", FAILED: "bad" }[report.summary.split(":")[0]] ?? "unsure";

document.title = visible(`${report.summary.split(":")[0]}: quotasim ${report.command}, ${judged}`);
document.body.append(
  element("header", "",
    element("p", "quiet", `quotasim ${report.command}: ${judged}`),
    element("h1", summaryTone, report.summary),
    showOrigin(report.subject, report.origin),
    showOrigin(report.base, report.base_origin),
    showOrigin(report.head, report.head_origin),
    report.command === "explore" && showReach(report.unreached ?? [])),
  ...(allEntries.length > 0 ? showList(allEntries, isComparison ? [...sideNames, "Change"] : [judged, "Notes"]) : []),
);
