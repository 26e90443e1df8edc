/** The first screen: opening a recording, or going on with one. */

import { all, make, one } from "../shared/dom.js";
import { fetchLibrary, request, upload } from "./api.js";
import { ask } from "./dialogs.js";
import { dated, explained } from "./messages.js";
import { transport } from "./player.js";
import { isRunning, listeners, state, sync } from "./store.js";

const chooser = /** @type {HTMLInputElement} */ (one("#file"));
const invitation = one("#drop-title").textContent;
let largestUpload = Infinity;
/** @type {AbortController | null} */
let opening = null;
/** It resolves when the recordings that were asked for have been opened. */
let opened = Promise.resolve();

/** @param {boolean} isEditing */
function showScreen(isEditing) {
  const name = isEditing ? state.project?.recording.name : undefined;
  for (const element of all(".editing")) element.hidden = !isEditing;
  one("#start").hidden = isEditing;
  one("#title").textContent = name ?? "separate";
  document.title = name ? `${name} · separate` : "separate";
}

/** @param {string} text */
function showNote(text, className = "failure") {
  Object.assign(one("#start-error"), { hidden: !text, textContent: text, className });
}

/** @param {unknown} error */
function showError(error) {
  showNote(`${explained(error)} Choose a file to try again.`);
}

/** Asks whether a training or an export may be ended. */
function mayInterrupt() {
  const what = isRunning("refine") ? "The refiner is still training" : "An export is still running";
  const later = isRunning("refine") ? "Train the refiner resumes it, unless you change the turns first." : "";
  const body = [make("p", {}, `${what} for ${state.project?.recording.name}, and would stop. ${later}`)];
  return ask({ title: "Open another recording?", body, answer: "Stop it and open" });
}

/** @param {AbortController | null} controller @param {string} text */
function showOpening(controller, text) {
  opening = controller;
  one("#drop-title").textContent = text;
  one("#choose").hidden = Boolean(controller);
  one("#uploaded").hidden = !controller;
  one("#uploaded").removeAttribute("value");
  one("#cancel-upload").hidden = true;
}

/** Opens a recording, in place of any that is still on its way. `open` resolves to false if it is cancelled.
 * @param {string} title @param {(interrupt: boolean, signal: AbortSignal) => Promise<unknown>} open */
async function whileOpening(title, open) {
  const interrupt = isRunning("refine", "export", "save");
  if (interrupt && !(await mayInterrupt())) return showScreen(true);
  // A copy is given up. Once it has all been sent, the server opens it whatever happens here.
  if (!one("#cancel-upload").hidden) opening?.abort();
  opened = opened.then(async () => {
    const controller = new AbortController();
    showScreen(false);
    showOpening(controller, title);
    showNote("");
    const isOpen = await open(interrupt, controller.signal).catch(showError);
    await sync();
    showOpening(null, invitation);
    if (isOpen) showScreen(Boolean(state.project));
  });
}

/** @param {File[]} files */
async function openFiles(files) {
  if (files.length === 0 || state.isLost) return;
  await showStart();
  const names = files.map((file) => file.name).join(", ");
  if (files.reduce((bytes, file) => bytes + file.size, 0) > largestUpload) {
    const limit = `${names} is over the ${largestUpload / 2 ** 30} GiB that can be dropped here`;
    return showError(`${limit}. Name it after “separate edit”, which makes no copy and has no limit.`);
  }
  if (files.length > 1) {
    const body = [make("p", {}, `${names} are opened together, as one conversation. Otherwise drop just one.`)];
    if (!(await ask({ title: "A microphone for each person?", body, answer: "Open them together" }))) return;
  }
  /** @param {number} share */
  function onProgress(share) {
    one("#cancel-upload").hidden = share === 1;
    if (share < 1) one("#uploaded").setAttribute("value", String(share));
    else one("#uploaded").removeAttribute("value");
  }
  await whileOpening(`Opening ${names}…`, (interrupt, signal) => upload(files, interrupt, onProgress, signal));
}

/** @param {import("./types.js").Recent} recent */
function recentItem({ folder, name, speakers, changed }) {
  const details = make(
    "span",
    { className: "note" },
    [speakers.join(", "), dated(changed)].filter(Boolean).join(" · "),
  );
  function onclick() {
    // Going back to the open recording interrupts nothing.
    if (folder === state.project?.recording.folder.split(/[\\/]/).at(-1) && state.status?.tasks.length)
      showScreen(true);
    else whileOpening(`Opening ${name}…`, (interrupt) => request("reopen", { name: folder, interrupt }));
  }
  return make("li", {}, make("button", { onclick }, name, details));
}

/** A tab does not follow another to a new recording, where its user would go on correcting unawares.
 * @param {import("./types.js").Project | null} project */
function onOpened(project) {
  const isUnexpected = project && !opening && !one("#workspace").hidden;
  if (!project || isUnexpected) showStart();
  else showScreen(true);
  if (isUnexpected) showNote(`Another tab has opened ${project.recording.name}. Your work here is saved.`, "warning");
}

async function showStart() {
  showNote("");
  transport.pause();
  showScreen(false);
  const library = await fetchLibrary().catch(showError);
  if (!library) return;
  largestUpload = library.largestUpload;
  const limit = `WAV, MP3, M4A, FLAC, MP4 and more, up to ${largestUpload / 2 ** 30}\u00a0GiB.`;
  one("#limit").textContent = `${limit} A copy is kept with your project, in ${library.folder}.`;
  one("#recent-section").hidden = library.recent.length === 0;
  one("#recent").replaceChildren(...library.recent.map(recentItem));
}

listeners.opened.push(onOpened);
one("#show-start").onclick = showStart;
one("#choose").onclick = () => chooser.click();
one("#cancel-upload").onclick = () => opening?.abort();
chooser.onchange = async () => {
  await openFiles([...(chooser.files ?? [])]);
  chooser.value = "";
};
document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  openFiles([...event.dataTransfer.files]);
};
