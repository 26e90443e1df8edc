/** Which part of a recording is in view. It sends `change`. */

import { clamp } from "./numbers.js";

/** The seconds in the closest view. */
const NARROWEST = 0.1;

export class Viewport extends EventTarget {
  /** The length of the recording. */
  seconds = 1;
  start = 0;
  span = 1;

  get end() {
    return this.start + this.span;
  }

  /** @param {number} seconds */
  reset(seconds) {
    this.seconds = seconds;
    this.show(0, seconds);
  }

  /** @param {number} start @param {number} span */
  show(start, span = this.span) {
    this.span = this.#allowed(span);
    this.start = clamp(start, 0, this.seconds - this.span);
    this.dispatchEvent(new Event("change"));
  }

  /** Zooms in by a factor, keeping one time where it is. @param {number} factor @param {number} time */
  zoom(factor, time) {
    const span = this.#allowed(this.span / factor);
    this.show(time - this.share(time) * span, span);
  }

  /** Centres a stretch, in a view of so many seconds. @param {import("./numbers.js").Span} stretch */
  centre([start, end], span = this.span) {
    this.show((start + end - this.#allowed(span)) / 2, span);
  }

  /** How far across the view a time is. @param {number} time */
  share(time) {
    return (time - this.start) / this.span;
  }

  /** @param {number} time */
  holds(time) {
    return this.start <= time && time <= this.end;
  }

  /** @param {number} span */
  #allowed(span) {
    return clamp(span, NARROWEST, this.seconds);
  }
}
