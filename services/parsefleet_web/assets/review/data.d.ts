// What pages/review.py sends and takes.

/** One question. Cells have `first`, `second` and `direction`, and the other kinds have `text`. */
interface Item {
  id: string;
  document: string;
  page: number;
  kind: "text" | "cells" | "heading" | "struck";
  question: string;
  text: string;
  first: string;
  second: string;
  direction: "" | "right" | "below";
}

type Verdict = "yes" | "no" | "unsure";

/** What a reviewer may add to an answer, for the export. Words that were not corrected are empty. */
interface Remarks {
  note: string;
  text: string;
  first: string;
  second: string;
  leave_out: boolean;
}

/** An answer to store. Without a verdict, it takes the answer back. */
interface Write extends Partial<Remarks> {
  id: string;
  verdict: Verdict | null;
}

/** How close the review is to its end. It names no parser. */
interface Status {
  next_step: "answer" | "more_pages" | "stop";
  progress: number;
  answers: number;
  headline: string;
  detail: string;
  command: string;
}

/** A picture as the app sends it. */
interface Drawn {
  url: string;
  note: string;
  /** Around the marks: left, top, right and bottom, as shares of the picture's size. Empty if nothing is marked. */
  spot: number[];
}

/** A picture that is ready to be shown. If it cannot be drawn it has no image, and its note says why. */
interface Picture {
  image: HTMLImageElement | null;
  note: string;
  spot?: number[];
}

/** An item that this tab has shown, with what the reviewer has said of it. */
interface Turn {
  item: Item;
  remarks?: Remarks;
  verdict?: Verdict;
}
