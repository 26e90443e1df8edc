/** Dialogs, and one of them that asks whatever is needed. */

import { all, make, one } from "../shared/dom.js";
import { icon } from "../shared/icons.js";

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
  one("#question-title").textContent = title;
  one("#question-body").replaceChildren(...body);
  one("#answer").textContent = answer;
  one("#answer").onclick = () => box.close("yes");
  box.onchange = () => one("#answer").toggleAttribute("disabled", !isReady());
  box.dispatchEvent(new Event("change"));
  box.returnValue = "";
  box.showModal();
  return new Promise((resolve) => {
    box.onclose = () => resolve(box.returnValue === "yes");
  });
}

for (const box of /** @type {HTMLDialogElement[]} */ (all("dialog"))) {
  const close = make("button", { className: "quiet square close", ariaLabel: "Close" }, icon("close"));
  close.onclick = () => box.close();
  box.setAttribute("closedby", "any");
  box.append(close);
}
