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

/** Whether a source has a turn. The one after the `speakers` is the noise or the rest, which has those of nobody.
 * @param {Turn} turn @param {number} source @param {unknown[]} speakers */
export function isTurnOf([, , speaking], source, speakers) {
  return source === speakers.length ? speaking.length === 0 : speaking.includes(source);
}

/** The unbroken stretches in which a source has the floor, alone or not. @param {Turn[]} turns
 * @param {number} source @param {unknown[]} speakers */
export function turnsOf(turns, source, speakers) {
  /** @type {Span[]} */
  const spans = [];
  for (const [start, end] of turns.filter((turn) => isTurnOf(turn, source, speakers))) {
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
