// The answer on top of a page. Each type names the code that writes it; change the two together.

interface Frame {
  /** What an arm is called, such as "parser". */
  noun: string;
  assumptions: ReportAssumptions;
}

/** Those that the report was made with: `assumptions_view` in explorer/answer_view.py. */
interface ReportAssumptions {
  monthly_pages: number;
  monthly_pages_given: boolean;
  core_hour_usd: number;
  max_core_hour_usd: number;
}

/** Those that the reader has chosen, or else the report's. */
interface Assumptions {
  pages: number;
  coreHourUsd: number;
  /** Whether someone gave the volume, and the share of scans, so that it is not merely assumed. */
  given: { pages: boolean; scans: boolean };
}

/** The cost of 1,000 pages, in two parts: `cost_columns` in board/cost_and_time.py. Null is unknown. */
interface Figures {
  base_usd_per_1k_pages: number | null;
  core_hours_per_1k_pages: number | null;
  monthly_usd: number | null;
  /** Why the cost is unknown, or what it leaves out. */
  cost_gap: string | null;
}

interface Arm {
  /** Set in the browser, since it can change with the price of a core-hour. */
  recommended?: boolean;
}

interface ExplorerData {
  answer: Answer;
  input_formats: FormatComparison[];
}

interface Blend {
  answer: Answer;
}

/** `answer_view` in explorer/answer_view.py. */
interface Answer {
  /** What the score is. */
  meaning: string;
  /** From the lowest price of a core-hour up. */
  by_price: PricedAnswer[];
  unsupported: string[];
  /** Each is a heading and its text. */
  method: [string, string][];
}

/** The answer from one price of a core-hour up to the next one's: `Answer.by_price` in board/answer.py. */
interface PricedAnswer {
  from_usd: number;
  statements: Statement[];
  use: string[];
}

/** A paragraph with blanks: board/statements.py. */
interface Statement {
  topic:
    | "choice"
    | "next"
    | "command"
    | "tested"
    | "order"
    | "cost"
    | "fields"
    | "runner_up"
    | "certainty"
    | "weak"
    | "answers"
    | "caveat";
  parts: StatementPart[];
}

/** The cost of 1,000 pages, which is written as what it comes to in a month. */
type CostBlank = { base_usd: number; core_hours: number };

type StatementPart =
  | string
  | CostBlank
  | { between: [CostBlank, CostBlank] }
  | { setting: "pages" | "core_hour" }
  | { unless_given: "pages" | "scans"; text: string };

/** A parser on Word files against their PDFs: `with_formats_compared` in compare/input_formats.py. */
interface FormatComparison {
  arm: string;
  word_run_id: string;
  word_score: number | null;
  pdf_run_id: string;
  pdf_score: number | null;
  difference: number | null;
  ci95: Interval | null;
  verdict: Exclude<Change["verdict"], "provisional">;
}

/** What a box made of an entry: its value, or what is wrong with it. */
type Reading = { value: number; problem?: undefined } | { value?: undefined; problem: string };
