/** What the pointer can do with turns: select one, snap to its ends, and drag them. */

import { clamp } from "../shared/numbers.js";
import { areEdgesOn, previewTurns, trackOf } from "./lanes.js";
import { tell } from "./messages.js";
import { transport } from "./player.js";
import { edit, state } from "./store.js";
import { firstAfter, isTurnOf, nearestChange, turnsOf } from "./stretches.js";

/** @typedef {import("./types.js").Turn} Turn */

/** The most seconds that a key pulls a boundary by. */
const PULL = 2;

/** @param {number} from @param {number} to */
async function move(from, to, seen = state.project) {
  if (from !== to && (await edit("move", { from, to }, seen))) {
    tell(`Moved the boundary ${Math.abs(to - from).toFixed(2)} s ${to < from ? "earlier" : "later"}.`);
  }
}

/** The index of the turn that starts near a time, or 0. Where changes crowd, none can be aimed at.
 * @param {Turn[]} turns @param {number} time @param {number} reach */
function changeNear(turns, time, reach) {
  if (turns.length < 2) return 0;
  const index = nearestChange(turns, time);
  const hasRoom = turns[index][1] - turns[index - 1][0] > 6 * reach;
  return hasRoom && Math.abs(turns[index][0] - time) < reach ? index : 0;
}

/** @type {import("../shared/gestures.js").Hooks} */
export const turnGestures = {
  snap(time, reach) {
    const turns = state.project?.turns ?? [];
    const index = changeNear(turns, time, reach);
    return index ? turns[index][0] : time;
  },

  doubleClick(view, time) {
    const [turns, speakers] = [state.project?.turns ?? [], state.project?.speakers ?? []];
    const own = turnsOf(turns, trackOf(view) - 1, speakers).find(([start, end]) => start <= time && time < end);
    const turn = own ?? turns[firstAfter(turns, time)];
    if (!turn) return;
    transport.select([turn[0], turn[1]]);
    transport.play(turn[0]);
  },

  grab(view, time, reach) {
    const [turns, speakers, source] = [state.project?.turns ?? [], state.project?.speakers ?? [], trackOf(view) - 1];
    const [index, seen] = [changeNear(turns, time, reach), state.project];
    if (!index || !areEdgesOn()) return null;
    const [before, after] = [turns[index - 1], turns[index]];
    if (isTurnOf(before, source, speakers) === isTurnOf(after, source, speakers)) return null;
    // It stops at the next change, and so can take a turn away altogether.
    const within = (/** @type {number} */ to) => clamp(to, before[0], after[1]);
    return {
      move(to) {
        previewTurns(
          turns.toSpliced(index - 1, 2, [before[0], within(to), before[2]], [within(to), after[1], after[2]]),
        );
      },
      async drop(to) {
        await move(after[0], within(to), seen);
        previewTurns(null);
      },
      cancel: () => previewTurns(null),
    };
  },
};

/** Moves the change of speakers that is nearest to the playhead there, if it is near. */
export function pullBoundary() {
  const [turns, to] = [state.project?.turns ?? [], transport.position];
  const from = turns.length > 1 ? turns[nearestChange(turns, to)][0] : Infinity;
  if (Math.abs(to - from) <= PULL) move(from, to);
  else tell(`There is no boundary within ${PULL} s of the playhead.`);
}
