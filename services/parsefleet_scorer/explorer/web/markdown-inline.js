// Reads the markup within a paragraph. It knows the strikes that scoring does, in parsefleet/text/markup.py, and is as
// lenient: `30~~.5 ~~days` and `**name **` mean what their writer meant.

import { decodedEntities, HTML_TAG, isBlockTag, isKnownTag } from "./markdown-html.js";

const LATEX_STRIKE = String.raw`\\(?:sout|st|xout|cancel)\{`;
// A formula or a piece of code ends with its cell, and a pair of dollar signs hides no strike.
const IN_FORMULA = String.raw`(?!~~|${LATEX_STRIKE}|<\/?[a-z]+>)`;
const LINK_TEXT = String.raw`(?:[^[\]]|\[[^[\]]*\](?:\([^()]*\))?){0,1000}`;
const LINK_TARGET = String.raw`[^()\n]*(?:\([^()\n]*\)[^()\n]*)?\)`;
const STROKES = /[\u0335\u0336]+/g;

// Every repetition is bounded, or stops at the sign that opened it, so that the time grows only with the text.
const INLINE_TOKEN = new RegExp(
  [
    String.raw`\$${LATEX_STRIKE}(?:\\text\{)?(?<struckFormula>[^{}]*)\}\}?\$`,
    String.raw`${LATEX_STRIKE}(?:\\text\{(?<struckText>[^{}]*)\}|(?<struckLatex>[^{}]*))\}`,
    String.raw`(?<formula>\$\$(?:${IN_FORMULA}[^$])+\$\$|\$(?=[^\s$][^$]*?[\\^_])(?:${IN_FORMULA}[^$])+(?<![\s\\])\$(?!\d)`,
    String.raw`\\[([](?=[^\n]{0,200}?(?:\\[a-z]|\^))(?:${IN_FORMULA}(?!\\[()[\]])[^]){1,2000}\\[)\]])`,
    String.raw`\\(?<escaped>[!-/:-@[-\x60{-~\u0335\u0336])`,
    String.raw`(?<lineBreak>\\\n|(?<! ) {2,}\n)`,
    String.raw`(?<!\x60)(?<ticks>\x60{1,3})(?<code>[^\x60](?:(?!<\/t[dh]>)[^]){0,1000}?)(?<!\x60)\k<ticks>(?!\x60)`,
    String.raw`\{--(?<removed>(?:(?!--\}|\{--)[^])*)--\}`,
    String.raw`\{\+\+(?<added>(?:(?!\+\+\}|\{\+\+)[^])*)\+\+\}`,
    String.raw`\{~~(?<replaced>[^~]*)~>(?<replacement>[^~]*)~~\}`,
    "(?<comment><!-{2}(?:(?!<!-{2}|-{2}>)[^])*-{2}>)",
    String.raw`!\[(?<alt>${LINK_TEXT})\]\(${LINK_TARGET}`,
    // The target must look like an address, so that `clause [3](a)` keeps its `(a)`.
    String.raw`\[(?<link>${LINK_TEXT})\]\((?=[^\s()]*[:/#.])${LINK_TARGET}`,
    String.raw`<(?<address>(?:https?|mailto):[^\s<>]*|[\w.+-]+@[\w.-]+)>`,
    HTML_TAG.source,
    String.raw`(?<entity>&#?\w{1,32};)`,
    String.raw`(?<stroked>(?:[^\\\u0335\u0336][\u0335\u0336]+)+)`,
    String.raw`(?<signs>~~|\*+|_+)`,
  ].join("|"),
  "gu",
);
const MAY_HOLD_MARKUP = /[$\\`{<[&~*_]|\u0335|\u0336| \n/;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const MOST_INLINE_DEPTH = 4;

/**
 * Adds a paragraph's or a cell's text to the tree.
 * @type {(source: string, tree: import("./markdown-tree.js").TreeBuilder,
 *   tags: import("./markdown-html.js").HtmlReader) => void}
 */
export function readInline(source, tree, tags) {
  const depths = { bold: 0, italic: 0, struck: 0 };
  for (const token of inlineTokens(source, [], 0)) {
    if (token.tag) {
      if (token.closing) tags.end(token.tag);
      else tags.start(token.tag, token.text);
    } else if (token.lineBreak) {
      tree.lineBreak();
    } else {
      for (const style of token.closes ?? []) depths[style] -= 1;
      const paired = /** @type {PairedStyle[]} */ (Object.keys(depths)).filter((style) => depths[style] > 0);
      tree.text(token.text, [...new Set([...tags.styles, ...paired, ...(token.styles ?? [])])]);
      for (const style of token.opens ?? []) depths[style] += 1;
    }
  }
}

/** @type {(source: string, styles: RunStyle[], depth: number) => InlineToken[]} */
function inlineTokens(source, styles, depth) {
  if (depth > MOST_INLINE_DEPTH || !MAY_HOLD_MARKUP.test(source)) return [{ text: source, styles }];
  /** @type {InlineToken[]} */
  const tokens = [];
  let signs = new SignPairs();
  let done = 0;
  for (const match of source.matchAll(INLINE_TOKEN)) {
    const found = match.groups ?? {};
    if (match.index > done) tokens.push({ text: source.slice(done, match.index), styles });
    done = match.index + match[0].length;
    if (found.signs) {
      tokens.push(signs.add({ text: found.signs, styles }, source[match.index - 1] ?? " ", source[done] ?? " "));
    } else {
      for (const token of tokensOfMatch(match[0], found, styles, depth)) tokens.push(token);
      if (found.tag && isBlockTag(found.tag)) signs = signs.inNextBlock();
    }
  }
  tokens.push({ text: source.slice(done), styles });
  return tokens;
}

/** @type {(written: string, found: Record<string, string | undefined>, styles: RunStyle[], depth: number) => InlineToken[]} */
function tokensOfMatch(written, found, styles, depth) {
  /** @type {(text: string, ...more: RunStyle[]) => InlineToken[]} */
  const plain = (text, ...more) => [{ text, styles: [...styles, ...more] }];
  /** @type {(text: string | undefined, ...more: RunStyle[]) => InlineToken[]} */
  const nested = (text, ...more) => (text ? inlineTokens(text, [...styles, ...more], depth + 1) : []);
  if (found.tag) {
    if (!isKnownTag(found.tag)) return [...plain("<"), ...nested(written.slice(1))];
    return [{ tag: found.tag.toLowerCase(), closing: Boolean(found.closing), text: found.attributes ?? "" }];
  }
  if (found.lineBreak) return [{ text: "", lineBreak: true }];
  if (found.escaped) return plain(found.escaped);
  if (found.entity) return plain(decodedEntities(written));
  if (found.formula) return plain(written);
  if (found.comment) return plain(" ");
  if (found.code) return plain(found.code, "code");
  if (found.address) return plain(found.address, "linked");
  if (found.stroked) return plain(written.replace(STROKES, ""), "struck");
  if (found.alt !== undefined) return plain(decodedEntities(found.alt), "image");
  if (found.link !== undefined) return nested(found.link, "linked");
  const struck = found.struckFormula ?? found.struckText ?? found.struckLatex ?? found.removed ?? found.replaced;
  return [...nested(struck, "struck"), ...nested(found.added ?? found.replacement, "underlined")];
}

/** Pairs the signs of emphasis and strikes as they come. A sign that finds no partner stays text. */
class SignPairs {
  /** @type {Record<string, InlineToken[]>} By sign, the runs that could still open something. */
  #waiting = { "*": [], _: [], "~": [] };

  /** Emphasis ends with its cell. A strike does not, in scoring either. */
  inNextBlock() {
    const next = new SignPairs();
    next.#waiting["~"] = this.#waiting["~"];
    return next;
  }

  /**
   * @param {InlineToken} run
   * @param {string} before The character before it.
   * @param {string} after
   */
  add(run, before, after) {
    const sign = run.text[0];
    const waiting = this.#waiting[sign];
    const { mayOpen, mayClose } = signRoles(run.text, before, after);
    while (mayClose && run.text && waiting.length) {
      const opening = waiting[waiting.length - 1];
      const used = Math.min(opening.text.length, run.text.length, 2);
      const emphasis = used === 2 ? "bold" : "italic";
      const style = sign === "~" ? "struck" : emphasis;
      [opening.text, run.text] = [opening.text.slice(used), run.text.slice(used)];
      opening.opens = [...(opening.opens ?? []), style];
      run.closes = [...(run.closes ?? []), style];
      if (!opening.text) waiting.pop();
    }
    if (mayOpen && run.text) waiting.push(run);
    return run;
  }
}

/**
 * Whether a run of signs can open or close emphasis. Those in `3*4`, `a_b` and a blank to fill in can do neither.
 * @type {(run: string, before: string, after: string) => {mayOpen: boolean, mayClose: boolean}}
 */
function signRoles(run, before, after) {
  if (run === "~~") return { mayOpen: true, mayClose: true };
  const isContent = run.length > 4 || (run === "*" && /\d\d/.test(before + after));
  const [wordBefore, wordAfter] = [WORD_CHARACTER.test(before), WORD_CHARACTER.test(after)];
  const closesAfterSpace = run === "**" && !wordAfter;
  return {
    mayOpen: !isContent && /\S/.test(after) && !(wordBefore && (run[0] === "_" || (run === "*" && !wordAfter))),
    mayClose: !isContent && (/\S/.test(before) || closesAfterSpace) && !(run[0] === "_" && wordAfter),
  };
}
