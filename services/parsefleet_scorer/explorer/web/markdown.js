// Reads a parser's Markdown as a tree of what it shows: GitHub's dialect, but lenient wherever that would lose text.

import { HtmlReader, startsHtmlBlock } from "./markdown-html.js";
import { readInline } from "./markdown-inline.js";
import { inPieces, TreeBuilder } from "./markdown-tree.js";

const FENCE_LINE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,}(?=[ \w]*$))(.*)/;
const HEADING_LINE = /^ {0,3}(#{1,6})(?:[ \t]|$)/;
const UNDERLINE = /^ {0,3}(?:(=+)|-+)[ \t]*$/;
const RULE_LINE = /^ {0,3}(?:-[ \t]*-[ \t]*-[- \t]*|\*[ \t]*\*[ \t]*\*[* \t]*|_[ \t]*_[ \t]*_[_ \t]*)$/;
const QUOTE_LINE = /^ {0,3}> ?/;
const ITEM_LINE = /^ {0,3}(?:[-+*]|(\d{1,9}[.)]))(?: {1,4}(?! )|[ \t]|$)/;
const TASK_BOX = /^\[([ xX])\] /;
const CODE_INDENT = 4;
const MOST_MARKDOWN_DEPTH = 10;
const PLAIN_BLOCK_CHARACTERS = 4_000;

/** @type {(markdown: string) => Shown} */
export function readMarkdown(markdown) {
  const tree = new TreeBuilder();
  const lines = markdown.split(/\r\n?|\n/).map((line) => line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length)));
  new BlockReader(lines, tree, new HtmlReader(tree), 0).read();
  return tree.finish();
}

/**
 * Shows a text as it was written. Only Windows' line ends are made the same as others.
 * @type {(written: string) => Shown}
 */
export function readPlain(written) {
  const text = written.replaceAll("\r\n", "\n");
  let end = 0;
  const blocks = inPieces(text, PLAIN_BLOCK_CHARACTERS).map((piece) => {
    const start = end;
    end += piece.length;
    return { tag: "pre", start, children: [{ start, end, styles: [] }] };
  });
  return { text, struck: new Uint8Array(text.length), blocks };
}

/** Reads the lines of an output, or those of one quotation or item within it. */
class BlockReader {
  #lines;
  #tree;
  #tags;
  #depth;
  #at = 0;

  /**
   * @param {string[]} lines
   * @param {TreeBuilder} tree
   * @param {HtmlReader} tags
   * @param {number} depth
   */
  constructor(lines, tree, tags, depth) {
    this.#lines = lines;
    this.#tree = tree;
    this.#tags = tags;
    this.#depth = depth;
  }

