// The types of the view of whole outputs: first Python's data, from explorer/documents.py, and then the scripts' own.

interface ExplorerData {
  /** Null in a private report, and where cases have no documents. */
  outputs: DocumentList | null;
}

interface DocumentList {
  /** Those on which the parsers differ most come first. */
  documents: ListedDocument[];
  /** For each case, indexes into `documents`. */
  of_case: number[][];
  /** What the file leaves out. */
  notice: string | null;
}

interface ListedDocument {
  id: string;
  /** That of its case, if it is one, and else its id. */
  title: string;
  /** In the names of its parts. */
  key: string;
}

/** The part `document-KEY`. */
interface DocumentPart {
  sides: OutputSide[];
  /** How many can be drawn. */
  pages: number;
  /** Why none can, or how they were made. */
  note: string;
}

/** `Side` in explorer/sides.py. */
interface OutputSide {
  name: string;
  label: string;
  /** Whether it is the right output. */
  reference: boolean;
  /** The name of its OutputPart. Null if it has no text, and then `note` says why. */
  part: string | null;
  note: string;
}

/** The part `output-KEY-HASH`. If the text could not be read, it has only the note. */
interface OutputPart {
  text: string;
  format: "markdown" | "json";
  note: string;
}

/** The part `picture-KEY-N`: a data URL, or why there is none. */
type PicturePart = { picture: string } | { note: string };

/** The part `lines-KEY`. For each page, its lines: how far down each is, from 0 to 1, and its text. */
type LinesPart = [number, string][][];

/** A page, from 1, and how far down it, from 0 to 1. */
interface PagePlace {
  page: number;
  down: number;
}

/** The start and the end of some text, in UTF-16 code units. */
type TextRange = [number, number];

/** What an output shows. */
interface Shown {
  text: string;
  /** 1 for each code unit of `text` that is struck. */
  struck: Uint8Array;
  blocks: ShownBlock[];
}

interface ShownBlock {
  tag: string;
  /** Where in the text it starts. */
  start: number;
  children: (ShownBlock | ShownRun)[];
  spans?: { colspan: number; rowspan: number };
  /** Of a numbered list. */
  firstNumber?: number;
}

/** Some of the text, all in the same styles. */
interface ShownRun {
  start: number;
  end: number;
  styles: RunStyle[];
}

type PairedStyle = "bold" | "italic" | "struck";
type RunStyle = PairedStyle | "underlined" | "code" | "lowered" | "raised" | "linked" | "image" | "marker";

/** A piece of a paragraph: text, a line break, or a tag, whose `text` is then its attributes. */
interface InlineToken {
  text: string;
  styles?: RunStyle[];
  /** The styles that end before its text, and those that begin after it. */
  closes?: PairedStyle[];
  opens?: PairedStyle[];
  lineBreak?: boolean;
  tag?: string;
  closing?: boolean;
}

/** Items that two sequences share: where they start in each, and how many they are. */
interface CommonRun {
  a: number;
  b: number;
  length: number;
}

interface Difference {
  /** "strike" is the same text, struck on one side only. */
  kind: "text" | "strike";
  /** In the left text, and in the right. One may be empty. */
  ranges: TextRange[];
}

interface Comparison {
  differences: Difference[];
  /** Whether a limit was reached, so that some differences take in text that is the same. */
  coarse: boolean;
}
