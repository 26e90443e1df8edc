/** The page's copy of what the server knows, and the one way to change it. */

import { all, one } from "../shared/dom.js";
import { Refusal, request } from "./api.js";
import { clearComplaints, refuse, tell } from "./messages.js";

/** @typedef {import("./types.js").Project} Project */
/** @typedef {import("./types.js").Status} Status */
/** @typedef {import("./types.js").Outcome} Outcome */

/** Milliseconds between looks at the server: while it is busy, and otherwise. */
const POLL_MS = { busy: 200, idle: 1000 };

/** The first two are null while no recording is open. It is lost while the server does not answer.
 * @type {{project: Project | null, status: Status | null, isLost: boolean}} */
export const state = { project: null, status: null, isLost: false };

/** Who is told of another recording or none, of a new revision, of a new status, of a task's end, and of the
 * server's. */
export const listeners = {
  /** @type {((project: Project | null) => void)[]} */
  opened: [],
  /** @type {((project: Project) => void)[]} */
  project: [],
  /** @type {((status: Status) => void)[]} */
  status: [],
  /** @type {((outcome: Outcome) => void)[]} */
  outcome: [],
  /** @type {(() => void)[]} */
  lost: [],
};

/** Requests take turns, so that each is made to the revision that the one before it gave. */
let queue = Promise.resolve(true);
let timer = 0;
/** The names of the tasks that are being asked for. @type {Set<string>} */
const starting = new Set();
/** The number of the last outcome that was passed on, once the server has been asked. @type {number | undefined} */
let lastOutcome;

/** The address of a route that is about a recording. @param {string} route @param {{session: number} | null} about */
export function routeOf(route, about = state.project) {
  return `session/${about?.session ?? 0}/${route}`;
}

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
    take(await (await request(routeOf("project", status))).json());
    if (state.project?.byHand && state.project.session === before?.session)
      tell("The project was changed in another tab.");
  }
  const outcomes = status?.outcomes ?? [];
  const news = outcomes.filter((outcome) => outcome.number > (lastOutcome ?? Infinity));
  lastOutcome = Math.max(lastOutcome ?? 0, ...outcomes.map((outcome) => outcome.number));
  if (status) for (const hear of listeners.status) hear(status);
  for (const outcome of news) for (const hear of listeners.outcome) hear(outcome);
}

/** While the server is gone, the page takes no changes, since none could be saved. @param {boolean} isLost */
function showConnection(isLost) {
  if (isLost && !state.isLost) for (const hear of listeners.lost) hear();
  state.isLost = isLost;
  for (const part of all("main, nav .editing")) part.inert = isLost;
  one("#lost").hidden = !isLost;
  one("#saved").textContent = isLost ? "Not connected" : "Saved";
}

/** Does a job in its turn, and resolves to whether it succeeded. @param {() => Promise<void>} job */
function inTurn(job) {
  queue = queue.then(async () => {
    const error = await job().catch((thrown) => thrown);
    showConnection(error instanceof Refusal && error.kind === "Lost");
    if (error && !state.isLost) refuse(error);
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

/** Asks for a change to the project that the user has `seen`. It resolves to whether that was made, and saved.
 * @param {"undo" | "redo" | {edit: object} | {start: object} | {answer: boolean}} action */
export async function act(action, seen = state.project) {
  const isDone = await inTurn(async () => {
    // A change knows the speakers only by their numbers.
    if (seen?.session === state.project?.session && seen?.lineup !== state.project?.lineup) {
      throw new Refusal({ kind: "Outdated", message: "the speakers have changed meanwhile" });
    }
    one("#saved").textContent = "Saving…";
    const change = { revision: state.project?.revision ?? 0, action };
    const project = await (await request(routeOf("project", seen), change)).json();
    clearComplaints();
    take(project);
  });
  one("#unsaved").hidden = isDone || !state.isLost;
  const isMade = isDone && !state.project?.question;
  await sync();
  return isMade;
}

/** @param {string} name One of those in `src/editing/edit.rs`. @param {object} fields */
export function edit(name, fields = {}, seen = state.project) {
  return act({ edit: { edit: name, ...fields } }, seen);
}

/** A second press does nothing while the first is on its way.
 * @param {string} name One of those in `src/editing/task.rs`. @param {object} fields */
export async function start(name, fields = {}, seen = state.project) {
  if (starting.has(name)) return;
  starting.add(name);
  await act({ start: { task: name, ...fields } }, seen);
  starting.delete(name);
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
