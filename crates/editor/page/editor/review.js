/** Stepping through the doubts, the overlaps and the turns, going to a time, and learning from what was corrected. */

import { make, one } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { clock, secondsOf } from "../shared/numbers.js";
import { SHORTEST } from "../shared/transport.js";
import { ask } from "./dialogs.js";
import { counted, note, tell } from "./messages.js";
import { transport, viewport } from "./player.js";
import { isRunning, onChange, start, state } from "./store.js";

/** @typedef {import("./types.js").Span} Span */
/** @typedef {import("./types.js").Project} Project */

/** Seconds that are played on each side of a stretch, and the most that are shown around a short one. */
const CONTEXT = 0.7;
const VIEW = 20;

const LISTS = {
  doubts: { key: "D", one: "doubtful stretch", many: "doubtful stretches" },
  overlaps: { key: "V", one: "overlap", many: "overlaps" },
};

/** Those of a list that are long enough to select. @param {"doubts" | "overlaps" | "turns"} list */
function stretchesOf(list) {
  /** @type {[number, number, ...unknown[]][]} */
  const stretches = state.project?.[list] ?? [];
  return stretches.filter(([from, to]) => to - from >= SHORTEST);
}

/** Where a step starts from: the selection or else the playhead, unless the user has scrolled away from that.
 * @param {boolean} isBack */
function placeOf(isBack) {
  const [selection, now, before] = [transport.selection, transport.position, isBack ? 0 : 1e-3];
  if (selection && selection[0] <= viewport.end && viewport.start <= selection[1]) return selection[0];
  if (viewport.holds(now)) return now - before;
  return isBack ? viewport.end : viewport.start - before;
}

/** Selects the stretch after or before the place, and plays it. It goes round at the ends.
 * @param {"doubts" | "overlaps" | "turns"} list @param {boolean} isBack */
function step(list, isBack) {
  const [stretches, place] = [stretchesOf(list), placeOf(isBack)];
  const found = isBack
    ? (stretches.findLast(([from]) => from < place) ?? stretches.at(-1))
    : (stretches.find(([from]) => from > place) ?? stretches[0]);
  if (!found) return tell(`There are no ${list}.`);
  const [from, to] = found;
  viewport.centre([from, to], Math.max(Math.min(viewport.span, VIEW), 1.2 * (to - from) + 4 * CONTEXT));
  transport.select([from, to], CONTEXT);
  transport.play(from - CONTEXT);
  one("#lanes").scrollIntoView({ block: "nearest" });
}

async function goToTime() {
  const field = make("input", { ariaLabel: "The time", placeholder: "12:30" });
  const isReady = () => secondsOf(field.value) <= transport.seconds;
  const body = [field, note(`Minutes and seconds, or seconds alone, up to ${clock(Math.floor(transport.seconds))}.`)];
  if (!(await ask({ title: "Go to a time", body, answer: "Go", isReady }))) return;
  const time = secondsOf(field.value);
  transport.select(null);
  transport.seek(time);
  viewport.centre([time, time]);
}

/** @param {Project} project */
function showCounts(project) {
  for (const list of /** @type {(keyof typeof LISTS)[]} */ (Object.keys(LISTS))) {
    const [stretches, words] = [stretchesOf(list), LISTS[list]];
    const at = stretches.findIndex(([from]) => from === transport.selection?.[0]);
    const all = stretches.length ? counted(stretches.length, words.one, words.many) : `No ${words.many}`;
    const place = at < 0 ? all : `${at + 1} of ${stretches.length} ${list}`;
    const text = project.speakers.length > 0 ? place : `${words.many[0].toUpperCase()}${words.many.slice(1)}`;
    if (one(`#${list} output`).textContent !== text) one(`#${list} output`).textContent = text;
    for (const button of one(`#${list}`).querySelectorAll("button")) button.disabled = stretches.length === 0;
  }
  const canLearn = project.needsLearning && project.speakers.length > 1 && !isRunning("learn", "refine");
  one("#relearn").toggleAttribute("disabled", !canLearn);
}

/** @type {import("../shared/keys.js").Shortcut[]} */
export const reviewKeys = [
  { keys: ["D", "Shift+D"], does: "Next or previous doubt", run: (key) => step("doubts", key === 1) },
  { keys: ["V", "Shift+V"], does: "Next or previous overlap", run: (key) => step("overlaps", key === 1) },
  { keys: ["T", "Shift+T"], does: "Next or previous turn", run: (key) => step("turns", key === 1) },
  { keys: ["G"], does: "Go to a time", run: goToTime },
];

for (const list of /** @type {(keyof typeof LISTS)[]} */ (Object.keys(LISTS))) {
  const button = (/** @type {string} */ way, /** @type {string} */ key) => {
    const ariaLabel = `${way} ${LISTS[list].one}`;
    const onclick = () => step(list, way === "Previous");
    const title = `${ariaLabel} (${key})`;
    return make("button", { className: "square", ariaLabel, title, onclick }, icon(way.toLowerCase()));
  };
  const { key } = LISTS[list];
  one(`#${list}`).append(make("output"), button("Previous", `Shift+${key}`), button("Next", key));
}
one("#clock").onclick = goToTime;
one("#relearn").onclick = () => start("relearn");
onChange(showCounts);
transport.addEventListener("change", () => state.project && showCounts(state.project));
