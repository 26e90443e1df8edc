/** The progress of what runs in the background, and the wait for a first result. */

import { all, make, one } from "../shared/dom.js";
import { clock } from "../shared/numbers.js";
import { request } from "./api.js";
import { complain, counted, explained, tell } from "./messages.js";
import { isRunning, listeners, onChange, routeOf, start, state, sync } from "./store.js";

/** @typedef {import("./types.js").Task} Task */

/** @param {Task["kind"]} kind @param {boolean} keep */
function stopButton(kind, keep) {
  const onclick = () => request(routeOf("stop"), { kind, keep }).then(sync, complain);
  return make("button", { className: keep ? "keep" : "cancel", onclick }, keep ? "Stop and keep" : "Cancel");
}

/** The elements stay from one status to the next, so that a button keeps the focus. @param {HTMLElement} slot
 * @param {Task} task */
function showProgress(slot, { kind, stage, done, seconds_left: left, stopping }) {
  if (!slot.hasChildNodes()) {
    const buttons = [...(kind === "refine" ? [stopButton(kind, true)] : []), stopButton(kind, false)];
    slot.append(
      make(
        "div",
        { className: "row spread" },
        make("span", { className: "stage" }),
        make("span", { className: "note" }),
      ),
      make("progress", { ariaLabel: "Progress" }),
      make("div", { className: "row" }, ...buttons),
    );
  }
  one(".stage", slot).textContent = stopping ? "Stopping…" : `${stage[0].toUpperCase()}${stage.slice(1)}…`;
  one(".note", slot).textContent = left === null || stopping ? "" : `${clock(Math.ceil(left))} left`;
  if (done === null) one("progress", slot).removeAttribute("value");
  else one("progress", slot).setAttribute("value", String(done));
  slot.querySelector(".keep")?.toggleAttribute("disabled", stopping || stage !== "refining" || !done);
}

listeners.status.push(({ tasks }) => {
  for (const slot of all("[data-task]")) {
    const task = tasks.find(({ kind }) => kind === slot.dataset.task);
    if (task) showProgress(slot, task);
    else slot.replaceChildren();
  }
});

onChange(({ speakers }) => {
  const [hasResult, isLooking] = [speakers.length > 0, isRunning("learn")];
  const error = state.status?.outcomes.find(({ kind }) => kind === "learn")?.error;
  const text = error && error.kind !== "Cancelled" && !isLooking ? explained(error) : "";
  one("#waiting").hidden = hasResult;
  one("#waiting > .note").hidden = !isLooking;
  one("#retry").hidden = isLooking;
  if (one("#no-result").textContent !== text) one("#no-result").textContent = text;
  for (const selector of ["#legend", "#selection"]) one(selector).hidden = !hasResult;
});

listeners.outcome.push(({ kind, error }) => {
  const count = state.project?.speakers.length;
  if (kind !== "learn" || !count || error?.kind === "Cancelled") return;
  if (error) complain(error);
  else if (!state.project?.question)
    tell(
      `Ready, with ${counted(count, "speaker")}${state.project?.noise ? ` and ${state.project.noise.savedAs ? "a noise" : "the rest"}` : ""}.`,
    );
});

one("#retry").onclick = () => start("find", { count: null });
