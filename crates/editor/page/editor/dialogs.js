/** Dialogs, and one of them that asks whatever is needed. */

import { all, make, one } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { tell } from "./messages.js";
import { listeners } from "./store.js";

/** Resolves the question that is being asked. @type {((isAgreed: boolean) => void) | null} */
let settle = null;
let lineup = "";

/** @param {string} selector */
export function dialog(selector) {
  return /** @type {HTMLDialogElement} */ (one(selector));
}

/** A box to tick, or with the type `radio` one of a set. @param {string} type @param {boolean} checked
 * @param {(Node | string)[]} label */
export function choice(type, checked, ...label) {
  const input = make("input", { type, name: "choice", checked });
  return { input, row: make("label", { className: "row" }, input, ...label) };
}

/** Resolves to whether the user agreed. The button is off until `isReady`.
 * @param {{title: string, body: Node[], answer: string, isReady?: () => boolean}} question
 * @returns {Promise<boolean>} */
export function ask({ title, body, answer, isReady = () => true }) {
  const box = dialog("#question");
  withdraw();
  one("#question-title").textContent = title;
  one("#question-body").replaceChildren(...body);
  one("#answer").textContent = answer;
  box.oninput = () => one("#answer").toggleAttribute("disabled", !isReady());
  box.dispatchEvent(new Event("input"));
  box.showModal();
  return new Promise((resolve) => {
    settle = resolve;
  });
}

/** @param {boolean} isAgreed */
function reply(isAgreed) {
  dialog("#question").close();
  settle?.(isAgreed);
  settle = null;
}

/** Takes the question away, as if it had been declined. */
export function withdraw() {
  reply(false);
}

function closeAll() {
  withdraw();
  for (const box of /** @type {HTMLDialogElement[]} */ (all("dialog"))) box.close();
}

one("#answer").onclick = () => reply(true);
one("#decline").onclick = withdraw;
// This event comes late, and another question may be open by then.
dialog("#question").onclose = () => dialog("#question").open || withdraw();
dialog("#question").onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
  event.preventDefault();
  one("#answer").click();
};
listeners.opened.push(closeAll);
listeners.lost.push(closeAll);
listeners.project.push((project) => {
  if (project.lineup !== lineup && lineup && settle) {
    withdraw();
    tell("The speakers have changed, so that question is closed.");
  }
  lineup = project.lineup;
});

for (const box of /** @type {HTMLDialogElement[]} */ (all("dialog"))) {
  const close = make("button", { className: "quiet square close", ariaLabel: "Close" }, icon("close"));
  close.onclick = () => box.close();
  box.setAttribute("closedby", "any");
  box.append(close);
}
