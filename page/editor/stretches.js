/** Looking things up in lists of stretches, which are in order and do not overlap. */

/** @typedef {import("./types.js").Span} Span */
/** @typedef {import("./types.js").Turn} Turn */

/** The index of the first that ends after a time. @param {[number, number, ...unknown[]][]} stretches
 * @param {number} time */
export function firstAfter(stretches, time) {
  let [low, high] = [0, stretches.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (stretches[middle][1] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @template {[number, number, ...unknown[]]} Stretch @param {Stretch[]} stretches @param {Span} span */
export function touching(stretches, [start, end]) {
  return stretches.slice(firstAfter(stretches, start), firstAfter(stretches, end) + 1).filter(([from]) => from < end);
}

/** The unbroken stretches in which a speaker has the floor, alone or not. @param {Turn[]} turns
 * @param {number} speaker */
export function turnsOf(turns, speaker) {
  /** @type {Span[]} */
  const spans = [];
  for (const [start, end] of turns.filter((turn) => turn[2].includes(speaker))) {
    const last = spans.at(-1);
    if (last?.[1] === start) last[1] = end;
    else spans.push([start, end]);
  }
  return spans;
}

/** The change of speakers that is nearest to a time. It is the start of the turn of this index, or 0 if there is none.
 * @param {Turn[]} turns @param {number} time */
export function nearestChange(turns, time) {
  const index = Math.min(firstAfter(turns, time), turns.length - 1);
  const [start, end] = turns[index];
  return index + 1 < turns.length && (index === 0 || end - time < time - start) ? index + 1 : index;
}
