/** The ruler, the playhead, the selection, and the buttons that play and zoom. */

import { make, oncePerFrame, one } from "./dom.js";
import { icon } from "./icons.js";
import { clamp, clock } from "./numbers.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */
/** @typedef {import("./transport.js").Transport} Transport */

/** The seconds that there may be between the ruler's marks, and the fewest pixels. */
const TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const TICK_PIXELS = 76;

/** Zooms about the playhead, if that is in view. @param {Viewport} viewport @param {Transport} transport
 * @param {number} factor */
export function zoomBy(viewport, transport, factor) {
  const now = transport.position;
  viewport.zoom(factor, viewport.holds(now) ? now : viewport.start + viewport.span / 2);
}

/** `offset` is added to every time that is written.
 * @param {HTMLElement} root @param {Viewport} viewport @param {Transport} transport @param {number} offset */
export function showTimeline(root, viewport, transport, offset = 0) {
  const [ruler, overview, play, loop] = ["#ruler", "#overview", "#play", "#loop"].map((selector) => one(selector));
  const [now, length] = [make("b"), make("span")];
  one("#clock").replaceChildren(now, length);
  let before = 0;

  const drawRuler = oncePerFrame(() => {
    const least = (viewport.span * TICK_PIXELS) / Math.max(ruler.clientWidth, TICK_PIXELS);
    const step = TICKS.find((tick) => tick >= least) ?? 3600 * Math.ceil(least / 3600);
    const marks = [];
    for (let index = Math.floor((offset + viewport.start) / step); index * step < offset + viewport.end; index++) {
      const mark = make("span", {}, clock(index * step, step < 0.1 ? 2 : step < 1 ? 1 : 0));
      const share = viewport.share(index * step - offset);
      mark.style.left = `${100 * share}%`;
      if (share > -1e-9 && (1 - share) * ruler.clientWidth > TICK_PIXELS * 0.6) marks.push(mark);
    }
    ruler.replaceChildren(...marks);
    overview.style.setProperty("--shown-from", String(viewport.start / viewport.seconds));
    overview.style.setProperty("--shown", String(viewport.span / viewport.seconds));
  });

  const drawPlayhead = oncePerFrame(() => {
    const time = transport.position;
    // The view follows the playhead out, but leaves a user who has scrolled away, or who is studying a selection.
    const isStudying =
      transport.playing && transport.isWithinSelection && transport.selection?.every((end) => viewport.holds(end));
    if (viewport.holds(before) && !viewport.holds(time) && !isStudying) viewport.show(time - 0.05 * viewport.span);
    before = time;

    const [from, to] = transport.selection ?? [-Infinity, -Infinity];
    for (const [name, at] of Object.entries({ now: time, from, to })) {
      root.style.setProperty(`--${name}`, String(clamp(viewport.share(at), -1, 2)));
    }
    overview.style.setProperty("--played", String(time / viewport.seconds));
    now.textContent = clock(offset + time, 1);
    length.textContent = ` / ${clock(offset + viewport.seconds, 1)}`;
    if (transport.playing) drawPlayhead();
  });

  function drawButtons() {
    const label = transport.playing ? "Pause" : "Play";
    if (play.ariaLabel !== label) play.replaceChildren(icon(label.toLowerCase()));
    play.ariaLabel = label;
    loop.ariaPressed = String(transport.looping);
  }

  play.onclick = () => transport.toggle();
  loop.onclick = () => transport.toggleLoop();
  one("#in").onclick = () => zoomBy(viewport, transport, 2);
  one("#out").onclick = () => zoomBy(viewport, transport, 0.5);
  one("#fit").onclick = () => viewport.show(0, viewport.seconds);
  for (const draw of [drawRuler, drawPlayhead]) viewport.addEventListener("change", draw);
  for (const draw of [drawButtons, drawPlayhead]) transport.addEventListener("change", draw);
  new ResizeObserver(drawRuler).observe(ruler);
  drawButtons();
}
