/** Sound from the page's audio elements. All play at once and all but one are muted, so that a switch leaves no gap. */

/** The seconds by which a muted track may stray. */
const TOLERANCE = 0.05;

export class Elements {
  #players;
  #heard;
  #timer = 0;

  /** @param {HTMLAudioElement[]} players */
  constructor(players) {
    this.#players = players;
    this.#heard = players[0];
  }

  /** @param {number} index */
  choose(index) {
    this.#keepInStep();
    this.#heard = this.#players[index];
    for (const player of this.#players) player.muted = player !== this.#heard;
  }

  /** @type {import("../shared/transport.js").Engine["start"]} */
  start(from, until, loopFrom, onEnd) {
    clearInterval(this.#timer);
    this.#playFrom(from);
    let checks = 0;
    this.#timer = setInterval(() => {
      if (this.position() < until && !this.#heard.ended) {
        if (++checks % 100 === 0) this.#keepInStep();
      } else if (loopFrom === null) {
        onEnd();
      } else {
        this.#playFrom(loopFrom);
      }
    }, 10);
  }

  /** @param {number} at */
  stop(at) {
    clearInterval(this.#timer);
    for (const player of this.#players) {
      player.pause();
      player.currentTime = at;
    }
  }

  position() {
    return this.#heard.currentTime;
  }

  /** @param {number} time */
  #playFrom(time) {
    for (const player of this.#players) {
      player.currentTime = time;
      // A play that is interrupted by a pause is rejected, and that is no error.
      player.play().catch(() => {});
    }
  }

  #keepInStep() {
    for (const player of this.#players) {
      const hasStrayed = Math.abs(player.currentTime - this.position()) > TOLERANCE;
      if (hasStrayed && !player.seeking) player.currentTime = this.position();
    }
  }
}
