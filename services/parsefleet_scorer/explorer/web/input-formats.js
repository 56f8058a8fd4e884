// Each parser's score on the Word files against its score on their PDFs.

import { hint, html, isolated, section } from "./dom.js";
import { marginInPoints, rate, signedPoints, UNKNOWN } from "./format.js";
import { Table } from "./table.js";

/** @type {(data: ExplorerData) => HTMLElement | null} */
export function inputFormatsSection(data) {
  const rows = data.input_formats;
  if (!rows.length) return null;
  /** @type {Record<FormatComparison["verdict"], string>} */
  const verdicts = {
    better: "Better on Word files",
    worse: "Better on PDFs",
    equivalent: `Within ${marginInPoints(data)}`,
    inconclusive: "Cannot tell",
    too_incomplete: "Too incomplete to judge",
    unsupported: "Unsupported",
  };
  /** @type {(key: "word_score" | "pdf_score", title: string) => Column<FormatComparison>} */
  const scoreOn = (key, title) => ({ key, title, classes: "figure", cell: (row) => rate(row[key]) });
  /** @type {Column<FormatComparison>[]} */
  const columns = [
    { key: "arm", title: "Parser", classes: "arm", names: true, cell: (row) => html("bdi.name", {}, row.arm) },
    scoreOn("word_score", "Word"),
    scoreOn("pdf_score", "PDF"),
    {
      key: "difference",
      title: "Difference, in points",
      classes: "figure",
      cell: (row) => (row.difference === null ? UNKNOWN : signedPoints(row.difference)),
    },
    {
      key: "interval",
      title: "95% interval",
      classes: "figure interval",
      cell: (row) => row.ci95?.map(signedPoints).join(" to ") ?? UNKNOWN,
    },
    { key: "verdict", title: "Verdict", cell: (row) => verdicts[row.verdict] },
  ];
  const runs = ["the run ", isolated(rows[0].word_run_id), " against the run ", isolated(rows[0].pdf_run_id)];
  return section(
    "formats",
    "Word against PDF",
    hint(`${data.headline} of each parser that reads both: `, runs, ", whatever the filters."),
    new Table({ label: "Word against PDF", classes: "further" }).show(columns, rows).node,
  );
}
