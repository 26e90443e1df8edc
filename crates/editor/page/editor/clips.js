/** The sound, a few seconds at a time. Only the clips that were last wanted are held. */

import { request } from "./api.js";
import { listeners, routeOf, state } from "./store.js";

/** The recording, and then each stem. @typedef {AudioBuffer[]} Clip */

const MOST_HELD = 16;

/** The least recently wanted come first. @type {Map<number, {coming: Promise<Clip>, clip?: Clip}>} */
const held = new Map();
listeners.project.push(() => held.clear());

/** The loudness of the levelled mix that the stems add up to, or null if they are as they will be written.
 * @type {number | null} */
let level = null;

/** @param {number | null} lufs */
export function levelClips(lufs) {
  level = lufs;
  held.clear();
}

/** @param {import("./types.js").Project} project @param {number} index */
async function fetchClip({ revision, recording, speakers, noise }, index) {
  const route = routeOf(`sound?revision=${revision}&clip=${index}${level === null ? "" : `&level=${level}`}`);
  const samples = new Float32Array(await (await request(route)).arrayBuffer());
  const [tracks, channels] = [1 + speakers.length + (noise ? 1 : 0), recording.channels];
  const length = samples.length / tracks / channels;
  return Array.from({ length: tracks }, (_, track) => {
    const buffer = new AudioBuffer({ length, sampleRate: recording.rate, numberOfChannels: channels });
    for (let channel = 0; channel < channels; channel++) {
      const start = (track * channels + channel) * length;
      buffer.copyToChannel(samples.subarray(start, start + length), channel);
    }
    return buffer;
  });
}

/** @param {number} index */
export function loadClip(index) {
  if (!state.project) return Promise.reject(new Error("no recording is open"));
  const entry = held.get(index) ?? { coming: fetchClip(state.project, index) };
  held.delete(index);
  held.set(index, entry);
  for (const old of [...held.keys()].slice(0, -MOST_HELD)) held.delete(old);
  entry.coming.then(
    (clip) => Object.assign(entry, { clip }),
    () => held.get(index) === entry && held.delete(index),
  );
  return entry.coming;
}

/** The clip, if it has arrived. @param {number} index */
export function heldClip(index) {
  return held.get(index)?.clip;
}
