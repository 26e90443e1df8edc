/** Draws the lanes and the overview. All sizes are in the screen's own pixels. */

import { freshContext } from "../shared/dom.js";
import { clamp } from "../shared/numbers.js";
import { peaks } from "./peaks.js";
import { viewport } from "./player.js";
import { touching, turnsOf } from "./stretches.js";
import { shapeOf } from "./waveform.js";

/** @typedef {import("./types.js").Project} Project */
/** @typedef {[start: number, end: number, ...unknown[]]} Stretch */
/** @typedef {CanvasRenderingContext2D} Context */

/** A power under one lifts quiet speech into sight. */
const CURVE = 0.7;
const CROWD = 100;

/** @type {Map<string, string>} */
const colours = new Map();

export function forgetColours() {
  colours.clear();
}

/** A colour of the theme, as a canvas can take it. @param {string} name */
function colour(name) {
  if (!colours.has(name)) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    colours.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(name) ?? "";
}

/** Fills each stretch that is in view, from `top` to `bottom`. Those count from the lower edge if negative.
 * @param {Context} context @param {Stretch[]} stretches
 * @param {{fill: string | CanvasPattern, opacity?: number, top: number, bottom: number, radius?: number}} look */
function paintStretches(context, stretches, { fill, opacity = 1, top, bottom, radius = 1.5 }) {
  const { width, height } = context.canvas;
  const [upper, lower] = [top, bottom].map((at) => at * devicePixelRatio + (at < 0 ? height : 0));
  const place = (/** @type {number} */ time) => clamp(viewport.share(time) * width, -20, width + 20);
  Object.assign(context, { fillStyle: fill, globalAlpha: opacity });
  /** Those that share a pixel are filled as one. @type {[left: number, right: number][]} */
  const boxes = [];
  for (const [start, end] of touching(stretches, [viewport.start, viewport.end])) {
    const last = boxes.at(-1);
    if (last && place(start) - last[1] < 0.5) last[1] = place(end);
    else boxes.push([place(start), place(end)]);
  }
  // A mark stays in sight however short it is, unless there are crowds of them.
  const least = opacity === 1 && boxes.length < CROWD ? 3 * devicePixelRatio : 0;
  for (const [left, right] of boxes) {
    const length = right - left;
    if (length < 4 * radius * devicePixelRatio) {
      context.fillRect(left, upper, Math.max(length, least), lower - upper);
    } else {
      context.beginPath();
      context.roundRect(left, upper, length, lower - upper, radius * devicePixelRatio);
      context.fill();
    }
  }
  context.globalAlpha = 1;
}

/** @param {Context} context @param {import("./waveform.js").Shape} shape @param {string} fill */
function paintWave(context, [low, high], fill) {
  const middle = context.canvas.height / 2;
  const reach = middle - Math.min(22 * devicePixelRatio, 0.3 * middle);
  /** @param {number} sample */
  const place = (sample) =>
    middle - Math.sign(sample) * Math.min(reach * (Math.abs(sample) / (peaks.loud || 1)) ** CURVE, middle);
  context.fillStyle = fill;
  for (let column = 0; column < low.length; column++) {
    const top = place(high[column]);
    context.fillRect(column, top - 0.5, 1, place(low[column]) - top + 1);
  }
}

/** @param {Context} context */
function hatching(context) {
  const size = Math.round(7 * devicePixelRatio);
  const tile = new OffscreenCanvas(size, size);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.strokeStyle = colour("muted");
  pen.stroke(new Path2D(`M0 ${size}L${size} 0`));
  return context.createPattern(tile, "repeat") ?? "";
}

/** Track 0 is the recording, and the speakers and the noise follow.
 * @param {HTMLCanvasElement} canvas @param {Project} project @param {number} track @param {boolean} hasEdges */
export function paintLane(canvas, project, track, hasEdges) {
  const context = freshContext(canvas);
  const isSpeaker = track > 0 && track <= project.speakers.length;
  const own = colour(isSpeaker ? `series-${track - 1}` : "muted");
  /** @type {import("./types.js").Span} */
  const inView = [viewport.start, viewport.end];
  const turns = turnsOf(touching(project.turns, inView), track - 1, project.speakers);
  /** The parts of some stretches that are in this speaker's turns. @param {Stretch[]} stretches */
  const theirs = (stretches) =>
    touching(stretches, inView).flatMap(([start, end]) =>
      touching(turns, [start, end]).map(
        ([from, to]) => /** @type {Stretch} */ ([Math.max(start, from), Math.min(end, to)]),
      ),
    );
  const marked = (/** @type {string} */ wanted) => project.marks.filter((mark) => mark[2] === wanted);

  if (track === 0) {
    paintStretches(context, project.overlaps, { fill: colour("overlap"), opacity: 0.16, top: 4, bottom: -4 });
    paintStretches(context, project.overlaps, { fill: colour("overlap"), top: 4, bottom: 8 });
    paintStretches(context, project.doubts, { fill: colour("doubt"), top: -8, bottom: -4 });
  }
  paintStretches(context, turns, { fill: own, opacity: 0.13, top: 5, bottom: -5, radius: 5 });
  paintStretches(context, theirs(project.doubts), { fill: colour("doubt"), opacity: 0.22, top: 5, bottom: -5 });
  paintWave(context, shapeOf(project, track, canvas.width), own);
  paintStretches(context, theirs(project.doubts), { fill: colour("doubt"), top: -9, bottom: -5 });
  paintStretches(context, theirs(project.corrections), { fill: colour("text"), top: -8, bottom: -5 });
  paintStretches(context, theirs(marked("example")), { fill: colour("good"), top: 5, bottom: 9 });
  if (hasEdges) {
    const edges = turns.flat().map((time) => /** @type {Stretch} */ ([time, time]));
    paintStretches(context, edges, { fill: colour("text"), top: 14, bottom: -14 });
  }
  if (marked("excluded").length > 0) {
    paintStretches(context, marked("excluded"), { fill: hatching(context), opacity: 0.55, top: 5, bottom: -5 });
  }
}

/** A thin row of turns for each speaker, over the whole recording. @param {HTMLCanvasElement} canvas
 * @param {Project} project */
export function paintOverview(canvas, { speakers, turns, recording }) {
  const context = freshContext(canvas);
  const [margin, scale] = [4 * devicePixelRatio, canvas.width / recording.seconds];
  const row = (canvas.height - 2 * margin) / speakers.length;
  context.globalAlpha = 0.75;
  for (const speaker of speakers.keys()) {
    context.fillStyle = colour(`series-${speaker}`);
    for (const [start, end] of turnsOf(turns, speaker, speakers)) {
      context.fillRect(start * scale, margin + speaker * row, (end - start) * scale, Math.max(row - 1, 1));
    }
  }
}
