// The data that Python puts in a page. Each type names the code that writes it; change the two together.

/** The low and the high end of an interval. */
type Interval = [number, number];

/** What every kind of page has: `view_frame` in explorer/view.py. */
interface Frame {
  title: string;
  warning: string | null;
  facts: string[];
  notes: string[];
  private: boolean;
  /** The title of the score, such as "Accuracy". */
  headline: string;
  case_noun: string;
  cluster_noun: string;
  /** The difference in score that does not matter, from 0 to 1. */
  margin: number;
  /** With less completion or coverage than this, an arm is incomplete. */
  min_complete: number;
  /** Whether the run has no labels, so that its scores are estimated from a review. */
  estimated: boolean;
  /** Whether too little of that review is done for any parser to be put above another. */
  provisional: boolean;
  /** Only on the page of one lane. */
  lane?: string;
}

type PageData = ExplorerData | DecisionData | TrendData;

/** The content of the element `#data`. A run with lanes has a page for each: `lanes_view` in explorer/view.py. */
type FileData = PageData | { lanes: LaneData[] };

/** An arm's figures in one run: a row of the ranking in board/ranking.py. Rates are from 0 to 1; null is unknown. */
interface Figures {
  score: number | null;
  ci95: Interval | null;
  completion: number | null;
  coverage: number | null;
  usd_per_1k_pages: number | null;
  cost_basis: "billed" | "cpu_time" | "compute_price" | "compute_not_counted" | "reference" | "unknown";
  median_seconds: number | null;
  /** Where it was timed. Null if in several places. */
  environment: string | null;
}

/** A row of any table of arms. A trend's rows are not ranked, and lack the optional fields. */
interface Arm extends Figures {
  arm: string;
  reference: boolean;
  tier?: number | null;
  best?: boolean;
  within_margin?: boolean;
  failures?: Failure[];
}

interface Failure {
  stage: string;
  reason: string;
  message: string | null;
  /** Null under a filter, where only the documents are known. */
  count: number | null;
  /** Indexes into the page's `documents`. */
  documents: number[];
}

/** One run: `explorer_view` in explorer/view.py. */
interface ExplorerData extends Frame {
  kind: "explorer";
  arms: ExplorerArm[];
  columns: SuiteColumn[];
  documents: string[];
  /** The titles of the tags. */
  tags: string[];
  cases: Case[];
  evidence_notice: string | null;
}

interface LaneData extends ExplorerData {
  lane: string;
}

interface ExplorerArm extends Arm {
  failures: Failure[];
  /** By the key of a SuiteColumn. */
  columns: Record<string, number | null>;
  /** The standard error of an estimated score that comes from the review, or else 0. */
  doubt: number;
  /** These three have an entry for each case. */
  scores: (number | null)[];
  weights: number[];
  items: number[];
  /** The completion of each document. */
  completed: (number | null)[];
}

/** `Column` in parsefleet_suites/suite.py. */
interface SuiteColumn {
  key: string;
  title: string;
  kind: "rate" | "count" | "seconds" | "usd";
}

interface Case {
  id: string;
  title: string;
  cluster: number;
  /** Indexes into the page's `documents`. */
  documents: number[];
  critical: boolean;
  optional: boolean;
  /** Its values of each of the page's `tags`. */
  tags: string[][];
  /** The name of the part that has its Evidence. */
  part: string;
}

/** A tagged and a scanned run: `decision_output` in reports/decision.py. */
interface DecisionData extends Frame {
  kind: "decision";
  scan_share: number;
  scan_share_given: boolean;
  blends: Blend[];
  splits: Split[];
}

/** The board at one share of scans. */
interface Blend {
  scan_share: number;
  arms: Arm[];
}

interface Split {
  split: string;
  run_id: string;
  arms: Arm[];
}

/** Several runs: `trend` in compare/trend.py. */
interface TrendData extends Frame {
  kind: "trend";
  runs: Run[];
  /** The label of each series. */
  series: string[];
  arms: TrendArm[];
}

interface Run {
  run_id: string;
  created_at: string;
  split: string;
  status: string;
  lane?: string;
  series: number;
}

interface TrendArm {
  arm: string;
  reference: boolean;
  points: TrendPoint[];
}

interface TrendPoint extends Figures {
  /** An index into the page's `runs`. */
  run: number;
  settings_changed: boolean;
  /** From the arm's first run in the series. */
  change: Change | null;
}

interface Change {
  difference: number | null;
  ci95: Interval | null;
  verdict: "better" | "worse" | "equivalent" | "inconclusive" | "too_incomplete" | "unsupported" | "provisional";
}

/** The part `case-KEY`: explorer/evidence.py, from the classes in parsefleet_suites/evidence.py. */
interface Evidence {
  /** Each is a label and its text. */
  facts: [string, string][];
  arms: ArmEvidence[];
  spots: Spot[];
  /** The name of the part that has its StoredPage, if it shows a whole page. */
  page?: string;
}

interface ArmEvidence {
  arm: string;
  excerpts: Excerpt[];
  outcomes: Outcome[];
  faults: Fault[];
}

/** It has either `spans` or `pieces`. */
interface Excerpt {
  label: string;
  /** Each is a text, and whether it is struck. */
  spans?: [string, boolean][];
  /** Each is a text with its markup, and whether it is highlighted. */
  pieces?: [string, boolean][];
  note: string | null;
}

interface Outcome {
  answer: string;
  verdict: string;
  reason: string;
  passed: boolean | null;
  count: number;
}

interface Fault {
  path: string;
  kind: string;
  expected: string;
  actual: string;
  points: number;
}

interface Spot {
  label: string;
  /** A data URL. */
  picture: string | null;
  note: string | null;
}

/** The part `page-KEY`: explorer/pictures.py. A note says why there is no picture. */
type StoredPage = SourcePage | { note: string };

interface SourcePage {
  /** A data URL. */
  picture: string;
  /** Its width over its height. */
  aspect: number;
  /** How many steps a side of the page has. */
  grid: number;
  has_text: boolean;
  /** Each is an arm and its boxes. Null is a box that is empty or off the page. */
  boxes: [string, (GridBox | null)[]][];
  /** `matching` has, for each arm, the indexes of its boxes that hold what the case looks for. */
  cases: { id: string; marks: Mark[]; matching: [string, number[]][] }[];
}

/** Left, top, right and bottom, in steps of a page's grid. */
type GridBox = [number, number, number, number];

/** Where on a page a case looks. */
interface Mark {
  label: string;
  /** Whether the case gave a box, and not a text to look for. */
  given: boolean;
  /** For each place where it was found, a box for each line. */
  places: GridBox[][];
}
