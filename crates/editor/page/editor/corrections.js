/** What can be said of the selection, by a button or by a key, and taking it back. */

import { make, one } from "../shared/dom.js";
import { DIGITS } from "../shared/keys.js";
import { clock } from "../shared/numbers.js";
import { pullBoundary } from "./boundaries.js";
import { ask, choice } from "./dialogs.js";
import { badge } from "./lanes.js";
import { tell } from "./messages.js";
import { transport } from "./player.js";
import { act, edit, listeners, start, state } from "./store.js";
import { touching } from "./stretches.js";

/** @typedef {import("./types.js").Span} Span */
/** @typedef {import("./types.js").Project} Project */

/** An action that needs a selection and a result. @param {(span: Span, project: Project, key: number) => unknown} action */
function onSelection(action) {
  return (/** @type {unknown} */ key) => {
    if (!state.project?.speakers.length) tell("There is nothing to correct until the speakers are found.");
    else if (!transport.selection) tell("Select a stretch first: drag across it, or press I and O as it plays.");
    else action(transport.selection, state.project, typeof key === "number" ? key : 0);
  };
}

/** The seconds of a stretch for which each speaker has the floor. @param {Span} span @param {Project} project */
function secondsOfEach(span, project) {
  const seconds = project.speakers.map(() => 0);
  for (const [from, to, speakers] of touching(project.turns, span)) {
    for (const speaker of speakers) seconds[speaker] += Math.min(to, span[1]) - Math.max(from, span[0]);
  }
  return seconds;
}

const give = onSelection(
  (span, project, speaker) => project.speakers[speaker] && edit("give", { span, speakers: [speaker] }),
);
const add = onSelection((span, project, speaker) => project.speakers[speaker] && edit("add", { span, speaker }));

const giveToRest = onSelection((span) => edit("give", { span, speakers: [] }));

const giveToSeveral = onSelection(async (span, project) => {
  if (project.speakers.length <= 2) return edit("give", { span, speakers: [...project.speakers.keys()] });
  const seconds = secondsOfEach(span, project);
  const boxes = project.speakers.map(({ name }, speaker) =>
    choice("checkbox", seconds[speaker] > 0, badge(speaker), name),
  );
  const ticked = () => [...boxes.keys()].filter((speaker) => boxes[speaker].input.checked);
  const [body, isReady] = [boxes.map((box) => box.row), () => ticked().length > 0];
  const isAgreed = await ask({ title: "Who speaks here?", body, answer: "Give it to them", isReady });
  return isAgreed && edit("give", { span, speakers: ticked() });
});

const markExample = onSelection((span, project) => {
  const seconds = secondsOfEach(span, project);
  return edit("example", { span, speaker: seconds.indexOf(Math.max(...seconds)) });
});

const [confirm, exclude, clear] = ["confirm", "exclude", "clear"].map((name) =>
  onSelection((span) => edit(name, { span })),
);

const addSpeaker = onSelection((span) => start("add_speaker", { span }));

/** @param {"undo" | "redo"} action */
async function travel(action) {
  const what = state.project?.[action];
  if ((await act(action)) && what) tell(`${action === "undo" ? "Undid" : "Redid"} ${what}.`);
}

function showSelection() {
  const [span, project] = [transport.selection, state.project];
  const isShown = Boolean(span && project?.speakers.length);
  one("#tools").hidden = !isShown;
  one("#hint").hidden = isShown;
  if (!span || !project) return;
  one("#range").textContent = `${clock(span[0], 2)} – ${clock(span[1], 2)}`;
  const seconds = secondsOfEach(span, project);
  const speaking = [...seconds.keys()].filter((speaker) => seconds[speaker] > 0.01);
  const isUniform = speaking.every((speaker) => seconds[speaker] > span[1] - span[0] - 0.01);
  const buttons = [...one("#give").children];
  const pressed = speaking.length > 1 ? seconds.length : (speaking[0] ?? buttons.length - 1);
  for (const [index, button] of buttons.entries()) {
    button.ariaPressed = String(isUniform && index === pressed);
  }
}

/** @param {Project} project */
function showProject({ speakers, undo, redo }) {
  const names = speakers.map(({ name }) => name);
  if (one("#give").dataset.names !== JSON.stringify(names)) {
    one("#give").dataset.names = JSON.stringify(names);
    const buttons = names.map((name, speaker) => {
      const title = `Key ${speaker + 1}. With Shift, they speak as well`;
      return make(
        "button",
        { title, onclick: (event) => (event.shiftKey ? add : give)(speaker) },
        badge(speaker),
        name,
      );
    });
    const several = make("button", { title: "Key A", onclick: giveToSeveral }, names.length > 2 ? "Several…" : "Both");
    const rest = make(
      "button",
      { title: "Key R. It is music or noise, and nobody's speech", onclick: giveToRest },
      "Rest",
    );
    one("#give").replaceChildren(...buttons, ...(names.length > 1 ? [several] : []), rest);
  }
  Object.assign(one("#undo"), { disabled: !undo, title: `Undo ${undo ?? ""} (Ctrl+Z)` });
  Object.assign(one("#redo"), { disabled: !redo, title: `Redo ${redo ?? ""} (Ctrl+Shift+Z)` });
  showSelection();
}

/** @type {import("../shared/keys.js").Shortcut[]} */
export const correctionKeys = [
  { keys: DIGITS, shown: "1…8", does: "Give the selection to a speaker", run: give },
  { keys: DIGITS.map((digit) => `Shift+${digit}`), shown: "Shift+1…8", does: "They speak in it too", run: add },
  { keys: ["A"], does: "Give it to both, or to several", run: giveToSeveral },
  { keys: ["R"], does: "Give it to the rest: it is nobody's speech", run: giveToRest },
  { keys: ["K"], does: "It is right as it is", run: confirm },
  { keys: ["E"], does: "It is a good example", run: markExample },
  { keys: ["X"], does: "Learn nothing from it", run: exclude },
  { keys: ["Delete", "Backspace"], shown: "Delete", does: "Forget what was said of it", run: clear },
  { keys: ["B"], does: "Move a boundary that is near to here", run: pullBoundary },
  { keys: ["Ctrl+Z"], does: "Undo", run: () => travel("undo") },
  { keys: ["Ctrl+Shift+Z", "Ctrl+Y"], shown: "Ctrl+Shift+Z", does: "Redo", run: () => travel("redo") },
];

one("#confirm").onclick = confirm;
one("#example").onclick = markExample;
one("#exclude").onclick = exclude;
one("#clear").onclick = clear;
// The first click of a double click has added them.
one("#add-speaker").onclick = (event) => event.detail > 1 || addSpeaker(event);
one("#undo").onclick = () => travel("undo");
one("#redo").onclick = () => travel("redo");
listeners.project.push(showProject);
transport.addEventListener("change", showSelection);
