// Figures for people, digit for digit as the other formats print them.

export const UNKNOWN = "–";
export const CENTS = 2;
const MAX_DECIMALS = 4;
const numberFormats = new Map();

/**
 * Writes a number as Python does, with ties rounded to even. `toFixed` alone would make 6.25 into 6.3.
 * @type {(value: number, digits: number) => string}
 */
export function fixed(value, digits) {
  if (!numberFormats.has(digits)) {
    /** @type {Intl.NumberFormatOptions} */
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" };
    numberFormats.set(digits, new Intl.NumberFormat("en-US", options));
  }
  return numberFormats.get(digits).format(value.toFixed(60));
}

/** @type {(value: number, digits?: number) => string} */
function percent(value, digits = 1) {
  return `${fixed(value * 100, digits)}%`;
}

/**
 * Writes a rate as a percentage. Only a perfect score reads as 100%.
 * @type {(value: number | null) => string}
 */
export function rate(value) {
  if (value === null) return UNKNOWN;
  return value > 0.999 && value < 1 ? "99.9%" : percent(value);
}

/**
 * Writes a rate without decimals, for crowded cells. Only all and nothing read as 100% and 0%.
 * @type {(value: number | null) => string}
 */
export function wholeRate(value) {
  if (value === null) return UNKNOWN;
  if (value > 0 && value < 0.01) return "<1%";
  return value > 0.99 && value < 1 ? ">99%" : percent(value, 0);
}

/**
 * A rate that someone chose, such as a threshold, with no more digits than it has.
 * @type {(value: number) => string}
 */
export function chosenRate(value) {
  return `${withoutFloatNoise(value * 100)}%`;
}

/** @type {(bounds: Interval | null) => string} */
export function rateRange(bounds) {
  return bounds ? `${rate(bounds[0])} to ${rate(bounds[1])}` : UNKNOWN;
}

/** @type {(difference: number) => string} */
export function signedPoints(difference) {
  const size = fixed(Math.abs(difference) * 100, 1);
  return difference === 0 ? size : `${difference < 0 ? "−" : "+"}${size}`;
}

/**
 * Writes a sum of money, as `dollars` in parsefleet/money/cost.py does. Only zero reads as zero.
 * @type {(usd: number, decimals?: number) => string}
 */
export function dollars(usd, decimals = decimalsFor([usd])) {
  return roundsToZero(usd, decimals) ? `under $${fixed(10 ** -decimals, decimals)}` : `$${fixed(usd, decimals)}`;
}

/**
 * The decimals that a column of sums shares: those of cents, or up to four if one under a dollar needs them.
 * @type {(sums: (number | null)[]) => number}
 */
export function decimalsFor(sums) {
  /** @param {number | null} usd */
  const needed = (usd) => {
    if (!usd || usd >= 1) return CENTS;
    return roundsToZero(usd, MAX_DECIMALS) ? MAX_DECIMALS : fixed(usd, MAX_DECIMALS).slice(2).replace(/0+$/, "").length;
  };
  return Math.max(CENTS, ...sums.map(needed));
}

/** @type {(usd: number, decimals: number) => boolean} */
function roundsToZero(usd, decimals) {
  return usd !== 0 && !/[1-9]/.test(fixed(usd, decimals));
}

/** @type {(value: number | null) => string} */
export function seconds(value) {
  return value === null ? UNKNOWN : `${fixed(value, value < 1 ? 3 : 1)} s`;
}

/** @type {(value: number | null, kind: SuiteColumn["kind"]) => string} */
export function figure(value, kind) {
  if (value === null) return UNKNOWN;
  if (kind === "count") return value >= 1e6 ? `${fixed(value / 1e6, 1)}M` : fixed(value, 0);
  return { rate, seconds, usd: dollars }[kind](value);
}

/** @type {(number: number, noun: string) => string} */
export function counted(number, noun) {
  return `${fixed(number, 0)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @type {(text: string) => string} */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @type {(data: Frame) => string} */
export function marginInPoints(data) {
  const points = withoutFloatNoise(data.margin * 100);
  return `${points} point${points === 1 ? "" : "s"}`;
}

/**
 * Rounds away the error in the last digits, as in 3 × 0.1.
 * @type {(value: number) => number}
 */
export function withoutFloatNoise(value) {
  return Number(value.toPrecision(10));
}

export const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
