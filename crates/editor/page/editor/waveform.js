/** The shape of a track in each column of a lane: from its samples in a close view, and otherwise from the peaks. */

import { heldClip, loadClip } from "./clips.js";
import { peaks } from "./peaks.js";
import { viewport } from "./player.js";
import { isTurnOf, touching } from "./stretches.js";

/** @typedef {import("./types.js").Project} Project */
/** The lowest and the highest sample in each column. @typedef {[low: Float32Array, high: Float32Array]} Shape */

/** A view of at most this many seconds shows each stem's own samples. */
const CLOSE = 32;

/** The clips that the view needs. @param {Project} project */
function wantedClips({ recording }) {
  if (viewport.span > CLOSE) return [];
  const [first, last] = [viewport.start, viewport.end - 1 / recording.rate].map((time) =>
    Math.floor(time / recording.clipSeconds),
  );
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** Fetches them one by one, so that what is playing is not kept waiting. @param {Project} project
 * @param {() => void} onArrival */
export async function fetchCloseView(project, onArrival) {
  for (const index of wantedClips(project)) {
    if (heldClip(index) || !wantedClips(project).includes(index)) continue;
    // Without it, the outline is drawn.
    if (!(await loadClip(index).catch(() => null))) return;
    onArrival();
  }
}

/** The recording's outline, thinned by how little of each column is a source's. @param {Project} project
 * @param {number} track @param {number} columns */
function estimated(project, track, columns) {
  const { peaksPerSecond } = project.recording;
  const outline = peaks.outline(viewport.start * peaksPerSecond, (viewport.span * peaksPerSecond) / columns, columns);
  if (track === 0) return outline;
  const shares = new Float32Array(columns);
  for (const turn of touching(project.turns, [viewport.start, viewport.end])) {
    if (!isTurnOf(turn, track - 1, project.speakers)) continue;
    const [start, end, speakers] = turn;
    const [left, right] = [Math.max(viewport.share(start), 0) * columns, Math.min(viewport.share(end), 1) * columns];
    for (let column = Math.floor(left); column < right; column++) {
      shares[column] += (Math.min(right, column + 1) - Math.max(left, column)) / (speakers.length || 1);
    }
  }
  return outline.map((peak, column) => peak * shares[column]);
}

/** @param {Project} project @param {number} track @param {number} columns @returns {Shape} */
export function shapeOf(project, track, columns) {
  const high = estimated(project, track, columns);
  const low = high.map((peak) => -peak);
  const { rate, clipSeconds, channels } = project.recording;
  const step = (viewport.span * rate) / columns;
  for (const index of wantedClips(project)) {
    const buffer = heldClip(index)?.[track];
    if (!buffer) continue;
    const sides = Array.from({ length: channels }, (_, channel) => buffer.getChannelData(channel));
    const origin = (viewport.start - index * clipSeconds) * rate;
    const after = Math.min(columns, (buffer.length - origin) / step);
    for (let column = Math.max(0, Math.ceil(-origin / step)); column < after; column++) {
      // Each column reaches the next one's first sample, so that the line is unbroken.
      const first = Math.floor(origin + column * step);
      const last = Math.min(Math.floor(origin + (column + 1) * step), buffer.length - 1);
      let [lowest, highest] = [Infinity, -Infinity];
      for (const samples of sides) {
        for (let frame = first; frame <= last; frame++) {
          const sample = samples[frame];
          if (sample < lowest) lowest = sample;
          if (sample > highest) highest = sample;
        }
      }
      [low[column], high[column]] = [lowest, highest];
    }
  }
  return [low, high];
}
