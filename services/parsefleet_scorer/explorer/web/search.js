// Finding things by the words that people would use for them.

/** Unicode does not take these apart into a letter and an accent. */
const STROKED_LETTERS = new Map(Object.entries({ Ø: "O", Ł: "L", Đ: "D", Æ: "AE", Œ: "OE", "’": "'" }));
const languageNames = new Intl.DisplayNames("en", { type: "language", fallback: "none" });

/**
 * A text as searches compare it: without case or accents.
 * @type {(text: string) => string}
 */
export function searchable(text) {
  const plain = text.normalize("NFKD").replace(/\p{Mn}/gu, "");
  // Upper case, since that makes "ß" into "SS", and both Greek sigmas into one.
  return plain.toUpperCase().replace(/[^ -~]/g, (letter) => STROKED_LETTERS.get(letter) ?? letter);
}

/**
 * A test of whether a text, which is searchable already, has every word of a query.
 * @type {(query: string) => (text: string) => boolean}
 */
export function matcher(query) {
  const words = searchable(query).split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}

/**
 * A tag's value as it is shown and searched. A language gets its name, as in "Hebrew (he)".
 * @type {(title: string, value: string) => string}
 */
export function tagLabel(title, value) {
  if (title !== "Language") return value;
  const names = value.split(/[\s,;/+&]+/).map(languageName);
  return names.every(Boolean) ? `${names.join(" and ")} (${value})` : value;
}

/** @type {(code: string) => string | undefined} */
function languageName(code) {
  try {
    return languageNames.of(code.replaceAll("_", "-"));
  } catch {
    return undefined; // It is not written as a language's code is.
  }
}
