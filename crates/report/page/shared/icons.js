/** Line drawings for buttons, on a grid of 24. */

import { all } from "./dom.js";

/** @type {Record<string, string>} */
const DRAWINGS = {
  play: '<path d="M8.5 5.5v13L19 12z" fill="currentColor"/>',
  pause: '<path d="M7 5.5h3v13H7zM14 5.5h3v13h-3z" fill="currentColor"/>',
  loop: '<path d="M4 12v-1a4 4 0 0 1 4-4h12l-3-3M20 12v1a4 4 0 0 1-4 4H4l3 3"/>',
  plus: '<path d="M5 12h14M12 5v14"/>',
  minus: '<path d="M5 12h14"/>',
  in: '<circle cx="11" cy="11" r="7"/><path d="m16 16 5 5M8 11h6M11 8v6"/>',
  out: '<circle cx="11" cy="11" r="7"/><path d="m16 16 5 5M8 11h6"/>',
  fit: '<path d="M3 5v14M21 5v14M7 12h10M10 9l-3 3 3 3M14 9l3 3-3 3"/>',
  undo: '<path d="M8 5 4 9l4 4M4 9h11a5 5 0 0 1 0 10h-4"/>',
  redo: '<path d="m16 5 4 4-4 4M20 9H9a5 5 0 0 0 0 10h4"/>',
  previous: '<path d="m14 6-6 6 6 6"/>',
  next: '<path d="m10 6 6 6-6 6"/>',
  close: '<path d="m6 6 12 12M18 6 6 18"/>',
  check: '<path d="m5 13 4 4L19 7"/>',
  export: '<path d="M12 4v11M8 11l4 4 4-4M5 20h14"/>',
  folder: '<path d="M3 6h6l2 2h10v11H3z"/>',
  keys: '<rect x="2.5" y="6" width="19" height="12" rx="2"/><path d="M7 10h0M12 10h0M17 10h0M8 14h8"/>',
  theme: '<circle cx="12" cy="12" r="8"/><path d="M12 4a8 8 0 0 1 0 16z" fill="currentColor"/>',
  hear: '<path d="M4 10v4h3l5 4V6l-5 4zM16 9a4 4 0 0 1 0 6M18.5 6a8 8 0 0 1 0 12"/>',
  wave: '<path d="M4 10v4M8 7v10M12 3v18M16 8v8M20 11v2"/>',
};

/** @param {string} name */
export function icon(name) {
  const holder = document.createElement("template");
  holder.innerHTML = `<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">${DRAWINGS[name]}</svg>`;
  return holder.content;
}

/** Draws the icon of each element that names one. */
export function drawIcons() {
  for (const element of all("[data-icon]")) element.prepend(icon(element.dataset.icon ?? ""));
}
