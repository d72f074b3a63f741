/* global element, clockText, lengthText, showPieces */
/* exported drawDiagram, drawBoth */

const laneOrder = ["runner", "owner", "client", "lark", "worker", "relay", "antigravity", "codex", "pool", "upstream"];
const foldedWait = 2000000;
/** Of a stretch with no marked event, this many rows show at each end until the reader asks for the rest. */
const context = 30;

/**
 * @param {Step[]} steps
 * @returns {string[]}
 */
function lanesOf(steps) {
  const used = new Set(steps.flatMap((step) => [step.from, step.to]));
  return laneOrder.filter((party) => used.has(party));
}

/**
 * @param {Step} step
 * @param {string[]} lanes
 * @returns {HTMLElement}
 */
function drawStep(step, lanes) {
  const [from, to] = [lanes.indexOf(step.from), lanes.indexOf(step.to)];
  const arrow = element("span", from === to ? "dot" : `arrow ${from < to ? "right" : "left"}`);
  arrow.style.left = `${((Math.min(from, to) + 0.5) / lanes.length) * 100}%`;
  if (from !== to) arrow.style.width = `${(Math.abs(to - from) / lanes.length) * 100}%`;
  const cells = [
    element("span", "time", clockText(step.time)),
    element("span", "lanes", arrow),
    element("span", "words", step.marked && element("strong", "flag", "✗ "), element("b", "", step.party), " ", step.text),
  ];
  const look = `step${step.marked ? " marked" : ""}`;
  if (step.pieces.length === 0) return element("div", look, element("div", "row", ...cells));
  const details = element("details", look, element("summary", "row", ...cells));
  details.addEventListener("toggle", () => details.append(element("div", "pieces", ...showPieces(step.pieces))), { once: true });
  return details;
}

/**
 * @param {Step[]} steps
 * @param {string[]} lanes
 * @param {number} timeBefore
 * @returns {HTMLElement}
 */
function drawDiagram(steps, lanes = lanesOf(steps), timeBefore = 0) {
  /** @type {(start: number, end: number) => HTMLElement[]} */
  const rows = (start, end) =>
    steps.slice(start, end).flatMap((step, offset) => {
      const wait = step.time - (steps[start + offset - 1]?.time ?? timeBefore);
      const fold = wait >= foldedWait ? [element("div", "fold", `${lengthText(wait)} later`)] : [];
      return [...fold, drawStep(step, lanes)];
    });
  /** @type {(start: number, end: number) => HTMLElement[]} */
  const stretch = (start, end) => {
    if (end - start <= 3 * context) return rows(start, end);
    const button = element("button", "fold", `Show ${end - start - 2 * context} more events`);
    button.addEventListener("click", () => button.replaceWith(...rows(start + context, end - context)));
    return [...rows(start, start + context), button, ...rows(end - context, end)];
  };

  const names = element("span", "lanes names", ...lanes.map((party) => element("span", "", party)));
  const legend = steps.some((step) => step.marked) && element("span", "words quiet", "✗ is part of the proof");
  const diagram = element("div", "diagram", element("div", "row heading", element("span", "time", "time"), names, legend));
  diagram.style.setProperty("--lanes", String(lanes.length));
  let start = 0;
  for (const [place, step] of steps.entries()) {
    if (!step.marked) continue;
    diagram.append(...stretch(start, place), ...rows(place, place + 1));
    start = place + 1;
  }
  diagram.append(...stretch(start, steps.length));
  return element("div", "frame", diagram);
}

/**
 * What the two runs share, and then each beside the other.
 * @param {[string, string]} names
 * @param {Step[]} base
 * @param {Step[]} head
 * @returns {Node[]}
 */
function drawBoth(names, base, head) {
  // A real process reads in other pieces each time, which is no difference that matters.
  const [baseEvents, headEvents] = [base, head].map((steps) =>
    steps.filter((step) => !/^(has \d+ bytes of output|exchanges bytes|leaves its)/.test(step.text)));
  /** @type {(step: Step | undefined) => string | undefined} */
  const gist = (step) => step && `${step.party} ${step.text.replace(/[0-9a-f-]{36}|\(….{6}\)/g, "")}`;
  let shared = 0;
  while (shared < headEvents.length && gist(baseEvents[shared]) === gist(headEvents[shared])) ++shared;
  const lanes = lanesOf([...base, ...head]);
  const [baseEnd, headEnd] = [base.indexOf(baseEvents[shared]), head.indexOf(headEvents[shared])];
  const [baseRest, headRest] = [baseEnd < 0 ? [] : base.slice(baseEnd), headEnd < 0 ? [] : head.slice(headEnd)];

  const markedOnBase = new Set(headEvents.filter((_, place) => place < shared && baseEvents[place].marked));
  const common = head.slice(0, head.length - headRest.length)
    .map((step) => ({ ...step, marked: step.marked || markedOnBase.has(step) }));
  if (baseRest.length + headRest.length === 0) return [element("h3", "", "Both have these events"), drawDiagram(common, lanes)];
  const partedAt = common[common.length - 1]?.time ?? 0;
  const columns = [baseRest, headRest].map((rest, side) =>
    element("section", "", element("h3", "", `Then ${names[side]}`),
      rest.length > 0 ? drawDiagram(rest, lanes, partedAt) : element("p", "quiet", "Nothing more happens.")));
  return [element("h3", "", "Both begin so"), drawDiagram(common, lanes), element("div", "sides", ...columns)];
}
