/** Playing, pausing, selecting and looping, whatever makes the sound. It sends `change`. */

import { clamp } from "./numbers.js";

/** @typedef {import("./numbers.js").Span} Span */

/**
 * @typedef {object} Engine
 * @property {(from: number, until: number, loopFrom: number | null, onEnd: () => void) => void} start
 * @property {(at: number) => void} stop
 * @property {() => number} position
 */

/** A stretch of fewer seconds is no selection. */
export const SHORTEST = 0.02;

export class Transport extends EventTarget {
  seconds = 1;
  playing = false;
  looping = false;
  /** @type {Span | null} */
  selection = null;
  #engine;
  #rest = 0;
  /** The seconds that are played on each side of the selection. */
  #context = 0;
  /** What is being played once, in place of the selection. @type {{until: number, onOver: () => void} | null} */
  #excerpt = null;

  /** @param {Engine} engine */
  constructor(engine) {
    super();
    this.#engine = engine;
  }

  get position() {
    return this.playing ? this.#engine.position() : this.#rest;
  }

  /** The selection with its context, or else everything. @returns {Span} */
  get #stretch() {
    const [start, end] = this.selection ?? [0, this.seconds];
    return [Math.max(start - this.#context, 0), Math.min(end + this.#context, this.seconds)];
  }

  /** Whether the playhead is in the selection, or in its context. */
  get isWithinSelection() {
    return this.selection !== null && this.#stretch[0] <= this.position && this.position <= this.#stretch[1];
  }

  /** @param {number} seconds */
  reset(seconds) {
    this.seconds = seconds;
    this.selection = null;
    this.pause(0);
  }

  /** Plays to the end of the selection, if it has not passed that. @param {number} from */
  play(from) {
    this.#endExcerpt();
    this.#start(from);
  }

  /** Plays a stretch with no loop. `onOver` is called when it ends, or something else is played.
   * @param {number} from @param {number} until @param {() => void} onOver */
  playOnce(from, until, onOver) {
    this.#endExcerpt();
    this.#excerpt = { until, onOver };
    this.#start(from);
  }

  /** Goes on from the same place, with whatever has changed. */
  resume() {
    if (this.playing) this.#start(this.position);
  }

  pause(at = this.position) {
    this.#endExcerpt();
    this.playing = false;
    this.#rest = clamp(at, 0, this.seconds);
    this.#engine.stop(this.#rest);
    this.#changed();
  }

  toggle() {
    if (this.playing) return this.pause();
    const [start, end] = this.#stretch;
    this.play(start <= this.#rest && this.#rest < end - SHORTEST ? this.#rest : start);
  }

  toggleLoop() {
    this.looping = !this.looping;
    if (this.playing) this.play(this.position);
    else this.#changed();
  }

  /** @param {number} time */
  seek(time) {
    if (this.playing) this.play(time);
    else this.pause(time);
  }

  /** Selects, and moves a loop that is playing there. @param {Span | null} ends */
  select(ends, context = 0) {
    this.outline(ends);
    this.#context = context;
    const [now, [start, end]] = [this.position, this.#stretch];
    if (this.playing && this.looping) this.play(start <= now && now < end ? now : start);
  }

  /** Selects, and leaves the sound as it is. The ends may come in either order. @param {Span | null} ends */
  outline(ends) {
    const [start, end] = (ends ?? [0, 0]).map((time) => clamp(time, 0, this.seconds)).sort((a, b) => a - b);
    this.selection = end - start >= SHORTEST ? [start, end] : null;
    this.#context = 0;
    this.#changed();
  }

  /** @param {number} from */
  #start(from) {
    const [start, end] = from < this.#stretch[1] ? this.#stretch : [0, this.seconds];
    const until = Math.min(this.#excerpt?.until ?? end, this.seconds);
    this.playing = true;
    const onEnd = () => this.pause(this.selection ? this.#stretch[0] : until);
    this.#engine.start(clamp(from, 0, until), until, this.looping && !this.#excerpt ? start : null, onEnd);
    this.#changed();
  }

  #endExcerpt() {
    this.#excerpt?.onOver();
    this.#excerpt = null;
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
