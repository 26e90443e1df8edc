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
const SHORTEST = 0.02;

export class Transport extends EventTarget {
  seconds = 1;
  playing = false;
  looping = false;
  /** @type {Span | null} */
  selection = null;
  #engine;
  #rest = 0;
  #until = 0;

  /** @param {Engine} engine */
  constructor(engine) {
    super();
    this.#engine = engine;
  }

  get position() {
    return this.playing ? this.#engine.position() : this.#rest;
  }

  /** @param {number} seconds */
  reset(seconds) {
    this.seconds = seconds;
    this.selection = null;
    this.pause(0);
  }

  /** Plays to the end of the selection, if it has not passed that. @param {number} from @param {number} [until] */
  play(from, until) {
    const [start, end] = this.selection && from < this.selection[1] ? this.selection : [0, this.seconds];
    this.#until = Math.min(this.looping ? end : (until ?? end), this.seconds);
    this.playing = true;
    const onEnd = () => this.pause(this.selection?.[0] ?? this.#until);
    this.#engine.start(clamp(from, 0, this.#until), this.#until, this.looping ? start : null, onEnd);
    this.#changed();
  }

  /** Goes on from the same place, with whatever has changed. */
  resume() {
    if (this.playing) this.play(this.position, this.#until);
  }

  pause(at = this.position) {
    this.playing = false;
    this.#rest = clamp(at, 0, this.seconds);
    this.#engine.stop(this.#rest);
    this.#changed();
  }

  toggle() {
    if (this.playing) return this.pause();
    const [start, end] = this.selection ?? [0, this.seconds];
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
  select(ends) {
    this.outline(ends);
    const [now, [start, end]] = [this.position, this.selection ?? [0, this.seconds]];
    if (this.playing && this.looping) this.play(start <= now && now < end ? now : start);
  }

  /** Selects, and leaves the sound as it is. The ends may come in either order. @param {Span | null} ends */
  outline(ends) {
    const [start, end] = (ends ?? [0, 0]).map((time) => clamp(time, 0, this.seconds)).sort((a, b) => a - b);
    this.selection = end - start >= SHORTEST ? [start, end] : null;
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
