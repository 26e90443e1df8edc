/** Puts the editor together. Each module draws its own part of the page whenever the store tells it to. */

import { make, one } from "../shared/dom.js";
import { followGestures, followOverview } from "../shared/gestures.js";
import { drawIcons } from "../shared/icons.js";
import { followKeys, playerKeys } from "../shared/keys.js";
import { showTimeline } from "../shared/timeline.js";
import { turnGestures } from "./boundaries.js";
import { correctionKeys } from "./corrections.js";
import { dialog } from "./dialogs.js";
import { showExport } from "./export.js";
import { laneKeys } from "./lanes.js";
import { transport, viewport } from "./player.js";
import { reviewKeys } from "./review.js";
import { state, sync } from "./store.js";
import "./question.js";
import "./refiner.js";
import "./speakers.js";
import "./start.js";
import "./tasks.js";
import "./theme.js";
import "./voices.js";

/** @typedef {import("../shared/keys.js").Shortcut} Shortcut */

const showKeys = () => dialog("#keys").showModal();

/** @type {Record<string, Shortcut[]>} */
const SHORTCUTS = {
  "Play and move": playerKeys(viewport, transport),
  Listen: [...reviewKeys, ...laneKeys],
  Correct: correctionKeys,
  Other: [
    { keys: ["Ctrl+E"], does: "Export", run: showExport },
    { keys: ["?"], does: "This list", run: showKeys },
  ],
};

/** @param {Shortcut} shortcut */
function keyItem({ keys, shown, does }) {
  const caps = (shown?.split(" ") ?? keys).map((key) => make("kbd", {}, key));
  return make("li", { className: "row spread" }, does, make("span", { className: "row" }, ...caps));
}

for (const [title, shortcuts] of Object.entries(SHORTCUTS)) {
  one("#key-lists").append(make("section", {}, make("h3", {}, title), make("ul", {}, ...shortcuts.map(keyItem))));
}
one("#show-keys").onclick = showKeys;
drawIcons();
showTimeline(one("#timeline"), viewport, transport);
followGestures(one("#timeline"), viewport, transport, turnGestures);
followOverview(viewport);
const areKeysOn = () => !state.isLost && !one("#workspace").hidden && !document.querySelector("dialog[open]");
followKeys(Object.values(SHORTCUTS).flat(), areKeysOn);
sync();
