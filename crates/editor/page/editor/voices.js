/** What is in the store: choosing saved voices or a saved noise, and deleting a voice. */

import { make, one } from "../shared/dom.js";
import { clock } from "../shared/numbers.js";
import { fetchLibrary, request } from "./api.js";
import { ask, choice } from "./dialogs.js";
import { complain, dated, note, warning } from "./messages.js";
import { edit, start, state } from "./store.js";

/** @typedef {import("./types.js").Library["saved"][number]} Saved */

/** Its name, over where it came from. @param {string} title @param {Saved} saved */
function described(title, { seconds, origin, saved }) {
  const details = [`${clock(seconds)} of ${origin ?? "sound"}`, ...(saved ? [dated(saved)] : [])];
  return make("span", { className: "described" }, title, make("span", { className: "note" }, details.join(" · ")));
}

/** @param {Saved} voice */
async function forget(voice) {
  const body = [
    described(voice.name, voice),
    note("Its refiners are deleted too. Projects that use it keep their own copy."),
  ];
  if (await ask({ title: "Delete this saved voice?", body, answer: "Delete it" })) {
    await request("forget", { name: voice.name });
  }
  await pickVoices();
}

async function pickVoices() {
  const { saved, unreadable } = await fetchLibrary();
  const voices = saved.filter((voice) => !voice.steady);
  const isUsed = (/** @type {string} */ name) =>
    state.project?.speakers.some(({ savedAs }) => savedAs === name) ?? false;
  const boxes = voices.map((voice) => choice("checkbox", isUsed(voice.name), described(voice.name, voice)));
  const rows = voices.map((voice, index) => {
    const onclick = () => forget(voice).catch(complain);
    const button = make("button", { className: "quiet forget", ariaLabel: `Delete ${voice.name}`, onclick }, "Delete");
    return make("div", { className: "row spread" }, boxes[index].row, button);
  });
  const ticked = () => voices.filter((_, index) => boxes[index].input.checked).map(({ name }) => name);
  const advice = voices.length
    ? "Tick those who may be in this recording. Everyone else is found too."
    : "No voices are saved yet. Name the people in a recording, and then choose Save the voices under Export.";
  const body = [note(advice), ...rows, ...unreadable.map(warning)];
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
    ...noises.map((noise) => ({
      ...choice("radio", present?.savedAs === noise.name, described(`Use the saved noise ${noise.name}`, noise)),
      apply: () => start("use_noise", { name: noise.name }),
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

one("#show-saved").onclick = () => pickVoices().catch(complain);
one("#show-noise").onclick = () => pickNoise().catch(complain);
