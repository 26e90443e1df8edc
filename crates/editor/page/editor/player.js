/** The one view and the one transport of the editor, and which tracks are heard. */

import { Transport } from "../shared/transport.js";
import { Viewport } from "../shared/viewport.js";
import { Refusal } from "./api.js";
import { levelClips, loadClip } from "./clips.js";
import { Engine } from "./engine.js";
import { complain } from "./messages.js";
import { listeners, state, sync } from "./store.js";

const engine = new Engine();
export const viewport = new Viewport();
export const transport = new Transport(engine);

/** Track 0 is the recording, and the stems follow. It sends `change`. */
class Mixer extends EventTarget {
  tracks = 1;
  original = false;
  /** The one track that is heard for a moment, whatever else is set, or 0. */
  isolated = 0;
  /** @type {Set<number>} */
  soloed = new Set();
  /** @type {Set<number>} */
  muted = new Set();

  /** @param {number} track */
  isHeard(track) {
    if (this.isolated) return track === this.isolated;
    if (this.original || this.tracks === 1) return track === 0;
    return track > 0 && (this.soloed.size > 0 ? this.soloed.has(track) : !this.muted.has(track));
  }

  /** @param {number} tracks */
  reset(tracks) {
    this.tracks = tracks;
    this.soloed.clear();
    this.muted.clear();
    this.compare(false);
  }

  /** @param {boolean} original */
  compare(original) {
    this.original = original;
    this.isolate(0);
  }

  /** @param {number} track */
  isolate(track) {
    this.isolated = track;
    engine.hear(Array.from({ length: this.tracks }, (_, track) => this.isHeard(track)));
    this.dispatchEvent(new Event("change"));
  }

  /** One solo ends the others, unless it is to `join` them. @param {number} track */
  solo(track, join = false) {
    const wasSoloed = this.soloed.delete(track);
    if (!join) this.soloed.clear();
    if (!wasSoloed) this.soloed.add(track);
    this.compare(false);
  }

  /** @param {number} track */
  mute(track) {
    if (!this.muted.delete(track)) this.muted.add(track);
    this.compare(false);
  }
}

export const mixer = new Mixer();

engine.onError = async (error) => {
  const revision = state.project?.revision;
  await sync();
  if (state.project?.revision !== revision || (error instanceof Refusal && error.kind === "Outdated")) return true;
  transport.pause();
  if (!state.isLost) complain(error);
  return false;
};

listeners.lost.push(() => transport.pause());

listeners.opened.push((project) => {
  viewport.reset(project?.recording.seconds ?? 1);
  transport.reset(viewport.seconds);
  mixer.reset(1);
});

/** The old sound plays on until the new has come. @param {import("./types.js").Project} project */
function renew({ recording }) {
  const now = Math.min(transport.position, recording.seconds - 1 / recording.rate);
  loadClip(Math.floor(now / recording.clipSeconds)).then(
    () => transport.resume(),
    () => {},
  );
}

/** Plays the stems as they are in a mix of this loudness, or with null as they are. @param {number | null} lufs */
export function hearLevelled(lufs) {
  levelClips(lufs);
  if (state.project) renew(state.project);
}

listeners.project.push((project) => {
  const tracks = 1 + project.speakers.length + (project.noise ? 1 : 0);
  if (tracks !== mixer.tracks) mixer.reset(tracks);
  renew(project);
});
