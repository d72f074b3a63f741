// What json_report.cpp and timeline.cpp give the page, and what the page makes of it.

interface Moment { time_us: number; party: string; text: string }
interface Finding { rule: string; message: string; demand: string | null; evidence: Moment[] }
interface Origin { commit: string | null; has_changes: boolean; folder: string; build: string[]; start: string[] }

interface RunResult {
  scenario: string;
  title: string;
  api: string | null;
  verdict: string;
  outcome: string;
  is_trouble: boolean;
  reason: string | null;
  known_failure: string | null;
  violations: Finding[];
  notes: Finding[];
  unconfirmed: Finding[];
  holds: { request: string; reason: string }[];
  output: string | null;
  command: string;
  timeline: string;
}

interface Comparison { change: string; missing_fix: string | null; is_trouble: boolean; base: RunResult; head: RunResult }

interface Failure extends Finding { run: number; file: string; steps: number; count: number; command: string; timeline: string }

interface ResultFile {
  command: string;
  summary: string;
  subject?: string;
  base?: string;
  head?: string;
  origin?: Origin | null;
  base_origin?: Origin | null;
  head_origin?: Origin | null;
  results?: (RunResult | Comparison)[];
  failures?: Failure[];
  unreached?: string[];
  events?: number;
}

/** One read or write. Of a long one, `bytes` has only the start and the end. */
interface Piece { time: number; party: string; connection: number; wasRead: boolean; bytes: Uint8Array; size: number }

/** One row of a diagram. */
interface Step { time: number; party: string; text: string; from: string; to: string; marked: boolean; pieces: Piece[] }

/** One row of the list. */
interface Entry { name: string; title: string; group: string; rank: number; cells: [string, string][]; open: () => Promise<Node[]> }
