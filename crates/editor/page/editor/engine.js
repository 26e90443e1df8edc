/** Plays clips one after another with no gap, every track through a gain of its own. */

import { loadClip } from "./clips.js";
import { state } from "./store.js";

/** Seconds of sound that are kept scheduled, and that pass before the first of it. */
const AHEAD = 2;
const LEAD = 0.03;

/** A stretch that has been scheduled: at a time of the context, from a time of the recording.
 * @typedef {{when: number, from: number, seconds: number}} Piece */
/** One unbroken playing. @typedef {{from: number, pieces: Piece[], sources: Set<AudioBufferSourceNode>}} Run */

/** @param {number} seconds */
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

export class Engine {
  /** Hears of a clip that cannot be had. It resolves to whether to ask again.
   * @type {(error: unknown) => Promise<boolean>} */
  onError = async () => false;
  /** @type {AudioContext | null} */
  #context = null;
  /** @type {GainNode[]} */
  #gains = [];
  /** @type {boolean[]} */
  #heard = [];
  /** @type {Run | null} */
  #run = null;

  /** Says of each track whether it is heard. The place is kept. @param {boolean[]} heard */
  hear(heard) {
    this.#heard = heard;
    for (const [track, { gain, context }] of this.#gains.entries()) {
      gain.setTargetAtTime(heard[track] ? 1 : 0, context.currentTime, 0.004);
    }
  }

  /** @type {import("../shared/transport.js").Engine["start"]} */
  start(from, until, loopFrom, onEnd) {
    this.stop();
    const run = { from, pieces: [], sources: new Set() };
    this.#run = run;
    this.#schedule(run, until, loopFrom)
      .catch((error) => this.onError(error))
      .then(() => this.#run === run && onEnd());
  }

  stop() {
    for (const source of this.#run?.sources ?? []) source.stop();
    this.#run = null;
  }

  position() {
    const now = this.#context?.currentTime ?? 0;
    const piece = this.#run?.pieces.findLast(({ when }) => when <= now);
    return piece ? piece.from + Math.min(now - piece.when, piece.seconds) : (this.#run?.from ?? 0);
  }

  /** Keeps a run supplied, and resolves when it has ended. @param {Run} run @param {number} until
   * @param {number | null} loopFrom */
  async #schedule(run, until, loopFrom) {
    if (!state.project) return;
    const { rate, clipSeconds } = state.project.recording;
    const context = this.#contextFor(rate);
    const [end, clipFrames] = [Math.round(until * rate), clipSeconds * rate];
    // Whole frames, of the recording and of the context's time, so that pieces meet exactly.
    let [next, when] = [Math.round(run.from * rate), 0];
    while (this.#run === run) {
      if (next >= end && loopFrom !== null) next = Math.round(loopFrom * rate);
      const ahead = when / rate - context.currentTime;
      if (next >= end && ahead <= 0) return;
      if (next >= end || ahead > AHEAD) {
        await sleep(Math.min(ahead, 0.1));
        continue;
      }

      const clip = await loadClip(Math.floor(next / clipFrames)).catch(
        (error) => this.#run === run && this.onError(error),
      );
      if (clip === true) continue;
      if (!clip || this.#run !== run) return;
      const [offset, earliest] = [next % clipFrames, Math.ceil((context.currentTime + LEAD) * rate)];
      const frames = Math.min(clip[0].length - offset, end - next);
      if (frames <= 0) return;
      if (when < context.currentTime * rate || when === 0) when = earliest;
      for (const [track, buffer] of clip.entries()) {
        const source = new AudioBufferSourceNode(context, { buffer });
        source.connect(this.#gainOf(context, track));
        source.start(when / rate, offset / rate, frames / rate);
        source.onended = () => run.sources.delete(source);
        run.sources.add(source);
      }
      run.pieces = run.pieces.filter((piece) => piece.when + piece.seconds > context.currentTime - AHEAD);
      run.pieces.push({ when: when / rate, from: next / rate, seconds: frames / rate });
      [next, when] = [next + frames, when + frames];
    }
  }

  /** It runs at the recording's rate, since clips that were resampled one by one would click. @param {number} rate */
  #contextFor(rate) {
    if (this.#context?.sampleRate !== rate) {
      this.#context?.close();
      [this.#context, this.#gains] = [new AudioContext({ sampleRate: rate }), []];
    }
    this.#context.resume();
    return this.#context;
  }

  /** @param {AudioContext} context @param {number} track */
  #gainOf(context, track) {
    if (!this.#gains[track]) {
      this.#gains[track] = new GainNode(context, { gain: this.#heard[track] ? 1 : 0 });
      this.#gains[track].connect(context.destination);
    }
    return this.#gains[track];
  }
}
