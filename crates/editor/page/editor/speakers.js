/** Who the sources are: their number, saved voices, a noise, and two who are one. */

import { make, one } from "../shared/dom.js";
import { clamp, clock } from "../shared/numbers.js";
import { fetchLibrary } from "./api.js";
import { ask, choice } from "./dialogs.js";
import { complain, sentence } from "./messages.js";
import { edit, isRunning, onChange, start, state } from "./store.js";

/** @typedef {import("./types.js").Project} Project */

/** Presses of + and − that come within this many milliseconds make one change. */
const PATIENCE_MS = 700;
/** The number of speakers that is being asked for, or 0. */
let wanted = 0;
let waiting = 0;

/** @param {string} text */
const note = (text) => make("p", { className: "note" }, text);
/** @param {string} text */
const warning = (text) => make("p", { className: "warning" }, sentence(text));
/** @param {number} seconds */
const heardFor = (seconds) => make("span", { className: "note" }, `learned from ${clock(seconds)}`);

/** @param {number} change */
function recount(change) {
  if (!state.project) return;
  const count = state.project.speakers.length;
  wanted = clamp((wanted || count) + change, 1, state.project.mostSpeakers);
  clearTimeout(waiting);
  waiting = setTimeout(async () => {
    if (wanted !== count) await start("find", { count: wanted });
    waiting = 0;
    if (state.project) show(state.project);
  }, PATIENCE_MS);
  show(state.project);
}

async function pickVoices() {
  const { saved, unreadable } = await fetchLibrary();
  const voices = saved.filter((voice) => !voice.steady);
  const isUsed = (/** @type {string} */ name) =>
    state.project?.speakers.some(({ savedAs }) => savedAs === name) ?? false;
  const boxes = voices.map(({ name, seconds }) => choice("checkbox", isUsed(name), name, heardFor(seconds)));
  const ticked = () => voices.filter((_, index) => boxes[index].input.checked).map(({ name }) => name);
  const advice = voices.length
    ? "Tick those who may be in this recording. Everyone else is found too."
    : "No voices are saved yet. Name the people in a recording, and then choose Save the voices under Export.";
  const body = [note(advice), ...boxes.map((box) => box.row), ...unreadable.map(warning)];
  if (await ask({ title: "Saved voices", body, answer: "Find these voices", isReady: () => ticked().length > 0 })) {
    start("use_saved", { names: ticked() });
  }
}

async function pickNoise() {
  const noises = (await fetchLibrary()).saved.filter((noise) => noise.steady);
  const [present, isRest] = [state.project?.noise, state.project?.rest ?? false];
  const options = [
    {
      ...choice("radio", !isRest && !present?.savedAs, "Leave it with the voices"),
      apply: () => edit("rest", { on: false }),
    },
    { ...choice("radio", isRest, "Give steady noise a track of its own"), apply: () => edit("rest", { on: true }) },
    ...noises.map(({ name, seconds }) => ({
      ...choice("radio", present?.savedAs === name, `Use the saved noise ${name}`, heardFor(seconds)),
      apply: () => start("use_noise", { name }),
    })),
  ];
  const picked = () => options.find(({ input }) => input.checked);
  const before = picked();
  const advice =
    "Hum, hiss and fans need no example. A saved noise does best beside voices that were saved without it.";
  const body = [...options.map(({ row }) => row), note(advice)];
  if (await ask({ title: "Background noise", body, answer: "Apply", isReady: () => picked() !== before }))
    picked()?.apply();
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
  one("#learning").hidden = count === 0;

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
one("#show-saved").onclick = () => pickVoices().catch(complain);
one("#show-noise").onclick = () => pickNoise().catch(complain);
one("#show-merge").onclick = merge;
onChange(show);
