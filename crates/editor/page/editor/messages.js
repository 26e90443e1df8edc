/** Words for the user: what went wrong, and what to do about it. */

import { all, make, one } from "../shared/dom.js";
import { icon } from "../shared/icons.js";

/** How long a message stays, and how long the refusal of a change does. */
const SHOWN_MS = { message: 5000, refusal: 10_000 };
const MOST_SHOWN = 2;

/** A way on from each kind of error. @type {Record<string, string>} */
const ADVICE = {
  Outdated: "The page is up to date now, so try again.",
  Protected: "It has changed since you were asked, so export again.",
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

/** @param {number} seconds since 1970 */
export function dated(seconds) {
  return new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @param {string} text */
export const note = (text) => make("p", { className: "note" }, text);
/** @param {string} text */
export const warning = (text) => make("p", { className: "warning" }, sentence(text));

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
  setTimeout(() => message.remove(), SHOWN_MS.message);
}

/** An error stays until it is dismissed, or a change succeeds. It returns its element. @param {unknown} error */
export function complain(error) {
  const dialog = document.querySelector("dialog[open] > h2");
  if (!dialog) {
    const failure = Object.assign(show(explained(error), "failure complaint"), { role: "alert" });
    const onclick = () => failure.remove();
    failure.append(make("button", { className: "quiet square", ariaLabel: "Dismiss", onclick }, icon("close")));
    return failure;
  }
  const message = make("p", { className: "failure complaint", role: "alert" }, explained(error));
  dialog.after(message);
  dialog.parentElement?.addEventListener("close", () => message.remove(), { once: true });
  return message;
}

/** The user has just asked for this, and is looking, so it need not stay. @param {unknown} error */
export function refuse(error) {
  const message = complain(error);
  setTimeout(() => message.remove(), SHOWN_MS.refusal);
}

export function clearComplaints() {
  for (const complaint of all(".complaint")) complaint.remove();
}
