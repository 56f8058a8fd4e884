// Reads a number of pages as people type it, just as parsefleet/text/volume.py does.

const MAX_PAGES = 1e12;
const MAX_VOLUME_CHARS = 40;
/** @type {Record<string, number>} */
const VOLUME_EXPONENTS = { k: 3, thousand: 3, m: 6, mn: 6, mio: 6, million: 6, b: 9, bn: 9, billion: 9 };
const VOLUME_ENTRY = new RegExp(
  `^([0-9.,'’_ ]*[0-9]) ?(?:(${Object.keys(VOLUME_EXPONENTS).join("|")})s?|e\\+?([0-9]{1,2}))?(?: ?pages?)?$`,
);
// In threes with one separator throughout, or as India groups them.
const GROUPED_DIGITS = /^(?:[1-9]\d{0,2}([.,'’_ ])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d{2})+,\d{3})$/;
const DECIMAL_DIGITS = /^\d*[.,]\d+$/;

/**
 * Reads an entry such as 400k, 1,5M, 2 million, 400.000 or 4e5, unless it could mean two things.
 * @type {(text: string) => Reading}
 */
export function readVolume(text) {
  const entry = text.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");
  const found = entry.length <= MAX_VOLUME_CHARS && VOLUME_ENTRY.exec(entry);
  if (!found) return { problem: "That is not a number of pages. Write it like 400,000, 400k or 1.5M." };
  const [, digits, unit, power] = found;
  const isScaled = Boolean(unit || power);
  const [isGrouped, isDecimal] = [GROUPED_DIGITS.test(digits), DECIMAL_DIGITS.test(digits)];
  // Pages are whole, so 400.000 has no decimals. But 1.500M may have, and 400.00 may have lost a digit.
  const isWhole = /^\d+$/.test(digits) || (isGrouped && !(isDecimal && isScaled));
  if (!isWhole && !(isDecimal && isScaled && !isGrouped)) {
    return { problem: "That could mean more than one number. Write it like 400,000, 400k or 1.5M." };
  }
  const number = isWhole ? digits.replace(/\D/g, "") : digits.replace(",", ".");
  const value = Number(`${number}e${unit ? VOLUME_EXPONENTS[unit] : (power ?? 0)}`);
  if (Number.isInteger(value) && value >= 1 && value <= MAX_PAGES) return { value };
  return { problem: "Give a whole number of pages, from 1 to a trillion." };
}
