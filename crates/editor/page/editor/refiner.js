/** Training the refiner, and switching it on and off. */

import { one } from "../shared/dom.js";
import { clock } from "../shared/numbers.js";
import { complain, tell } from "./messages.js";
import { edit, isRunning, listeners, onChange, start, state } from "./store.js";

const used = /** @type {HTMLInputElement} */ (one("#refined"));
const effort = /** @type {HTMLSelectElement} */ (one("#effort"));

/** @param {import("./types.js").Project} project */
function describe({ refiner, overlapSeconds, speakers }) {
  if (refiner) {
    const mean = (/** @type {0 | 1} */ column) =>
      (refiner.forecasts.reduce((sum, forecast) => sum + forecast[column], 0) / refiner.forecasts.length).toFixed(1);
    return `On trial mixtures of these voices it gains ${mean(1)} dB, against ${mean(0)} dB without it.`;
  }
  const amount = speakers.length > 1 ? `People talk at once for ${clock(overlapSeconds)}. ` : "";
  return `${amount}A small network can learn to pull these voices apart better. It takes minutes, and you can go on working.`;
}

onChange((project) => {
  const sources = project.speakers.length + (project.noise?.savedAs ? 1 : 0);
  one("#refiner-note").textContent = describe(project);
  one("#refined-row").hidden = !project.refiner;
  one("#refine-row").hidden = isRunning("refine");
  one("#refine").textContent = project.refiner ? "Train it again" : "Train the refiner";
  one("#refine").toggleAttribute("disabled", sources < 2 || isRunning("learn"));
});

listeners.project.push(({ refiner }) => {
  used.checked = refiner?.used ?? false;
});

listeners.outcome.push(({ kind, error }) => {
  if (kind !== "refine" || error?.kind === "Cancelled" || state.project?.question) return;
  if (error) complain(error);
  else if (state.project?.refiner?.used) tell("The refiner is in use. Press V to hear an overlap.");
  else tell("The refiner does no better yet, so it is switched off. Train it for longer.");
});

one("#refine").onclick = () => start("refine", { effort: effort.value });
used.onchange = async () => {
  await edit("refined", { on: used.checked });
  used.checked = state.project?.refiner?.used ?? false;
};
