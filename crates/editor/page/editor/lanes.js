/** A lane for the recording and for each source: its name, its buttons, and when it is drawn. */

import { all, make, oncePerFrame, one } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { clamp, clock } from "../shared/numbers.js";
import { forgetColours, paintLane, paintOverview } from "./paint.js";
import { peaks } from "./peaks.js";
import { mixer, transport, viewport } from "./player.js";
import { edit, listeners, state } from "./store.js";
import { fetchCloseView } from "./waveform.js";

/** @typedef {import("./types.js").Project} Project */

/** The view must rest for this many milliseconds before its samples are fetched. */
const REST_MS = 80;

const holder = one("#lanes");
/** The track that the keys for solo and mute act on. */
let current = 1;
/** Turns that are shown in place of the project's, while a boundary is dragged. @type {Project["turns"] | null} */
let preview = null;
let resting = 0;

/** @param {HTMLElement} lane */
const canvasOf = (lane) => /** @type {HTMLCanvasElement} */ (one("canvas", lane));

const paint = oncePerFrame(() => {
  if (!state.project) return;
  const project = { ...state.project, turns: preview ?? state.project.turns };
  for (const [track, lane] of all(".lane").entries())
    if (lane.clientWidth > 0) paintLane(canvasOf(lane), project, track, areEdgesOn());
});

function paintView() {
  paint();
  clearTimeout(resting);
  resting = setTimeout(() => state.project && fetchCloseView(state.project, paint), REST_MS);
}

function paintAll() {
  forgetColours();
  paintView();
  if (state.project) paintOverview(canvasOf(one("#overview")), state.project);
}

/** @param {Project["turns"] | null} turns */
export function previewTurns(turns) {
  preview = turns;
  paint();
}

/** Whether the edges of turns are shown, and can be dragged. Otherwise every drag selects. */
export function areEdgesOn() {
  return one("#edges").ariaPressed === "true";
}

/** The track of the lane that an element is in, or -1. @param {HTMLElement} element */
export function trackOf(element) {
  return all(".lane").findIndex((lane) => lane.contains(element));
}

/** The speaker's number in their colour. It is also their key. @param {number} speaker */
export function badge(speaker) {
  const element = make("span", { className: "badge", ariaHidden: "true" }, String(speaker + 1));
  element.style.setProperty("--lane", `var(--series-${speaker})`);
  return element;
}

/** Plays a speaker's track alone, at the next of the places where they talk for long. @param {number} speaker */
function introduce(speaker) {
  const times = state.project?.speakers[speaker].heardAt ?? [];
  const time = times.find((start) => start > transport.position) ?? times[0];
  if (time === undefined) return;
  transport.select(null);
  transport.playOnce(time, time + 6, () => mixer.isolate(0));
  mixer.isolate(speaker + 1);
  if (!viewport.holds(time)) viewport.centre([time, time]);
}

/** @param {number} track */
function nameField(track) {
  const field = make("input", { ariaLabel: `Name of source ${track}`, spellcheck: false, maxLength: 200 });
  let seen = state.project;
  field.onfocus = () => {
    seen = state.project;
    field.select();
  };
  field.onchange = async () => {
    const isMade = await edit("rename", { source: track - 1, name: field.value }, seen);
    if (!isMade) field.value = field.defaultValue;
  };
  field.onkeydown = (event) => {
    if (event.key === "Escape") field.value = field.defaultValue;
    if (event.key === "Escape" || event.key === "Enter") field.blur();
  };
  return field;
}

/** @param {number} track @param {Project} project */
function makeLane(track, project) {
  const isSpeaker = track > 0 && track <= project.speakers.length;
  const view = make("div", { className: "view" }, make("canvas"));
  const lane = make("div", { className: `lane ${track === 0 ? "original" : isSpeaker ? "speaker" : "noise"}` });
  const [title, controls] = [make("div", { className: "row" }), make("div", { className: "row" })];
  controls.append(make("span", { className: "note" }));
  if (track === 0) title.append(make("h2", {}, project.microphones ? "Together" : "Original"));
  if (isSpeaker) {
    lane.style.setProperty("--lane", `var(--series-${track - 1})`);
    title.append(badge(track - 1));
    const hear = make("button", { className: "square hear", title: "Hear who this is" }, icon("hear"));
    hear.onclick = () => introduce(track - 1);
    controls.append(hear);
  }
  if (track > 0) {
    const solo = make("button", { className: "square solo", title: "Solo (S). With Shift, beside others" }, "S");
    const mute = make("button", { className: "square mute", title: "Mute (M)" }, "M");
    solo.onclick = (event) => mixer.solo(track, event.shiftKey);
    mute.onclick = () => mixer.mute(track);
    title.append(nameField(track));
    controls.append(solo, mute);
    lane.onpointerdown = () => chooseTrack(track);
  }
  lane.append(make("div", { className: "head" }, title, controls), view);
  return lane;
}

