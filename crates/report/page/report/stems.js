/** The page of a separation's stems. */

import { all, freshContext, make, oncePerFrame, one } from "../shared/dom.js";
import { followGestures, followOverview } from "../shared/gestures.js";
import { drawIcons } from "../shared/icons.js";
import { DIGITS, followKeys, playerKeys } from "../shared/keys.js";
import { secondsOf } from "../shared/numbers.js";
import { showTimeline } from "../shared/timeline.js";
import { Transport } from "../shared/transport.js";
import { Viewport } from "../shared/viewport.js";
import { Elements } from "./elements.js";

const root = one("#timeline");
const tracks = all(".track");
const players = [...document.querySelectorAll("audio")];
const elements = new Elements(players);
const [viewport, transport] = [new Viewport(), new Transport(elements)];

/** @param {number} index */
function choose(index) {
  if (!players[index]) return;
  elements.choose(index);
  for (const [at, button] of all(".choose").entries()) button.ariaPressed = String(at === index);
  for (const [at, track] of tracks.entries()) track.classList.toggle("heard", at === index);
}

/** Draws the part of a spectrogram that is in view, from its tiles. @param {HTMLElement} track */
function drawSpectrogram(track) {
  const context = freshContext(/** @type {HTMLCanvasElement} */ (one("canvas", track)));
  const { width, height } = context.canvas;
  context.imageSmoothingQuality = "high";
  const tiles = [...track.querySelectorAll("img")];
  const perSecond = tiles.reduce((columns, tile) => columns + tile.naturalWidth, 0) / viewport.seconds;
  const scale = width / (viewport.span * perSecond);
  // In columns of the tile at hand.
  let left = viewport.start * perSecond;
  for (const tile of tiles) {
    const [from, to] = [Math.max(left, 0), Math.min(left + width / scale, tile.naturalWidth)];
    const [x, end] = [Math.round((from - left) * scale), Math.round((to - left) * scale)];
    if (from < to) context.drawImage(tile, from, 0, to - from, tile.naturalHeight, x, 0, end - x, height);
    left -= tile.naturalWidth;
  }
}

const draw = oncePerFrame(() => {
  tracks.forEach(drawSpectrogram);
  for (const row of all(".turns svg")) row.setAttribute("viewBox", `${viewport.start} 0 ${viewport.span} 1`);
});

/** Makes a button of each time in a text. Beside a speaker's name, it plays their track.
 * @param {HTMLElement} element */
function linkTimes(element) {
  const name = element.closest("tr")?.firstElementChild?.textContent;
  const track = all(".choose").findLastIndex((button) => button.textContent === name);
  /** @param {string} text */
  function button(text) {
    const time = Math.max(secondsOf(text.split("-")[0]) - Number(root.dataset.start), 0);
    function onclick() {
      choose(Math.max(track, 0));
      transport.select(null);
      transport.play(time);
      if (!viewport.holds(time)) viewport.centre([time, time]);
    }
    return make("button", { className: "time", title: "Play from here", onclick }, text);
  }
  const parts = (element.textContent ?? "").split(/(\d+:\d\d[\d:.-]*(?<=\d))/);
  element.replaceChildren(...parts.map((part, index) => (index % 2 ? button(part) : part)));
}

all(".times").forEach(linkTimes);
for (const player of players) {
  player.onerror = () => one("#unplayable").removeAttribute("hidden");
  if (player.error) one("#unplayable").removeAttribute("hidden");
}
for (const [index, button] of all(".choose").entries()) button.onclick = () => choose(index);
drawIcons();
showTimeline(root, viewport, transport, Number(root.dataset.start));
followGestures(root, viewport, transport, {
  click: (view) => choose(tracks.findIndex((track) => track.contains(view))),
});
followOverview(viewport);
followKeys([...playerKeys(viewport, transport), { keys: DIGITS, does: "Hear a track", run: choose }]);
viewport.addEventListener("change", draw);
for (const event of ["load", "resize"]) window.addEventListener(event, draw);
viewport.reset(Number(root.dataset.seconds));
transport.reset(viewport.seconds);
choose(0);
