// An extraction run's figures by field: explorer/fields.py.

interface ExplorerData {
  /** The weakest first. It is empty for other suites, and in a private report. */
  fields: FieldFigures[];
}

interface FieldFigures {
  /** Null if all documents share one. */
  schema: string | null;
  field: string;
  in_schema: boolean;
  /** The name of the part that has its LostValues, if it lost any. */
  part: string;
  /** For each of the page's `arms`. Null if neither its results nor their labels have a value here. */
  cells: (FieldCell | null)[];
}

type FieldCell = [right: number, wrong: number, missing: number, invented: number, pointsLost: number];

/** The part `field-KEY`: each parser that lost some, with a sample of them. */
type LostValues = [arm: string, lost: LostValue[]][];

/** `LostValue` in parsefleet_suites/suite.py. */
interface LostValue {
  document: string;
  path: string;
  kind: "wrong" | "missing" | "invented";
  expected: string | null;
  actual: string | null;
  failure: string | null;
  repeats: number;
}
