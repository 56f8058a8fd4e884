// Finds what two sequences of numbers have in common, in bounded time.
//
// Long stretches are first tied together at phrases that each side has exactly once, as in patience diff. What lies
// between goes to Myers' algorithm.

const ANCHOR_WIDTHS = [12, 4, 2];
const ANCHORED_FROM = 400; // Items on both sides together.
const MOST_EDITS = 2_000; // In one search. Its time and memory grow with the square of this.
const STEPS_TO_HASH = 8; // What anchoring an item costs, against a step of a search.

/** Matches sequences, all on one budget of steps. Counting steps and not time gives every machine the same result. */
export class SequenceMatcher {
  /** Whether it has cut a search short, and so may have missed something in common. */
  gaveUp = false;
  #stepsLeft;
  /** @type {ArrayLike<number>} */
  #a = [];
  /** @type {ArrayLike<number>} */
  #b = [];
  /** @type {CommonRun[]} */
  #runs = [];

  /** @param {number} steps */
  constructor(steps) {
    this.#stepsLeft = steps;
  }

  /**
   * Returns the runs that are the same in both, in order.
   * @param {ArrayLike<number>} a
   * @param {ArrayLike<number>} b
   */
  match(a, b) {
    [this.#a, this.#b, this.#runs] = [a, b, []];
    this.#matchBetween(0, a.length, 0, b.length, 0);
    return this.#runs;
  }

  /** @type {(a: number, b: number, length: number) => void} */
  #add(a, b, length) {
    const run = this.#runs.at(-1);
    if (run && run.a + run.length === a && run.b + run.length === b) run.length += length;
    else if (length) this.#runs.push({ a, b, length });
  }

  /** @type {(aStart: number, aEnd: number, bStart: number, bEnd: number, level: number) => void} */
  #matchBetween(aStart, aEnd, bStart, bEnd, level) {
    const [a, b] = [this.#a, this.#b];
    const shorter = Math.min(aEnd - aStart, bEnd - bStart);
    let [head, tail] = [0, 0];
    while (head < shorter && a[aStart + head] === b[bStart + head]) head += 1;
    while (head + tail < shorter && a[aEnd - tail - 1] === b[bEnd - tail - 1]) tail += 1;
    this.#add(aStart, bStart, head);
    if (head + tail < shorter) this.#matchMiddle(aStart + head, aEnd - tail, bStart + head, bEnd - tail, level);
    this.#add(aEnd - tail, bEnd - tail, tail);
  }

