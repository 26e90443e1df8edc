/** Who the sources are: their number, two who are one, and what is doubtful about them. */

import { all, make, one } from "../shared/dom.js";
import { clamp } from "../shared/numbers.js";
import { ask } from "./dialogs.js";
import { dated, note, warning } from "./messages.js";
import { edit, isRunning, onChange, start, state } from "./store.js";

/** @typedef {import("./types.js").Project} Project */

/** Presses of + and − that come within this many milliseconds make one change. */
const PATIENCE_MS = 700;
/** The number of speakers that is being asked for, or 0. */
let wanted = 0;
let waiting = 0;

/** @param {number} change */
function recount(change) {
  if (!state.project) return;
  const [seen, count] = [state.project, state.project.speakers.length];
  wanted = clamp((wanted || count) + change, 1, state.project.mostSpeakers);
  clearTimeout(waiting);
  waiting = setTimeout(async () => {
    if (wanted !== count) await start("find", { count: wanted }, seen);
    waiting = 0;
    if (state.project) show(state.project);
  }, PATIENCE_MS);
  show(state.project);
}

async function merge() {
  const speakers = state.project?.speakers ?? [];
  const list = (/** @type {string} */ ariaLabel, /** @type {number} */ selected) =>
    make(
      "select",
      { ariaLabel },
      ...speakers.map(({ name }, index) => new Option(name, "", false, index === selected)),
    );
  const [from, into] = [list("Who is merged", speakers.length - 1), list("Into whom", 0)];
  const body = [
    note("For one person who was taken for two. All the turns of the first go to the second."),
    make("div", { className: "row" }, from, "is really", into),
  ];
  const isReady = () => from.selectedIndex !== into.selectedIndex;
  if (await ask({ title: "Merge two speakers", body, answer: "Merge", isReady })) {
    edit("merge", { speaker: from.selectedIndex, into: into.selectedIndex });
  }
}

/** A warning in words, with a button if there is a remedy. @param {import("./types.js").Warning} doubt
 * @param {Project} project */
function worded(doubt, { speakers }) {
  const remedy = (/** @type {string} */ label, /** @type {() => unknown} */ onclick) =>
    make("button", { onclick }, label);
  switch (doubt.kind) {
    case "alike": {
      const [into, speaker] = doubt.speakers;
      const text = `${speakers[into].name} and ${speakers[speaker].name} are hard to tell apart, and may be one person.`;
      return [text, remedy("Merge them", () => edit("merge", { speaker, into }))];
    }
    case "two_people": {
      const count = speakers.length + 1;
      const text = `${speakers[doubt.speaker].name} seems to be two people.`;
      return [text, remedy(`Find ${count} speakers`, () => start("find", { count }))];
    }
    case "unheard":
      return [`${speakers[doubt.speaker].name} is hardly heard alone. Mark an example of them, or merge them.`];
    case "absent":
      return [`Nobody sounds like ${speakers[doubt.speaker].name}. If they are there, merge them with their turns.`];
    case "fewer":
      return ["No more people than these can be told apart. Select some of another's speech, and choose New speaker."];
    case "unknown_voice":
      return ["One voice matches nobody. It is among the doubts: select it, and choose New speaker."];
    case "little_speech":
      return ["There is too little speech to tell voices apart reliably. Listen to every turn."];
    case "not_talk":
      return ["This does not sound like talk, so the speakers may mean nothing."];
    case "no_turns":
      return ["No clear turns were found, so these sources are separated throughout."];
  }
}

/** @param {Project} project @param {boolean} isBusy */
function showEarlier({ earlier }, isBusy) {
  one("#earlier").hidden = !earlier;
  one("#carry-over").toggleAttribute("disabled", isBusy);
  if (!earlier) return;
  const project = `${earlier.name} (${earlier.speakers.join(", ")} · ${dated(earlier.changed)})`;
  const text = `This may be a new version of ${project}: it is just as long.`;
  if (one("#earlier > span").textContent !== text) one("#earlier > span").textContent = text;
}

/** @param {Project} project */
function show(project) {
  const [count, isBusy] = [project.speakers.length, isRunning("learn", "refine")];
  if (!waiting && !isBusy) wanted = 0;
  const number = String(wanted || count || "–");
  if (one("#count").textContent !== number) one("#count").textContent = number;
  const allowed = {
    fewer: (wanted || count) > 1,
    more: (wanted || count) < project.mostSpeakers,
    "show-saved": true,
    "show-noise": count > 0,
    "show-merge": count > 1,
    "add-speaker": count < project.mostSpeakers,
  };
  for (const [id, isAllowed] of Object.entries(allowed))
    one(`#${id}`).toggleAttribute("disabled", isBusy || !isAllowed);
  for (const part of all(".learns")) part.hidden = project.microphones;
  one("#microphones").hidden = !project.microphones;
  one("#learning").hidden = count === 0;
  showEarlier(project, isBusy);

  const notices = state.status?.notices ?? [];
  const shown = `${project.revision} ${notices.length}`;
  if (one("#warnings").dataset.shown === shown) return;
  one("#warnings").dataset.shown = shown;
  const doubts = project.warnings.filter(() => count > 0);
  const worries = doubts.map((doubt) => make("p", { className: "warning" }, ...worded(doubt, project)));
  one("#warnings").replaceChildren(...worries, ...notices.map(warning));
}

one("#fewer").onclick = () => recount(-1);
one("#more").onclick = () => recount(1);
one("#carry-over").onclick = () => start("carry_over");
one("#show-merge").onclick = merge;
onChange(show);
