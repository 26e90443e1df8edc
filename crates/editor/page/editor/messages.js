/** Words for the user: what went wrong, and what to do about it. */

import { make, one } from "../shared/dom.js";
import { icon } from "../shared/icons.js";

const SHOWN_MS = 5000;
const MOST_SHOWN = 3;

/** A way on from each kind of error. @type {Record<string, string>} */
const ADVICE = {
  Outdated: "The page is up to date now, so try again.",
  Io: "Check the folder and the room on its disk, then try again.",
  NoSpeech: "To split other sounds, pick them under Saved voices.",
  TooFewExamples: "Select a longer stretch, with sound in it.",
  TooFewSources: "Add a speaker or a noise first.",
  NeedsWav: "Choose WAV.",
  ExamplesNotKept: "Find the speakers in this recording instead, with the buttons beside their number.",
  OutOfMemory: "Close other programs, then try again.",
};

/** @param {string} text */
export function sentence(text) {
  // A file's name keeps its case.
  const start = /^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
  return /[.!?]$/.test(start) ? start : `${start}.`;
}

/** @param {unknown} error A fault from the server, or anything that was thrown. */
export function explained(error) {
  const { kind = "", message = String(error) } = /** @type {Partial<import("./types.js").Fault>} */ (error);
  return `${sentence(message)} ${ADVICE[kind] ?? ""}`.trim();
}

/** Such as `1 overlap` and `3 overlaps`. @param {number} count @param {string} thing @param {string} things */
export function counted(count, thing, things = `${thing}s`) {
  return `${count} ${count === 1 ? thing : things}`;
}

/** @param {string} text @param {string} className */
function show(text, className) {
  const holder = one("#messages");
  const message = make("div", { className: `row spread ${className}` }, text);
  const others = [...holder.children].filter((other) => other.textContent !== text);
  holder.replaceChildren(...others.slice(1 - MOST_SHOWN), message);
  return message;
}

/** @param {string} text */
export function tell(text) {
  const message = show(text, "");
  setTimeout(() => message.remove(), SHOWN_MS);
}

/** An error stays until it is dismissed. @param {unknown} error */
export function complain(error) {
  const dialog = document.querySelector("dialog[open] > h2");
  if (!dialog) {
    const failure = Object.assign(show(explained(error), "failure"), { role: "alert" });
    const onclick = () => failure.remove();
    failure.append(make("button", { className: "quiet square", ariaLabel: "Dismiss", onclick }, icon("close")));
    return;
  }
  const message = make("p", { className: "failure", role: "alert" }, explained(error));
  dialog.after(message);
  dialog.parentElement?.addEventListener("close", () => message.remove(), { once: true });
}
