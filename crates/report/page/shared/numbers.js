/** Times and limits. */

/** @typedef {[start: number, end: number]} Span A stretch of the recording, in seconds. */

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** A time as `1:15.5` or `1:01:15`. @param {number} seconds @param {number} digits after the point */
export function clock(seconds, digits = 0) {
  const rounded = Math.round(seconds * 10 ** digits) / 10 ** digits;
  const minutes = Math.floor(rounded / 60);
  const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${head}:${(rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}

/** The seconds in `75.5`, `1:15.5` or `1:01:15`, with a point or a comma. Other text gives NaN. @param {string} text */
export function secondsOf(text) {
  const time = text.trim().replace(",", ".");
  if (!/^(\d+:){0,2}\d+(\.\d*)?$/.test(time)) return Number.NaN;
  return time.split(":").reduce((seconds, part) => 60 * seconds + Number(part), 0);
}
