/** Keys, and those that every page with a player has. */

import { zoomBy } from "./timeline.js";

/**
 * @typedef {object} Shortcut
 * @property {string[]} keys As `nameOf` writes them.
 * @property {string} [shown] How a list writes them, if not one by one.
 * @property {string} does
 * @property {(index: number) => void} run It is told which of the keys was pressed.
 */

export const DIGITS = [..."123456789"];

/** Such as `Space`, `Shift+D` and `Ctrl+Z`. Ctrl stands for ⌘ too. @param {KeyboardEvent} event */
function nameOf(event) {
  const arrows = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc" };
  // Digits go by their place, since Shift turns them into signs that differ from one keyboard to the next.
  const digit = "+-=?".includes(event.key) ? undefined : event.code.match(/^Digit(\d)$/)?.[1];
  const plain = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const key = digit ?? arrows[/** @type {keyof typeof arrows} */ (event.key)] ?? plain;
  const isSign = /^[^\w←→↑↓]$/.test(key);
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey && !isSign ? "Shift+" : ""}${key}`;
}

/** @param {Shortcut[]} shortcuts @param {() => boolean} areOn */
export function followKeys(shortcuts, areOn = () => true) {
  document.addEventListener("keydown", (event) => {
    const [name, target] = [nameOf(event), /** @type {Element} */ (event.target)];
    const isTyping = target.matches("select, input:not([type=checkbox])");
    const isPressing = target.matches("button, a, input, summary") && ["Space", "Enter"].includes(name);
    if (event.altKey || isTyping || isPressing || !areOn()) return;
    const shortcut = shortcuts.find(({ keys }) => keys.includes(name));
    if (!shortcut) return;
    event.preventDefault();
    shortcut.run(shortcut.keys.indexOf(name));
  });
  // A button that a mouse has pressed would otherwise take the next Space.
  /** @param {MouseEvent} event */
  function release(event) {
    const button = /** @type {Element} */ (event.target).closest("button, input[type=checkbox]");
    if (event.detail > 0 && button instanceof HTMLElement) button.blur();
  }
  document.addEventListener("click", release, { capture: true });
  document.addEventListener("pointerdown", (event) => {
    const isOnTimeline = /** @type {Element} */ (event.target).closest(".view, #overview");
    if (isOnTimeline && document.activeElement instanceof HTMLElement) document.activeElement.blur();
  });
}

/** @param {import("./viewport.js").Viewport} viewport @param {import("./transport.js").Transport} transport
 * @returns {Shortcut[]} */
export function playerKeys(viewport, transport) {
  /** Back for the first key and on for the second: a twentieth of the view, or at most 5 s. @param {number} key */
  const step = (key) => (key === 0 ? -1 : 1) * Math.min(viewport.span / 20, 5);
  /** @param {number} time */
  function goTo(time) {
    transport.seek(time);
    if (!viewport.holds(time)) viewport.centre([time, time]);
  }
  /** @param {number} key */
  function extend(key) {
    const [start, end] = transport.selection ?? [transport.position, transport.position];
    transport.select(key === 0 ? [start + step(key), end] : [start, end + step(key)]);
  }
  /** @param {number} key */
  function setEnd(key) {
    const [now, [start, end]] = [transport.position, transport.selection ?? [0, transport.seconds]];
    transport.select(key === 0 ? [now, end > now ? end : transport.seconds] : [start < now ? start : 0, now]);
  }
  function zoomToSelection() {
    if (transport.selection)
      viewport.centre(transport.selection, 1.25 * (transport.selection[1] - transport.selection[0]));
  }
  return [
    { keys: ["Space"], does: "Play or pause", run: () => transport.toggle() },
    { keys: ["L"], does: "Loop the selection", run: () => transport.toggleLoop() },
    { keys: ["←", "→"], does: "Move back or on", run: (key) => goTo(transport.position + step(key)) },
    { keys: ["Home", "End"], does: "Go to the start or the end", run: (key) => goTo(key * transport.seconds) },
    { keys: ["I", "O"], does: "Start or end the selection here", run: setEnd },
    { keys: ["Shift+←", "Shift+→"], does: "Widen the selection", run: extend },
    { keys: ["Esc"], does: "Select nothing", run: () => transport.select(null) },
    { keys: ["-", "+", "="], shown: "+ -", does: "Zoom", run: (key) => zoomBy(viewport, transport, key ? 2 : 0.5) },
    { keys: ["Z"], does: "Zoom to the selection", run: zoomToSelection },
    { keys: ["F"], does: "Show everything", run: () => viewport.show(0, viewport.seconds) },
  ];
}