  /** @type {(aStart: number, aEnd: number, bStart: number, bEnd: number, level: number) => void} */
  #matchMiddle(aStart, aEnd, bStart, bEnd, level) {
    let [i, j] = [aStart, bStart];
    const size = aEnd - i + bEnd - j;
    if (level === ANCHOR_WIDTHS.length || size < ANCHORED_FROM || size * STEPS_TO_HASH > this.#stepsLeft) {
      while (i < aEnd && j < bEnd) [i, j] = this.#search(i, aEnd, j, bEnd);
      return;
    }
    this.#stepsLeft -= size * STEPS_TO_HASH;
    const inB = uniquePhrases(this.#b, j, bEnd, ANCHOR_WIDTHS[level]);
    /** @type {[number, number][]} */
    const shared = [];
    for (const [phrase, a] of uniquePhrases(this.#a, i, aEnd, ANCHOR_WIDTHS[level])) {
      const b = inB.get(phrase) ?? -1;
      if (a >= 0 && b >= 0 && this.#a[a] === this.#b[b]) shared.push([a, b]);
    }
    for (const [a, b] of longestChain(shared)) {
      if (a > i && b > j) this.#matchBetween(i, a, j, b, level + 1);
      this.#add(a, b, 1);
      [i, j] = [a + 1, b + 1];
    }
    this.#matchBetween(i, aEnd, j, bEnd, level + 1);
  }

  /**
   * Myers' search for the fewest edits. If too many are needed, it keeps the path that got furthest.
   * Returns where that path ends.
   * @type {(aStart: number, aEnd: number, bStart: number, bEnd: number) => [number, number]}
   */
  #search(aStart, aEnd, bStart, bEnd) {
    if (this.#stepsLeft <= 0) {
      this.gaveUp = true;
      return [aEnd, bEnd];
    }
    const [a, b, width, height] = [this.#a, this.#b, aEnd - aStart, bEnd - bStart];
    /** @type {Int32Array[]} `reach[edits][dropped]`: how far into `a` a path gets that drops so many of its items. */
    const reach = [];
    let best = { edits: 0, dropped: 0, x: 0, y: 0 };
    for (let edits = 0; edits <= MOST_EDITS && this.#stepsLeft > 0; edits += 1) {
      const row = new Int32Array(edits + 1).fill(-1);
      reach.push(row);
      for (let dropped = Math.max(edits - height, 0); dropped <= Math.min(edits, width); dropped += 1) {
        const from = pathStart(reach, edits, dropped);
        let x = from;
        let y = x + edits - 2 * dropped;
        if (x < 0 || x > width || y > height) continue;
        for (; x < width && y < height && a[aStart + x] === b[bStart + y]; y += 1) x += 1;
        row[dropped] = x;
        this.#stepsLeft -= 1 + x - from;
        if (x + y > best.x + best.y) best = { edits, dropped, x, y };
      }
      if (best.x === width && best.y === height) break;
    }
    this.gaveUp ||= best.x < width || best.y < height;
    for (const run of tracedBack(reach, best.edits, best.dropped))
      this.#add(aStart + run.a, bStart + run.b, run.length);
    return [aStart + best.x, bStart + best.y];
  }
}

/**
 * Where in `a` a path stands after its last edit, which drops an item of one side or of the other. -1 if there is none.
 * @type {(reach: Int32Array[], edits: number, dropped: number) => number}
 */
function pathStart(reach, edits, dropped) {
  if (!edits) return 0;
  const row = reach[edits - 1];
  const droppingFromA = dropped > 0 && row[dropped - 1] >= 0 ? row[dropped - 1] + 1 : -1;
  return Math.max(droppingFromA, dropped < edits ? row[dropped] : -1);
}

/** @type {(reach: Int32Array[], edits: number, dropped: number) => CommonRun[]} */
function tracedBack(reach, edits, dropped) {
  const runs = [];
  for (; edits >= 0; edits -= 1) {
    const x = pathStart(reach, edits, dropped);
    runs.push({ a: x, b: x + edits - 2 * dropped, length: reach[edits][dropped] - x });
    if (edits && reach[edits - 1][dropped] !== x) dropped -= 1;
  }
  return runs.reverse();
}

/**
 * Maps the hash of each phrase of `width` items to where it starts, or to -1 if it comes more than once.
 * @type {(items: ArrayLike<number>, start: number, end: number, width: number) => Map<number, number>}
 */
function uniquePhrases(items, start, end, width) {
  const starts = new Map();
  for (let at = start; at + width <= end; at += 1) {
    let hash = 0;
    for (let next = at; next < at + width; next += 1)
      hash = Math.imul(hash ^ (hash >>> 15) ^ items[next], 0x9e3779b1) + 1;
    starts.set(hash >> 1, starts.has(hash >> 1) ? -1 : at);
  }
  return starts;
}

/**
 * Of pairs that rise in their first number, the longest chain that also rises in the second.
 * @type {(pairs: [number, number][]) => [number, number][]}
 */
function longestChain(pairs) {
  /** @type {number[]} For each length, the pair that ends the best chain of it. */
  const ends = [];
  const previous = pairs.map(([, b], index) => {
    const length = firstIndex(ends.length, (at) => pairs[ends[at]][1] >= b);
    ends[length] = index;
    return length ? ends[length - 1] : -1;
  });
  const chain = [];
  for (let index = ends.at(-1) ?? -1; index >= 0; index = previous[index]) chain.push(pairs[index]);
  return chain.reverse();
}

/**
 * Binary search: the first index below `count` that passes a test which all later ones pass too, or else `count`.
 * @type {(count: number, passes: (index: number) => boolean) => number}
 */
export function firstIndex(count, passes) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
