// Reads the HTML within Markdown. No browser parses it: a known tag becomes a block or a style, and any other is text.

/** The only elements that an output can make. Of their attributes, only a cell's spans are kept, as numbers. */
const SHOWN_BLOCKS = [
  ...["p", "pre", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "hr"],
  ...["ul", "ol", "li", "table", "caption", "tr", "td", "th"],
];
/** @type {Record<string, RunStyle | undefined>} */
const TAG_STYLES = {
  ...{ b: "bold", strong: "bold", i: "italic", em: "italic", u: "underlined", ins: "underlined" },
  ...{ del: "struck", s: "struck", strike: "struck", code: "code", sub: "lowered", sup: "raised", a: "linked" },
};
// Vendors' own tags count only in lower case, so that <Signature> on a form stays text. See parsefleet/text/markup.py.
const VENDOR_BLOCK_TAGS = ["barcode", "footer", "header", "page_number", "signature", "watermark"];
const VENDOR_TAGS = [...VENDOR_BLOCK_TAGS, "change", "comment"];
const PARTING_TAGS = [
  ...["article", "body", "center", "col", "colgroup", "dd", "div", "dl", "dt", "figcaption", "figure", "html"],
  ...["section", "tbody", "tfoot", "thead", ...VENDOR_BLOCK_TAGS],
];
const BLOCK_TAGS = [...SHOWN_BLOCKS, ...PARTING_TAGS];
const KNOWN_TAGS = new Set([
  ...[...BLOCK_TAGS, ...VENDOR_TAGS, ...Object.keys(TAG_STYLES)],
  ...["br", "font", "img", "mark", "small", "span"],
]);
const EMPTY_TAGS = ["br", "col", "hr", "img"];

// Attributes need a value, so that `a<b and c>d` holds no tag.
export const HTML_TAG = /<(?<closing>\/)?(?<tag>[a-zA-Z]\w*)(?<attributes>\s(?=[^<>]*=)(?:"[^"]*"|[^<>"])*|\s*\/?)>/;
const STARTS_WITH_TAG = new RegExp(`^\\s*${HTML_TAG.source}`);
const STRIKING_ATTRIBUTE =
  /line-through|\b(?:class|type)\s*=\s*["']?(?:[\w -]{0,200}\s)?(?:del(?:eted|etion)?|strike(?:through)?)(?![\w-])/i;
const TAGS_SEARCHED = 100;

/** @type {(name: string) => boolean} */
export function isKnownTag(name) {
  const lower = name.toLowerCase();
  return KNOWN_TAGS.has(lower) && (name === lower || !VENDOR_TAGS.includes(lower));
}

/** @type {(name: string) => boolean} */
export function isBlockTag(name) {
  return isKnownTag(name) && BLOCK_TAGS.includes(name.toLowerCase());
}

/** @type {(line: string) => boolean} */
export function startsHtmlBlock(line) {
  const tag = STARTS_WITH_TAG.exec(line)?.groups?.tag;
  return tag !== undefined && isBlockTag(tag);
}

/** Follows an output's tags. Their styles reach across paragraphs, as they do in scoring. */
export class HtmlReader {
  #tree;
  /** @type {{name: string, styles: RunStyle[]}[]} Each open tag, with all the styles that hold within it. */
  #open = [];
  #inHead = false;

  /** @param {import("./markdown-tree.js").TreeBuilder} tree */
  constructor(tree) {
    this.#tree = tree;
  }

  get styles() {
    return this.#open.at(-1)?.styles ?? [];
  }

  /**
   * @param {string} name A known tag, in lower case.
   * @param {string} attributes
   */
  start(name, attributes) {
    this.#startBlock(name, attributes);
    if (EMPTY_TAGS.includes(name) || attributes.endsWith("/")) return;
    const added = [TAG_STYLES[name] ?? [], STRIKING_ATTRIBUTE.test(attributes) ? "struck" : []].flat();
    this.#open.push({ name, styles: /** @type {RunStyle[]} */ ([...new Set([...this.styles, ...added])]) });
  }

  /** @param {string} name */
  end(name) {
    if (name === "br") this.#tree.lineBreak();
    else if (name === "td" || name === "th") this.#tree.close("td", "th");
    else if (SHOWN_BLOCKS.includes(name)) this.#tree.close(name);
    else if (PARTING_TAGS.includes(name)) this.#tree.endText();
    if (name === "thead" || name === "table") this.#inHead = false;
    // As in a browser, closing an element closes what was left open inside it.
    const innermost = this.#open.slice(-TAGS_SEARCHED);
    const depth = innermost.findLastIndex((tag) => tag.name === name);
    if (depth >= 0) this.#open.length -= innermost.length - depth;
  }

  /**
   * @param {string} name
   * @param {string} attributes
   */
  #startBlock(name, attributes) {
    const tree = this.#tree;
    /** @param {string} attribute */
    const count = (attribute) => Math.max(Number.parseInt(attributeValue(attributes, attribute), 10) || 1, 1);
    if (name === "thead" || name === "tbody") this.#inHead = name === "thead";
    if (name === "br") tree.lineBreak();
    else if (name === "img") tree.text(decodedEntities(attributeValue(attributes, "alt")), [...this.styles, "image"]);
    else if (name === "li") tree.openItem();
    else if (name === "td" || name === "th")
      tree.openCell(this.#inHead ? "th" : name, count("colspan"), count("rowspan"));
    else if (PARTING_TAGS.includes(name)) tree.endText();
    else if (SHOWN_BLOCKS.includes(name)) {
      const block = tree.open(name);
      if (block && name === "ol") block.firstNumber = count("start");
      if (name === "hr") tree.close(name);
    }
  }
}

/**
 * An attribute's value, or "". Its quotes may be escaped, as in HTML that came through JSON.
 * @type {(attributes: string, name: string) => string}
 */
function attributeValue(attributes, name) {
  if (!attributes) return "";
  const found = new RegExp(`\\s${name}\\s*=\\s*\\\\?(?:"([^"]*)"|'([^']*)'|(\\S+))`, "i").exec(attributes);
  return found?.slice(1).find(Boolean) ?? "";
}

/** @type {HTMLTextAreaElement | undefined} In a document of its own, which runs and loads nothing. */
let entityDecoder;
/** @type {Map<string, string>} */
const entitiesMet = new Map();

/**
 * Replaces entities such as `&amp;`. The browser has their table, and is given nothing but one entity at a time.
 * @type {(text: string) => string}
 */
export function decodedEntities(text) {
  return text.replace(/&#?\w{1,32};/g, (entity) => {
    const known = entitiesMet.get(entity);
    if (known !== undefined) return known;
    entityDecoder ??= document.implementation.createHTMLDocument().createElement("textarea");
    entityDecoder.innerHTML = entity;
    entitiesMet.set(entity, entityDecoder.value);
    return entityDecoder.value;
  });
}
