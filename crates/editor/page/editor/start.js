/** The first screen: opening a recording, or going on with one. */

import { all, make, one } from "../shared/dom.js";
import { fetchLibrary, request, upload } from "./api.js";
import { explained } from "./messages.js";
import { transport } from "./player.js";
import { listeners, state, sync } from "./store.js";

const chooser = /** @type {HTMLInputElement} */ (one("#file"));
const invitation = one("#drop-title").textContent;
let largestUpload = Infinity;
/** @type {AbortController | null} */
let opening = null;

/** @param {boolean} isEditing */
function showScreen(isEditing) {
  const name = isEditing ? state.project?.recording.name : undefined;
  for (const element of all(".editing")) element.hidden = !isEditing;
  one("#start").hidden = isEditing;
  one("#title").textContent = name ?? "separate";
  document.title = name ? `${name} · separate` : "separate";
}

/** @param {unknown} error */
function showError(error) {
  one("#start-error").hidden = !error;
  one("#start-error").textContent = error ? `${explained(error)} Choose a file to try again.` : "";
}

/** @param {string} title @param {(signal: AbortSignal) => Promise<unknown>} open It resolves to false if cancelled. */
async function whileOpening(title, open) {
  if (opening) return;
  /** @param {AbortController | null} controller @param {string} text */
  function show(controller, text) {
    opening = controller;
    one("#drop-title").textContent = text;
    one("#choose").hidden = Boolean(controller);
    one("#uploaded").hidden = !controller;
    one("#uploaded").removeAttribute("value");
    one("#cancel-upload").hidden = true;
  }
  const controller = new AbortController();
  show(controller, title);
  showError(null);
  const isOpen = await open(controller.signal).catch(showError);
  await sync();
  show(null, invitation);
  if (isOpen) showScreen(Boolean(state.project));
}

/** @param {File | undefined} file */
async function openFile(file) {
  if (!file) return;
  await showStart();
  if (file.size > largestUpload) {
    const limit = `${file.name} is over the ${largestUpload / 2 ** 30} GiB that can be dropped here`;
    return showError(`${limit}. Name it after “separate edit”, which makes no copy and has no limit.`);
  }
  /** @param {number} share */
  function onProgress(share) {
    one("#cancel-upload").hidden = share === 1;
    if (share < 1) one("#uploaded").setAttribute("value", String(share));
    else one("#uploaded").removeAttribute("value");
  }
  await whileOpening(`Opening ${file.name}…`, (signal) => upload(file, onProgress, signal));
}

/** @param {import("./types.js").Library["recent"][number]} recent */
function recentItem({ folder, name, speakers, changed }) {
  const when = new Date(1000 * changed).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const details = make("span", { className: "note" }, [speakers.join(", "), when].filter(Boolean).join(" · "));
  const onclick = () => whileOpening(`Opening ${name}…`, () => request("reopen", { name: folder }));
  return make("li", {}, make("button", { onclick }, name, details));
}

async function showStart() {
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

listeners.opened.push((project) => (project ? showScreen(true) : showStart()));
one("#show-start").onclick = showStart;
one("#choose").onclick = () => chooser.click();
one("#cancel-upload").onclick = () => opening?.abort();
chooser.onchange = async () => {
  await openFile(chooser.files?.[0]);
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
  openFile(event.dataTransfer.files[0]);
};
