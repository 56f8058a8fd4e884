// Compares two outputs to the character: first word by word, and then within what is left.

import { firstIndex, SequenceMatcher } from "./diff-match.js";

// In scripts that put no space between words, each character is one.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}]`;
const DIFF_WORD = new RegExp(String.raw`(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}]|(?<=\d)[.,](?=\d)){1,100}|\S`, "gu");
const CHANCE_MATCH = { longest: 20, leastAround: 24 }; // In characters.
const GRAPHEME_CONTEXT = 100; // Code units. With the whole text, a long row of flags would take quadratic time.
const MOST_STEPS = { words: 20_000_000, characters: 10_000_000 };
const MOST_DIFFERENCES = 10_000;

/**
 * Lists where two outputs differ. Outside those places they have the same characters, struck alike.
 * With `anySpace`, white space of one kind or length is as good as another.
 * @type {(left: Shown, right: Shown, anySpace: boolean) => Comparison}
 */
export function compareShown(left, right, anySpace) {
  const [words, characters] = [new SequenceMatcher(MOST_STEPS.words), new SequenceMatcher(MOST_STEPS.characters)];
  const texts = [left.text, right.text];
  const inText = wordGaps(texts, words).flatMap((gap) => characterGaps(texts, gap, characters));
  const all = withStrikes(left, right, wholeGraphemes(texts, inText));
  const differences = anySpace ? all.filter((difference) => !isOnlySpacing(texts, difference)) : all;
  const tooMany = differences.length > MOST_DIFFERENCES;
  return {
    differences: tooMany ? joinedToFit(differences) : differences,
    coarse: words.gaveUp || characters.gaveUp || tooMany,
  };
}

/**
 * Where an offset in one output is in the other. `side` is 0 for the left one, and 1 for the right.
 * @type {(differences: Difference[], side: number, offset: number) => number}
 */
export function offsetAcross(differences, side, offset) {
  const before = differences[firstIndex(differences.length, (at) => differences[at].ranges[side][0] > offset) - 1];
  if (!before) return offset;
  const [[start, end], [otherStart, otherEnd]] = [before.ranges[side], before.ranges[1 - side]];
  if (offset >= end) return otherEnd + offset - end;
  return otherStart + Math.round(((offset - start) * (otherEnd - otherStart)) / (end - start));
}

/**
 * The stretches between the words that both texts have.
 * @type {(texts: string[], matcher: SequenceMatcher) => TextRange[][]}
 */
function wordGaps(texts, matcher) {
  const ids = new Map();
  const [a, b] = texts.map((text) => numberedWords(text, ids));
  /** @type {(gap: TextRange[]) => number} */
  const size = (gap) => Math.max(...gap.map(([start, end]) => end - start));
  /** @type {TextRange[][]} */
  const gaps = [];
  let [leftEnd, rightEnd] = [0, 0];

  /** @type {(leftStart: number, rightStart: number) => void} */
  function addGapUpTo(leftStart, rightStart) {
    if (texts[0].slice(leftEnd, leftStart) === texts[1].slice(rightEnd, rightStart)) return;
    let gap = rangePair(leftEnd, leftStart, rightEnd, rightStart);
    // Unrelated passages share a "the" here and there. Leaving those unmarked would only make the marks hard to read.
    for (let before = gaps.at(-1); before; before = gaps.at(-1)) {
      const [between, around] = [gap[0][0] - before[0][1], Math.min(size(before), size(gap))];
      if (between > CHANCE_MATCH.longest || around < Math.max(CHANCE_MATCH.leastAround, 3 * between)) break;
      gap = spanning(before, gap);
      gaps.pop();
    }
    gaps.push(gap);
  }

  for (const run of matcher.match(a.ids, b.ids)) {
    for (let step = 0; step < run.length; step += 1) {
      addGapUpTo(a.starts[run.a + step], b.starts[run.b + step]);
      [leftEnd, rightEnd] = [a.ends[run.a + step], b.ends[run.b + step]];
    }
  }
  addGapUpTo(texts[0].length, texts[1].length);
  return gaps;
}

/** @type {(text: string, ids: Map<string, number>) => {ids: number[], starts: number[], ends: number[]}} */
function numberedWords(text, ids) {
  /** @type {ReturnType<typeof numberedWords>} */
  const words = { ids: [], starts: [], ends: [] };
  for (const { 0: word, index } of text.matchAll(DIFF_WORD)) {
    if (!ids.has(word)) ids.set(word, ids.size);
    words.ids.push(ids.get(word) ?? 0);
    words.starts.push(index);
    words.ends.push(index + word.length);
  }
  return words;
}

/**
 * Narrows a gap to the characters that differ. If its sides are mostly unlike, only their ends are trimmed.
 * @type {(texts: string[], gap: TextRange[], matcher: SequenceMatcher) => TextRange[][]}
 */
function characterGaps(texts, gap, matcher) {
  const [a, b] = gap.map(([start, end], side) =>
    new Uint16Array(end - start).map((_, at) => texts[side].charCodeAt(start + at)),
  );
  const runs = matcher.match(a, b);
  const common = runs.reduce((sum, run) => sum + run.length, 0);
  const isAlike = 2 * common > 0.6 * (a.length + b.length);
  /** @param {CommonRun} run */
  const isAtAnEnd = (run) => run.a + run.b === 0 || run.a + run.b + 2 * run.length === a.length + b.length;
  const kept = runs.filter((run) => isAlike || isAtAnEnd(run) || run.length > CHANCE_MATCH.longest);
  const [[leftStart], [rightStart]] = gap;
  const gaps = [];
  let [i, j] = [0, 0];
  for (const run of [...kept, { a: a.length, b: b.length, length: 0 }]) {
    if (run.a > i || run.b > j)
      gaps.push(rangePair(leftStart + i, leftStart + run.a, rightStart + j, rightStart + run.b));
    [i, j] = [run.a + run.length, run.b + run.length];
  }
  return gaps;
}

