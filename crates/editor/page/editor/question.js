/** The server holds back a change that would lose a person or the refiner. This asks the user about it. */

import { make } from "../shared/dom.js";
import { ask, withdraw } from "./dialogs.js";
import { counted } from "./messages.js";
import { act, listeners, state } from "./store.js";

let isAsking = false;

/** @param {import("./types.js").Loss} loss */
function worded({ speakers, refiner }) {
  const sentences = speakers.map(({ name, corrections }) => {
    const lost = corrections > 0 ? `name and ${counted(corrections, "correction")}` : "name";
    return `${name} is not among the speakers who were found. You would lose their ${lost}.`;
  });
  if (speakers.length > 0)
    sentences.push("If two lanes are one person, cancel and choose Merge, which keeps the corrections.");
  if (refiner) sentences.push("You would lose the refiner that you have trained. Another takes minutes to train.");
  return sentences.map((text) => make("p", {}, text));
}

listeners.project.push(async ({ question, revision }) => {
  if (!question) return isAsking && withdraw();
  isAsking = true;
  const answer = await ask({ title: "Make this change?", body: worded(question), answer: "Change it anyway" });
  isAsking = Boolean(state.project?.question) && state.project?.revision !== revision;
  if (state.project?.revision === revision && !state.isLost) act({ answer });
});
