/** Writing the stems, saving the voices, and the command that does the like. */

import { make, one } from "../shared/dom.js";
import { dialog } from "./dialogs.js";
import { complain, explained, sentence, tell } from "./messages.js";
import { edit, isRunning, listeners, onChange, start, state } from "./store.js";

/** @typedef {import("./types.js").Outcome} Outcome */

const format = /** @type {HTMLSelectElement} */ (one("#format"));
const gate = /** @type {HTMLInputElement} */ (one("#gate"));

const ACTIONS = {
  export: { slot: one("#exported"), task: "export", done: "The tracks and labels are written." },
  save: { slot: one("#voices-saved"), task: "save_voices", done: "The voices are saved." },
};

/** @param {keyof typeof ACTIONS} kind @param {boolean} replace */
function run(kind, replace) {
  ACTIONS[kind].slot.replaceChildren();
  start(ACTIONS[kind].task, { flac: format.value === "flac", replace });
}

export function showExport() {
  if (state.project?.speakers.length) dialog("#export").showModal();
}

function showCommand() {
  if (!state.project) return;
  const { line, readsLabels } = state.project.commands[format.value];
  const notes = [
    readsLabels
      ? "It reads the exported labels and learns afresh, so its tracks differ a little."
      : "It finds the turns afresh.",
    state.project.noise?.savedAs ? "It finds the noise by itself." : "",
  ];
  one("#command").textContent = line;
  one("#command-note").textContent = notes.join(" ");
  one("#copy").textContent = "Copy";
}

/** @param {Outcome} outcome */
function showOutcome({ kind, error, files, notices }) {
  if ((kind !== "export" && kind !== "save") || error?.kind === "Cancelled") return;
  const { slot, done } = ACTIONS[kind];
  if (error?.kind === "Exists") {
    const replace = make("button", { className: "replace", onclick: () => run(kind, true) }, "Replace what is there");
    slot.replaceChildren(make("p", { className: "warning" }, sentence(error.message)), replace);
  } else if (error) {
    slot.replaceChildren(make("p", { className: "failure" }, explained(error)));
  } else {
    const links = files.map((name) =>
      make("a", { href: `exported/${encodeURIComponent(name)}`, download: name }, name),
    );
    const notes = notices.map((notice) => make("p", { className: "note" }, sentence(notice)));
    slot.replaceChildren(make("strong", {}, done), make("div", { className: "row" }, ...links), ...notes);
  }
  if (dialog("#export").open) return;
  if (error) showExport();
  else tell(done);
}

onChange(({ speakers }) => {
  one("#show-export").toggleAttribute("disabled", speakers.length === 0);
  one("#export-stems").toggleAttribute("disabled", isRunning("export"));
  one("#save-voices").toggleAttribute("disabled", isRunning("save"));
});

listeners.project.push((project) => {
  one("#export-folder").textContent = project.recording.folder;
  gate.checked = project.gate;
  showCommand();
  // What was written is no longer what is heard.
  for (const { slot } of Object.values(ACTIONS)) slot.replaceChildren();
});

listeners.outcome.push(showOutcome);
format.onchange = showCommand;
gate.onchange = async () => {
  await edit("gate", { on: gate.checked });
  gate.checked = state.project?.gate ?? false;
};
one("#show-export").onclick = showExport;
one("#export-stems").onclick = () => run("export", false);
one("#save-voices").onclick = () => run("save", false);
one("#copy").onclick = () =>
  navigator.clipboard
    .writeText(one("#command").textContent)
    .then(() => one("#copy").replaceChildren("Copied"), complain);