/**
 * Widens gaps so that none parts a letter from its accent, or cuts an emoji. Those that then meet are joined.
 * @type {(texts: string[], gaps: TextRange[][]) => TextRange[][]}
 */
function wholeGraphemes(texts, gaps) {
  const segmenter = new Intl.Segmenter();
  /**
   * How far it is from an offset to the start or the end of the grapheme that it cuts.
   * @type {(side: number, offset: number, forward: boolean) => number}
   */
  const toEdge = (side, offset, forward) => {
    const isPlain = /^[\0-\u02ff]*$/.test(texts[side].slice(Math.max(offset - 1, 0), offset + 1));
    if (isPlain) return 0;
    const at = Math.min(offset, GRAPHEME_CONTEXT);
    const cut = segmenter.segment(texts[side].slice(offset - at, offset + GRAPHEME_CONTEXT)).containing(at);
    if (!cut || cut.index === at) return 0;
    return forward ? cut.index + cut.segment.length - at : at - cut.index;
  };
  /** @type {TextRange[][]} */
  const widened = [];
  for (let next = 0; next < gaps.length; ) {
    let gap = gaps[next++];
    // The text between two gaps is the same on both sides, so both move by the same step.
    for (;;) {
      const [back, on] = [0, 1].map((end) =>
        Math.max(...gap.map((range, side) => toEdge(side, range[end], end === 1))),
      );
      const before = widened.at(-1);
      if (before && gap[0][0] - back <= before[0][1]) gap = spanning(widened.pop() ?? before, gap);
      else if (next < gaps.length && gap[0][1] + on >= gaps[next][0][0]) gap = spanning(gap, gaps[next++]);
      else if (back || on) gap = gap.map(([start, end]) => [start - back, end + on]);
      else break;
    }
    widened.push(gap);
  }
  return widened;
}

/**
 * Adds the places where the text is the same, and only one side strikes it.
 * @type {(left: Shown, right: Shown, gaps: TextRange[][]) => Difference[]}
 */
function withStrikes(left, right, gaps) {
  /** @type {Difference[]} */
  const differences = [];
  let [i, j] = [0, 0];
  /** @param {number} end */
  const compareStrikesUpTo = (end) => {
    /** @type {Difference | null} */
    let open = null;
    for (; i < end; i += 1, j += 1) {
      if (left.text.charCodeAt(i) <= 32) continue; // A strike over a space is neither here nor there.
      if (left.struck[i] === right.struck[j]) {
        open = null;
      } else if (open) {
        [open.ranges[0][1], open.ranges[1][1]] = [i + 1, j + 1];
      } else {
        open = { kind: "strike", ranges: rangePair(i, i + 1, j, j + 1) };
        differences.push(open);
      }
    }
  };
  for (const gap of gaps) {
    const ranges = movedOntoStrike([left, right], gap, gap[0][0] - i);
    compareStrikesUpTo(ranges[0][0]);
    differences.push({ kind: "text", ranges });
    [i, j] = [ranges[0][1], ranges[1][1]];
  }
  compareStrikesUpTo(left.text.length);
  return differences;
}

/**
 * Of `~~10~~100` against `100`, either "10" could be the extra one. This moves such a gap back onto the strike.
 * @type {(sides: Shown[], gap: TextRange[], room: number) => TextRange[]}
 */
function movedOntoStrike(sides, gap, room) {
  const empty = gap.findIndex(([start, end]) => start === end);
  if (empty < 0) return gap;
  const [{ text, struck }, [start, end]] = [sides[1 - empty], gap[1 - empty]];
  let best = 0;
  for (let by = 1; by <= room && text[start - by] === text[end - by] && !struck[end - by]; by += 1) {
    if (sides[empty].struck[gap[empty][0] - by]) break;
    if (struck[start - by]) best = by;
  }
  return gap.map(([from, to]) => [from - best, to - best]);
}

/**
 * Whether both sides have white space here, and nothing else.
 * @type {(texts: string[], difference: Difference) => boolean}
 */
function isOnlySpacing(texts, { ranges }) {
  return ranges.every(([start, end], side) => {
    const text = texts[side];
    return !text.slice(start, end).trim() && (start < end || /\s/.test((text[start - 1] ?? " ") + (text[end] ?? " ")));
  });
}

/**
 * Joins the differences that lie closest together, until there are few enough to draw.
 * @type {(differences: Difference[]) => Difference[]}
 */
function joinedToFit(differences) {
  const distances = differences.map(({ ranges }, at) =>
    at ? ranges[0][0] - differences[at - 1].ranges[0][1] : 2 ** 31,
  );
  const farthestFirst = [...distances.keys()].sort((a, b) => distances[b] - distances[a]);
  const firsts = farthestFirst.slice(0, MOST_DIFFERENCES).sort((a, b) => a - b);
  return firsts.map((first, at) => {
    const last = (firsts[at + 1] ?? differences.length) - 1;
    if (last === first) return differences[first];
    return { kind: "text", ranges: spanning(differences[first].ranges, differences[last].ranges) };
  });
}

/** @type {(leftStart: number, leftEnd: number, rightStart: number, rightEnd: number) => TextRange[]} */
function rangePair(leftStart, leftEnd, rightStart, rightEnd) {
  return [
    [leftStart, leftEnd],
    [rightStart, rightEnd],
  ];
}

/** @type {(first: TextRange[], last: TextRange[]) => TextRange[]} */
function spanning(first, last) {
  return rangePair(first[0][0], last[0][1], first[1][0], last[1][1]);
}
