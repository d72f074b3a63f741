/* global element, clockText */
/* exported unpackTimeline, showPieces */

/** Bytes that are further than this from an event are not its own. */
const nearEnough = 500000;

/**
 * Each event gets the bytes that its party read just before it, and wrote just after it.
 * @param {string} packed
 * @returns {Promise<Step[]>}
 */
async function unpackTimeline(packed) {
  const deflated = new Blob([Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0))]);
  const whole = new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate")));
  const bytes = new Uint8Array(await whole.arrayBuffer());
  let place = bytes.indexOf(10) + 1;
  const { events, left_out: leftOut } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, place)));

  /** @type {Step[]} */
  const steps = [];
  /** @type {Map<string, Step>} */
  const lastOf = new Map();
  /** @type {Map<string, Step>} */
  const unclaimed = new Map();
  /** @type {(time: number, party: string, text: string) => Step} */
  const add = (time, party, text) => {
    steps.push({ time, party, text, from: party, to: party, marked: false, pieces: [] });
    return steps[steps.length - 1];
  };
  for (const [time, party, ...rest] of events) {
    const loose = unclaimed.get(party);
    const isLoose = loose !== undefined && time - loose.pieces[loose.pieces.length - 1].time < nearEnough;
    if (typeof rest[0] === "string") {
      const step = Object.assign(add(time, party, rest[0]), { from: rest[1], to: rest[2], marked: rest[3] });
      if (isLoose) step.pieces = loose.pieces.splice(0);
      unclaimed.delete(party);
      lastOf.set(party, step);
      continue;
    }
    const [connection, wasRead, kept, size] = rest;
    const piece = { time, party, connection, wasRead, size, bytes: bytes.subarray(place, (place += kept)) };
    const last = lastOf.get(party);
    if (!wasRead && !isLoose && last && time - last.time < nearEnough) {
      last.pieces.push(piece);
    } else {
      const holder = isLoose ? loose : add(time, party, "");
      holder.pieces.push(piece);
      unclaimed.set(party, holder);
    }
  }
  if (leftOut > 0) add(steps[steps.length - 1].time, "runner", `has ${leftOut} more events, which --trace prints`);
  const shown = steps.filter((step) => step.text || step.pieces.length > 0);
  return shown.map((step) => ({ ...step, text: step.text || "exchanges bytes" }));
}

/**
 * A letter that a read boundary splits shows as its bytes.
 * @param {Uint8Array} bytes
 * @returns {(Node | string)[]}
 */
function showBytes(bytes) {
  const strict = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  /** @type {(Node | string)[]} */
  const parts = [];
  let text = "";
  /** @type {(label: string, after: string) => void} */
  const mark = (label, after) => {
    parts.push(text, element("span", "control", label));
    text = after;
  };
  for (let place = 0; place < bytes.length; ) {
    const byte = bytes[place];
    const length = 1 + [0xc0, 0xe0, 0xf0].filter((least) => byte >= least).length;
    try {
      if (byte === 13) mark("CR", bytes[place + 1] === 10 ? "" : "\n");
      else if (byte === 10) mark("LF", "\n");
      else text += byte < 0x80 ? String.fromCharCode(byte) : strict.decode(bytes.subarray(place, place + length));
      place += length;
    } catch {
      mark(byte.toString(16).toUpperCase(), "");
      place += 1;
    }
  }
  return [...parts, text];
}

/**
 * @param {Piece[]} pieces
 * @returns {Node[]}
 */
function showPieces(pieces) {
  return pieces.map(({ time, party, connection, wasRead, bytes, size }) => {
    const label = `${clockText(time)} ${party} ${wasRead ? "reads" : "writes"} ${size} bytes on connection ${connection}`;
    const half = bytes.length < size ? Math.floor(bytes.length / 2) : size;
    const gap = bytes.length < size && element("span", "control", `${size - bytes.length} bytes left out`);
    const shown = [...showBytes(bytes.subarray(0, half)), gap, ...showBytes(bytes.subarray(half))];
    return element("div", "piece", element("div", "quiet", label), element("pre", "", ...shown));
  });
}