  read() {
    const mayNest = this.#depth < MOST_MARKDOWN_DEPTH;
    while (this.#at < this.#lines.length) {
      const line = this.#lines[this.#at];
      if (isBlankLine(line)) this.#at += 1;
      else if (startsHtmlBlock(line)) this.#html();
      else if (indentOf(line) >= CODE_INDENT) this.#indented();
      else if (mayNest && FENCE_LINE.test(line)) this.#fenced();
      else if (HEADING_LINE.test(line)) this.#heading();
      else if (RULE_LINE.test(line)) this.#rule();
      else if (mayNest && QUOTE_LINE.test(line)) this.#quotation();
      else if (mayNest && ITEM_LINE.test(line)) this.#list();
      else if (this.#startsTable(this.#at)) this.#table();
      else this.#paragraph();
    }
  }

  /**
   * Takes the next line, and those after it for as long as they belong.
   * @param {(line: string, at: number) => boolean} belongs
   */
  #take(belongs = () => false) {
    const first = this.#at;
    do this.#at += 1;
    while (this.#at < this.#lines.length && belongs(this.#lines[this.#at], this.#at));
    return this.#lines.slice(first, this.#at);
  }

  /**
   * @param {string} tag
   * @param {() => void} addContent
   */
  #block(tag, addContent) {
    // An HTML table that was left open, outside any cell, ends here.
    if (["table", "tr"].includes(this.#tree.current.tag) && tag !== "tr") this.#tree.close("table");
    const opened = this.#tree.open(tag);
    addContent();
    if (opened) this.#tree.close(tag);
  }

  /** @param {string} source */
  #inline(source) {
    readInline(source, this.#tree, this.#tags);
  }

  /** @param {string[]} lines */
  #nested(lines) {
    new BlockReader(lines, this.#tree, this.#tags, this.#depth + 1).read();
  }

  #html() {
    // Parsers put no blank line after a table, or after a page's header.
    /** @type {(line: string, at: number) => boolean} */
    const belongs = (line, at) => !isBlankLine(line) && !(/>\s*$/.test(this.#lines[at - 1]) && this.#interrupts(at));
    this.#inline(this.#take(belongs).join("\n"));
    this.#tree.endText();
  }

  /** Parsers indent text to keep a page's layout, and not to say that it is code. So it may hold strikes. */
  #indented() {
    const lines = this.#take((line) => isBlankLine(line) || (indentOf(line) >= CODE_INDENT && !startsHtmlBlock(line)));
    const text = lines.map((line) => line.slice(CODE_INDENT).trimEnd()).join("\n");
    const hasMarkup = /~~|\*\*|<\/|\{--|\\[a-z]+\{|\u0335|\u0336/.test(text);
    const shown = text.trimEnd();
    this.#block("pre", () => (hasMarkup ? this.#inline(shown) : this.#tree.text(shown, this.#tags.styles)));
  }

  #fenced() {
    const [, fence, language] = FENCE_LINE.exec(this.#lines[this.#at]) ?? [];
    /** @param {string} line */
    const closes = (line) => line.trim().startsWith(fence) && /^(?:`+|~+)$/.test(line.trim());
    const lines = this.#take((line) => !closes(line)).slice(1);
    this.#at += 1;
    // Models often put their whole answer in a fence.
    if (["markdown", "md", "html"].includes(language.trim())) this.#nested(lines);
    else this.#block("pre", () => this.#tree.text(lines.join("\n"), this.#tags.styles));
  }

  #heading() {
    const [line] = this.#take();
    const [opening, hashes] = HEADING_LINE.exec(line) ?? [""];
    const text = line.slice(opening.length).trim();
    this.#block(`h${hashes.length}`, () => this.#inline(text.replace(/ #+$/, "")));
  }

  #rule() {
    this.#take();
    this.#block("hr", () => {});
  }

  #quotation() {
    const lines = this.#take((line, at) => QUOTE_LINE.test(line) || this.#continuesText(at));
    this.#block("blockquote", () => this.#nested(lines.map((line) => line.replace(QUOTE_LINE, ""))));
  }

  #list() {
    /** @param {string} line */
    const tagOf = (line = "") => {
      const item = RULE_LINE.test(line) ? null : ITEM_LINE.exec(line);
      return item && (item[1] ? "ol" : "ul");
    };
    const tag = tagOf(this.#lines[this.#at]) ?? "ul";
    this.#block(tag, () => {
      while (tagOf(this.#lines[this.#at]) === tag) this.#item();
    });
  }

  #item() {
    const [opening, number] = ITEM_LINE.exec(this.#lines[this.#at]) ?? [""];
    const indent = Math.max(opening.length, opening.trimEnd().length + 1);
    const [first, ...rest] = this.#take(
      (line, at) => isBlankLine(line) || indentOf(line) >= indent || (this.#continuesText(at) && !ITEM_LINE.test(line)),
    );
    const text = first.slice(opening.length);
    const box = TASK_BOX.exec(text);
    const tick = box?.[1] === " " ? "☐" : "☑";
    const opened = this.#tree.openItem([number, box && tick].filter(Boolean).join(" ") || "•");
    const inner = rest.map((line) => line.slice(Math.min(indent, indentOf(line))));
    this.#nested([text.slice(box?.[0].length), ...inner]);
    if (opened) this.#tree.close("li");
  }

  /** @param {number} at */
  #startsTable(at) {
    const rule = this.#lines[at + 1] ?? "";
    if (!this.#lines[at].includes("|") || !rule.includes("|")) return false;
    return pipeCells(rule).every((cell) => /^:?-+:?$/.test(cell));
  }

  /** Unlike on GitHub, a row keeps the cells that the header lacks, and a line with no pipe is no row. */
  #table() {
    const [head, , ...rows] = this.#take((line) => line.includes("|") && !HEADING_LINE.test(line)).map(pipeCells);
    this.#block("table", () => {
      for (const row of [head, ...rows]) {
        this.#tree.open("tr");
        for (const cell of row) {
          this.#tree.open(row === head ? "th" : "td");
          this.#inline(cell);
        }
      }
    });
  }

  #paragraph() {
    const text = this.#take((line, at) => !UNDERLINE.test(line) && this.#continuesText(at)).join("\n");
    const underline = UNDERLINE.exec(this.#lines[this.#at] ?? "");
    if (underline) this.#at += 1;
    const heading = underline?.[1] ? "h1" : "h2";
    this.#block(underline ? heading : "p", () => this.#inline(text.trim()));
  }

  /** @param {number} at */
  #continuesText(at) {
    const line = this.#lines[at];
    return !isBlankLine(line) && !isBlankLine(this.#lines[at - 1]) && !startsHtmlBlock(line) && !this.#interrupts(at);
  }

  /**
   * Whether this line starts a block even with no blank line before it. A number does only if it is 1.
   * @param {number} at
   */
  #interrupts(at) {
    const line = this.#lines[at];
    const starts = [FENCE_LINE, HEADING_LINE, RULE_LINE, QUOTE_LINE, /^ {0,3}(?:[-+*]|1[.)])[ \t]+\S/];
    return starts.some((start) => start.test(line)) || this.#startsTable(at);
  }
}

/** @type {(line: string) => boolean} */
function isBlankLine(line) {
  return /^[ \t]*$/.test(line);
}

/** @type {(line: string) => number} */
function indentOf(line) {
  return line.search(/[^ ]|$/);
}

/** @type {(line: string) => string[]} */
function pipeCells(line) {
  const inner = line.trim().replace(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
}
