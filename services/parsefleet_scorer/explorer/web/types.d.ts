// The types that the scripts share among themselves. Those of Python's data are in data.d.ts.

/** What may go inside an element. Null, undefined and false are left out. */
type Child = Node | string | number | null | undefined | false | Child[];

/** An element's attributes. A function is a listener for the event of that name. Null and false are left out. */
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>;

/** The element that a name such as "td.figure" makes. */
type HtmlElementOf<Name extends string> = Name extends `${infer Tag}.${string}`
  ? HtmlElementOf<Tag>
  : HTMLElementTagNameMap[Name & keyof HTMLElementTagNameMap];

/** What a kind of page puts under the header. */
interface PageBody {
  body: Child;
  /** The sections that the header links to. */
  contents?: HTMLElement[];
  /** Where the keyboard can skip to, before the page's content: each a label and an id. */
  skips?: [string, string][];
  /** Called once the page is in the document. */
  shown?: () => void;
}

interface Column<Row> {
  key: string;
  title: Child;
  cell: (row: Row) => Child;
  /** What to sort by. Null comes last in either direction. */
  value?: (row: Row) => number | string | null;
  /** Values are compared only within a group. */
  group?: (row: Row) => string | undefined;
  /** Whether the first click puts the largest first. */
  descending?: boolean;
  /** Whether its cells are the rows' headers. */
  names?: boolean;
  classes?: string;
  /** Goes under the title. */
  aside?: Child;
  /** Shown beside each cell where a narrow screen has no room for a row of headers. */
  label?: string;
}

/** A row of the heat map: an index into the page's `tags`, and one of that tag's values. */
interface HeatScope {
  tag: number;
  value: string;
}

interface ScoredCase {
  cluster: number;
  score: number;
  weight: number;
  items: number;
}

/** Something, such as an arm, that is known to have a score. */
type Scored<T> = T & { score: number };

interface Axis {
  /** The position of a value, in pixels. */
  at: (value: number) => number;
  ticks: number[];
  logarithmic?: boolean;
}

/** A rectangle in a chart, in pixels. */
interface Rect {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** What a scatter chart plots the score against: price or time. */
interface Expense {
  title: string;
  of: (arm: Arm) => number | null;
  text: (value: number) => string;
  tick: (value: number) => string;
  /** Says why an arm has no such figure. */
  whyMissing: (arm: Arm) => string;
}

/** A place for a label beside its point. */
interface LabelPlace {
  box: Rect;
  /** -1 is left of the point, 1 is right, and 0 is above or below. */
  side: number;
  x: number;
  y: number;
  /** The line from the point to the label. */
  leader: Segment | null;
  cost: number;
}

type Segment = { x1: number; y1: number; x2: number; y2: number };

type Shape = "circle" | "diamond" | "triangle";

/** A mark that is drawn about (10, 8), and what it means. */
type LegendEntry = [Child, string];