/** @param {Project} project */
function showSources(project) {
  const sources = [...project.speakers, ...(project.noise ? [project.noise] : [])];
  const layout = `${project.session}: ${project.speakers.length} of ${sources.length}`;
  if (holder.dataset.layout !== layout) {
    holder.dataset.layout = layout;
    holder.replaceChildren(...Array.from({ length: 1 + sources.length }, (_, track) => makeLane(track, project)));
  }
  const [original, ...lanes] = all(".lane");
  const { seconds, rate } = project.recording;
  const isThroughout = project.rest || Boolean(project.noise?.savedAs);
  one(".note", original).textContent = `${clock(seconds)} · ${rate / 1000} kHz`;
  for (const [index, { name }] of sources.entries()) {
    const [lane, speaker] = [lanes[index], project.speakers[index]];
    const field = /** @type {HTMLInputElement} */ (one("input", lane));
    field.defaultValue = name;
    field.readOnly = !speaker && !project.noise?.savedAs;
    if (field !== document.activeElement) field.value = name;
    field.classList.toggle("unnamed", /^speaker\d+$/.test(name));
    one(".note", lane).textContent = speaker ? clock(speaker.seconds) : isThroughout ? "throughout" : "not speech";
    one(".note", lane).title = speaker ? "How long they talk for" : "";
    one(".solo", lane).ariaLabel = `Solo ${name}`;
    one(".mute", lane).ariaLabel = `Mute ${name}`;
    if (speaker) Object.assign(one(".hear", lane), { ariaLabel: `Hear ${name}`, disabled: !speaker.heardAt.length });
  }
  chooseTrack(current);
  paintAll();
}

function showMixer() {
  for (const [track, lane] of all(".lane").entries()) {
    lane.classList.toggle("silent", track > 0 && !mixer.isHeard(track));
    lane.classList.toggle("current", track === current);
    lane.querySelector(".solo")?.setAttribute("aria-pressed", String(mixer.soloed.has(track)));
    lane.querySelector(".mute")?.setAttribute("aria-pressed", String(mixer.muted.has(track)));
  }
  Object.assign(one("#hear-stems"), { ariaPressed: String(!mixer.isHeard(0)), disabled: mixer.tracks === 1 });
  one("#hear-original").ariaPressed = String(mixer.isHeard(0));
}

/** @param {number} track */
function chooseTrack(track) {
  current = clamp(track, 1, Math.max(mixer.tracks - 1, 1));
  showMixer();
}

/** @param {number} key */
function stepTrack(key) {
  chooseTrack(current + 2 * key - 1);
  all(".lane")[current]?.scrollIntoView({ block: "nearest" });
}

/** @type {import("../shared/keys.js").Shortcut[]} */
export const laneKeys = [
  { keys: ["C"], does: "Compare with the original", run: () => mixer.compare(!mixer.original) },
  { keys: ["↑", "↓"], does: "Choose a lane", run: stepTrack },
  { keys: ["S", "Shift+S"], shown: "S", does: "Solo that lane", run: (key) => mixer.solo(current, key === 1) },
  { keys: ["M"], does: "Mute it", run: () => mixer.mute(current) },
];

one("#edges").onclick = () => {
  one("#edges").ariaPressed = String(!areEdgesOn());
  paint();
};
one("#hear-stems").onclick = () => mixer.compare(false);
one("#hear-original").onclick = () => mixer.compare(true);
listeners.project.push(showSources);
mixer.addEventListener("change", showMixer);
viewport.addEventListener("change", paintView);
peaks.addEventListener("change", paint);
document.addEventListener("themechange", paintAll);
new ResizeObserver(paintAll).observe(holder);
