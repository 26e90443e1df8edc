/** Writing the stems, saving the voices, and the command that does the like. */

import { make, one } from "../shared/dom.js";
import { dialog } from "./dialogs.js";
import { complain, explained, sentence, tell } from "./messages.js";
import { hearLevelled } from "./player.js";
import { edit, isRunning, listeners, onChange, routeOf, start, state } from "./store.js";

/** @typedef {import("./types.js").Outcome} Outcome */
/** @typedef {import("./types.js").Obstacle} Obstacle */

const format = /** @type {HTMLSelectElement} */ (one("#format"));
const [gate, level, lufs, transcript] = ["#gate", "#level", "#lufs", "#transcript"].map(
  (selector) => /** @type {HTMLInputElement} */ (one(selector)),
);

/** The loudness of the levelled mix, if one is wanted. */
const loudness = () => (level.checked && format.value !== "none" ? lufs.valueAsNumber : null);

const LARGEST_TRANSCRIPT = 16 << 20;

const ACTIONS = {
  export: {
    slot: one("#exported"),
    task: "export",
    done: "The files are written.",
    there: "These files are there already:",
    replace: "Replace these files",
  },
  save: {
    slot: one("#voices-saved"),
    task: "save_voices",
    done: "The voices are saved.",
    there: "Other voices are saved under these names:",
    replace: "Replace these voices",
  },
};

/** What is said of a file that is in the way. @type {Record<Obstacle["standing"], string>} */
const REMARKS = {
  own: "",
  changed: "changed since it was written",
  other: "written by a command",
  unknown: "no record that separate wrote it",
};

/** @param {keyof typeof ACTIONS} kind @param {Obstacle[]} agreed What the user is willing to lose. */
async function run(kind, agreed) {
  ACTIONS[kind].slot.replaceChildren();
  const file = kind === "export" ? transcript.files?.[0] : undefined;
  if (file && file.size > LARGEST_TRANSCRIPT) return complain(new Error(`${file.name} is too large for a transcript`));
  const bytes = await file?.arrayBuffer().catch((error) => void complain(error));
  if (file && !bytes) return;
  start(ACTIONS[kind].task, {
    flac: format.value === "flac",
    no_stems: format.value === "none",
    level: loudness(),
    transcript: bytes ? [file?.name, [...new Uint8Array(bytes)]] : null,
    agreed,
  });
}

/** Lists all that would be lost, over a button that agrees to it. @param {keyof typeof ACTIONS} kind
 * @param {Obstacle[]} obstacles */
function questionOn(kind, obstacles) {
  const items = obstacles.map(({ name, standing, stale }) => {
    const remark = stale
      ? make("span", { className: "note" }, "will be deleted")
      : make("strong", {}, REMARKS[standing]);
    return make("li", { className: "row spread" }, name, remark);
  });
  const { there, replace } = ACTIONS[kind];
  return [
    make("div", { className: "warning obstacles" }, there, make("ul", {}, ...items)),
    make("button", { className: "replace", onclick: () => run(kind, obstacles) }, replace),
  ];
}

export function showExport() {
  if (state.project?.speakers.length) dialog("#export").showModal();
}

function showCommand() {
  if (!state.project) return;
  const { line, readsLabels } = state.project.commands[format.value === "flac" ? "flac" : "wav"];
  const flags = format.value === "none" ? " --no-stems" : loudness() === null ? "" : ` --level=${loudness()}`;
  const notes = [
    readsLabels
      ? "It reads the exported labels and learns afresh, so its tracks differ a little."
      : `It finds the turns afresh${state.project.microphones ? ", without your corrections" : ""}.`,
    state.project.noise?.savedAs ? "It finds the noise by itself." : "",
  ];
  one("#command").textContent = line + flags;
  one("#command-note").textContent = notes.join(" ");
  one("#copy").textContent = "Copy";
}

/** @param {Outcome} outcome */
function showOutcome({ kind, error, files, notices, obstacles }) {
  if ((kind !== "export" && kind !== "save") || error?.kind === "Cancelled") return;
  const { slot, done } = ACTIONS[kind];
  if (obstacles.length > 0) {
    slot.replaceChildren(...questionOn(kind, obstacles));
  } else if (error) {
    slot.replaceChildren(make("p", { className: "failure" }, explained(error)));
  } else {
    const links = files.map((name) =>
      make("a", { href: routeOf(`exported/${encodeURIComponent(name)}`), download: name }, name),
    );
    const notes = notices.map((notice) => make("p", { className: "note" }, sentence(notice)));
    slot.replaceChildren(make("strong", {}, done), make("div", { className: "row" }, ...links), ...notes);
  }
  if (dialog("#export").open) return;
  if (error || obstacles.length > 0) showExport();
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
listeners.opened.push(() => {
  transcript.value = "";
});
for (const choice of [format, level, lufs, transcript]) {
  choice.onchange = () => {
    if (!lufs.reportValidity()) lufs.value = lufs.defaultValue;
    level.disabled = format.value === "none";
    one("#level-note").hidden = loudness() === null;
    hearLevelled(loudness());
    showCommand();
    ACTIONS.export.slot.replaceChildren();
  };
}
gate.onchange = async () => {
  await edit("gate", { on: gate.checked });
  gate.checked = state.project?.gate ?? false;
};
one("#show-export").onclick = showExport;
one("#export-stems").onclick = () => run("export", []);
one("#save-voices").onclick = () => run("save", []);
one("#copy").onclick = () =>
  navigator.clipboard
    .writeText(one("#command").textContent)
    .then(() => one("#copy").replaceChildren("Copied"), complain);
