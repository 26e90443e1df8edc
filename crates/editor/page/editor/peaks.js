/** The outline of the whole waveform, which is all that the page holds of a long recording. */

import { request } from "./api.js";
import { listeners, routeOf, state } from "./store.js";

/** Each level holds the highest of every so many peaks of the level before. */
const FAN = 16;

/** The amplitude of each byte. 240 is full scale, and a step is half a decibel. */
const AMPLITUDES = Array.from({ length: 256 }, (_, peak) => (peak === 0 ? 0 : 10 ** ((peak - 240) / 40)));

/** It sends `change` as more arrive. */
class Peaks extends EventTarget {
  /** The amplitude of loud speech. A click or a slammed door is above it. */
  loud = 0;
  #levels = [new Uint8Array()];
  #isFetching = false;

  clear() {
    [this.#levels, this.loud] = [[new Uint8Array()], 0];
  }

  /** Fetches those that are new, of the `measured` that the server has. @param {number} measured */
  async catchUp(measured) {
    const [known, session] = [this.#levels[0], state.project?.session];
    if (measured <= known.length || this.#isFetching) return;
    this.#isFetching = true;
    // The next status brings another try.
    const response = await request(routeOf(`peaks?from=${known.length}`)).catch(() => null);
    const fresh = new Uint8Array((await response?.arrayBuffer().catch(() => null)) ?? new ArrayBuffer(0));
    this.#isFetching = false;
    if (session !== state.project?.session) return;

    let level = new Uint8Array(known.length + fresh.length);
    level.set(known);
    level.set(fresh, known.length);
    this.#levels = [level];
    while (level.length > 1) {
      const finer = level;
      level = new Uint8Array(Math.ceil(finer.length / FAN));
      for (let index = 0; index < finer.length; index++) {
        const group = Math.floor(index / FAN);
        level[group] = Math.max(level[group], finer[index]);
      }
      this.#levels.push(level);
    }
    const sorted = (this.#levels[1] ?? level).toSorted();
    this.loud = AMPLITUDES[sorted[Math.floor(0.995 * sorted.length)] ?? 0];
    this.dispatchEvent(new Event("change"));
  }

  /** The highest amplitude in each of some columns, which start and are as long as so many peaks.
   * @param {number} start @param {number} step @param {number} columns */
  outline(start, step, columns) {
    const depth = Math.min(Math.floor(Math.log(Math.max(step / 2, 1)) / Math.log(FAN)), this.#levels.length - 1);
    const [level, size] = [this.#levels[depth], FAN ** depth];
    const outline = new Float32Array(columns);
    for (let column = 0; column < columns; column++) {
      const first = Math.floor((start + column * step) / size);
      const end = Math.min(Math.max(Math.floor((start + (column + 1) * step) / size), first + 1), level.length);
      let highest = 0;
      for (let index = first; index < end; index++) highest = Math.max(highest, level[index]);
      outline[column] = AMPLITUDES[highest];
    }
    return outline;
  }
}

export const peaks = new Peaks();
listeners.opened.push(() => peaks.clear());
listeners.status.push((status) => peaks.catchUp(status.peaks));
