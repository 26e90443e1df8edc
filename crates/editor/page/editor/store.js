/** The page's copy of what the server knows, and the one way to change it. */

import { one } from "../shared/dom.js";
import { Refusal, request } from "./api.js";
import { complain, tell } from "./messages.js";

/** @typedef {import("./types.js").Project} Project */
/** @typedef {import("./types.js").Status} Status */
/** @typedef {import("./types.js").Outcome} Outcome */

/** Milliseconds between looks at the server: while it is busy, and otherwise. */
const POLL_MS = { busy: 200, idle: 1000 };

/** Both are null while no recording is open. @type {{project: Project | null, status: Status | null}} */
export const state = { project: null, status: null };

/** Who is told of another recording or none, of a new revision, of a new status, and of a task's end. */
export const listeners = {
  /** @type {((project: Project | null) => void)[]} */
  opened: [],
  /** @type {((project: Project) => void)[]} */
  project: [],
  /** @type {((status: Status) => void)[]} */
  status: [],
  /** @type {((outcome: Outcome) => void)[]} */
  outcome: [],
};

/** Requests take turns, so that each is made to the revision that the one before it gave. */
let queue = Promise.resolve(true);
let timer = 0;
/** The number of the last outcome that was passed on, once the server has been asked. @type {number | undefined} */
let lastOutcome;

/** @param {Project | null} project */
function take(project) {
  const before = state.project;
  state.project = project;
  if (lastOutcome === undefined || project?.session !== before?.session)
    for (const hear of listeners.opened) hear(project);
  if (project && project.revision !== before?.revision) for (const hear of listeners.project) hear(project);
}

async function look() {
  /** @type {Status | null} */
  const status = await (await request("status")).json();
  const before = state.project;
  state.status = status;
  if (!status) {
    take(null);
  } else if (status.revision !== before?.revision) {
    take(await (await request("project")).json());
    if (state.project?.byHand && state.project.session === before?.session)
      tell("The project was changed in another tab.");
  }
  const outcomes = status?.outcomes ?? [];
  const news = outcomes.filter((outcome) => outcome.number > (lastOutcome ?? Infinity));
  lastOutcome = Math.max(lastOutcome ?? 0, ...outcomes.map((outcome) => outcome.number));
  if (status) for (const hear of listeners.status) hear(status);
  for (const outcome of news) for (const hear of listeners.outcome) hear(outcome);
}

/** Does a job in its turn, and resolves to whether it succeeded. @param {() => Promise<void>} job */
function inTurn(job) {
  queue = queue.then(async () => {
    const error = await job().catch((thrown) => thrown);
    const isLost = error instanceof Refusal && error.kind === "Lost";
    one("#lost").hidden = !isLost;
    one("#saved").textContent = isLost ? "Not connected" : "Saved";
    if (error && !isLost) complain(error);
    return !error;
  });
  return queue;
}

/** Catches up with the server, and keeps doing so. */
export async function sync() {
  await inTurn(look);
  clearTimeout(timer);
  timer = setTimeout(sync, state.status?.tasks.length ? POLL_MS.busy : POLL_MS.idle);
}

/** Asks for a change. It resolves to whether that was made, and saved.
 * @param {"undo" | "redo" | {edit: object} | {start: object}} action */
export async function act(action) {
  const isMade = await inTurn(async () => {
    one("#saved").textContent = "Saving…";
    take(await (await request("project", { revision: state.project?.revision ?? 0, action })).json());
  });
  await sync();
  return isMade;
}

/** @param {string} name One of those in `src/editing/edit.rs`. @param {object} fields */
export function edit(name, fields = {}) {
  return act({ edit: { edit: name, ...fields } });
}

/** @param {string} name One of those in `src/editing/task.rs`. @param {object} fields */
export function start(name, fields = {}) {
  return act({ start: { task: name, ...fields } });
}

/** @param {import("./types.js").Kind[]} kinds */
export function isRunning(...kinds) {
  return state.status?.tasks.some((task) => kinds.includes(task.kind)) ?? false;
}

/** Draws something whenever the project or the status changes. @param {(project: Project) => void} draw */
export function onChange(draw) {
  listeners.project.push(draw);
  listeners.status.push(() => state.project && draw(state.project));
}
