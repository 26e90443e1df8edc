/** What a mouse, a wheel and fingers do on the time line. */

import { one } from "./dom.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */
/** @typedef {import("./transport.js").Transport} Transport */

/**
 * @typedef {object} Drag
 * @property {(time: number) => void} move
 * @property {(time: number) => void} drop
 * @property {() => void} [cancel]
 */

/**
 * What a page adds to the gestures. `reach` is the seconds that count as near.
 * @typedef {object} Hooks
 * @property {(view: HTMLElement) => void} [click]
 * @property {(view: HTMLElement, time: number) => void} [doubleClick]
 * @property {(view: HTMLElement, time: number, reach: number) => Drag | null} [grab]
 * @property {(time: number, reach: number) => number} [snap]
 */

/** The pixels that a press may move and still be a click, and within which an edge is caught. */
const SLACK = { mouse: 5, touch: 12 };

/** @param {HTMLElement} root @param {Viewport} viewport @param {Transport} transport @param {Hooks} hooks */
export function followGestures(root, viewport, transport, hooks) {
  /** Where each pointer that is down is now. @type {Map<number, number>} */
  const down = new Map();
  /** @type {{view: HTMLElement, x: number, drag: Drag, hasMoved: boolean} | null} */
  let press = null;

  const ruler = one("#ruler");
  /** @param {number} x */
  const timeAt = (x) => viewport.start + ((x - ruler.getBoundingClientRect().left) / ruler.clientWidth) * viewport.span;
  /** @param {PointerEvent} event */
  const slack = (event) => (event.pointerType === "touch" ? SLACK.touch : SLACK.mouse);
  /** @param {PointerEvent} event */
  const reach = (event) => (slack(event) / ruler.clientWidth) * viewport.span;
  /** @param {Event} event @returns {HTMLElement | null} */
  const viewOf = (event) => (event.target instanceof Element ? event.target.closest(".view") : null);

  /** @param {number} anchor @param {number} near @returns {Drag} */
  function selecting(anchor, near) {
    /** @param {number} time */
    const snapped = (time) => hooks.snap?.(time, near) ?? time;
    return {
      move: (time) => transport.outline([snapped(anchor), snapped(time)]),
      drop: () => transport.seek(transport.selection?.[0] ?? anchor),
    };
  }

  /** The drag that starts on an edge, if the pointer is on one. @param {HTMLElement} view @param {PointerEvent} event */
  function onEdge(view, event) {
    const [time, near] = [timeAt(event.clientX), reach(event)];
    const ends = transport.selection ?? [];
    const caught = ends.findIndex((end) => Math.abs(end - time) < near);
    return hooks.grab?.(view, time, near) ?? (caught < 0 ? null : selecting(ends[1 - caught], near));
  }

  root.addEventListener("pointerdown", (event) => {
    const view = viewOf(event);
    if (!view || event.button !== 0) return;
    view.setPointerCapture(event.pointerId);
    down.set(event.pointerId, event.clientX);
    press?.drag.cancel?.();
    const drag = onEdge(view, event) ?? selecting(timeAt(event.clientX), reach(event));
    press = down.size === 1 ? { view, x: event.clientX, drag, hasMoved: false } : null;
  });

  root.addEventListener("pointermove", (event) => {
    const [view, before] = [viewOf(event), down.get(event.pointerId)];
    if (before === undefined) {
      if (view) view.style.cursor = onEdge(view, event) ? "ew-resize" : "";
      return;
    }
    down.set(event.pointerId, event.clientX);
    const other = [...down].find(([pointer]) => pointer !== event.pointerId)?.[1];
    if (other !== undefined) {
      // Each finger stays on its moment.
      const factor = (event.clientX - other) / (before - other);
      if (factor > 0 && Number.isFinite(factor)) viewport.zoom(factor, timeAt(other));
    } else if (press && (press.hasMoved || Math.abs(event.clientX - press.x) > slack(event))) {
      press.hasMoved = true;
      const time = timeAt(event.clientX);
      if (!viewport.holds(time)) viewport.show(viewport.start + (time < viewport.start ? -0.02 : 0.02) * viewport.span);
      press.drag.move(time);
    }
  });

  root.addEventListener("pointerup", (event) => {
    const time = timeAt(event.clientX);
    if (press?.hasMoved) {
      press.drag.drop(time);
    } else if (press && event.shiftKey) {
      const [start, end] = transport.selection ?? [transport.position, transport.position];
      transport.select([time < (start + end) / 2 ? end : start, time]);
    } else if (press) {
      hooks.click?.(press.view);
      transport.select(null);
      transport.play(time);
    }
    down.delete(event.pointerId);
    press = null;
  });

  root.addEventListener("pointercancel", (event) => {
    press?.drag.cancel?.();
    down.delete(event.pointerId);
    press = null;
  });

  root.addEventListener("dblclick", (event) => {
    const view = viewOf(event);
    if (view) hooks.doubleClick?.(view, timeAt(event.clientX));
  });

  /** @param {WheelEvent} event */
  function onWheel(event) {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [across, along] = [event.deltaX * unit, event.deltaY * unit];
    // A pinch on a touchpad arrives as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) {
      viewport.zoom(2 ** (-Math.sign(along) * Math.min(Math.abs(along), 50) * 0.012), timeAt(event.clientX));
    } else if (event.shiftKey || Math.abs(across) > Math.abs(along)) {
      viewport.show(viewport.start + ((across || along) / ruler.clientWidth) * viewport.span);
    } else {
      return;
    }
    event.preventDefault();
  }
  root.addEventListener("wheel", onWheel, { passive: false });
}

/** Makes the strip that stands for the whole recording move the view. @param {Viewport} viewport */
export function followOverview(viewport) {
  const overview = one("#overview");
  /** @param {PointerEvent} event */
  const timeAt = (event) =>
    ((event.clientX - overview.getBoundingClientRect().left) / overview.clientWidth) * viewport.seconds;
  let held = 0;
  overview.onpointerdown = (event) => {
    overview.setPointerCapture(event.pointerId);
    held = viewport.holds(timeAt(event)) ? timeAt(event) - viewport.start : viewport.span / 2;
    viewport.show(timeAt(event) - held);
  };
  overview.onpointermove = (event) => {
    if (overview.hasPointerCapture(event.pointerId)) viewport.show(timeAt(event) - held);
  };
}
