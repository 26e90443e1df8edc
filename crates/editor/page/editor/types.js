/** What the server sends. `src/view.rs` makes it. Times are in seconds, and speakers count from 0. */

/** @typedef {import("../shared/numbers.js").Span} Span */
/** @typedef {[start: number, end: number, speakers: number[]]} Turn */
/** @typedef {"learn" | "refine" | "export" | "save"} Kind */
/** @typedef {{kind: string, message: string}} Fault */

/**
 * @typedef {object} Recording
 * @property {string} name
 * @property {string} folder Where its stems go.
 * @property {number} seconds
 * @property {number} rate
 * @property {number} channels Those that are played.
 * @property {number} clipSeconds
 * @property {number} peaksPerSecond
 */

/** @typedef {{name: string, savedAs: string | null}} Source */
/** @typedef {Source & {seconds: number, heardAt: number[]}} Speaker */

/**
 * @typedef {{kind: "alike", speakers: [number, number]}
 *   | {kind: "two_people" | "unheard" | "absent", speaker: number}
 *   | {kind: "fewer" | "unknown_voice" | "little_speech" | "not_talk" | "no_turns"}} Warning
 */

/**
 * @typedef {object} Project
 * @property {number} session It changes when another recording is opened.
 * @property {number} revision
 * @property {boolean} byHand Whether a user made this revision, and not a task.
 * @property {Recording} recording
 * @property {Speaker[]} speakers None until there is a result.
 * @property {number} mostSpeakers
 * @property {Source | null} noise A saved noise, or else the rest. It gets the turns that have no speaker.
 * @property {boolean} rest Whether the rest also takes the steady background.
 * @property {Turn[]} turns With the corrections.
 * @property {Turn[]} corrections
 * @property {[start: number, end: number, mark: "example" | "excluded"][]} marks
 * @property {Span[]} doubts
 * @property {Span[]} overlaps
 * @property {number} overlapSeconds
 * @property {Warning[]} warnings
 * @property {boolean} needsLearning
 * @property {boolean} gate
 * @property {{used: boolean, forecasts: [without: number, refined: number][]} | null} refiner
 * @property {string | null} undo
 * @property {string | null} redo
 * @property {Record<string, {line: string, readsLabels: boolean}>} commands For each kind of file.
 */

/** @typedef {{kind: Kind, stage: string, done: number | null, seconds_left: number | null, stopping: boolean}} Task */
/** @typedef {{number: number, kind: Kind, error: Fault | null, files: string[], notices: string[]}} Outcome */

/**
 * @typedef {object} Status
 * @property {number} session
 * @property {number} revision
 * @property {number} peaks How many have been measured.
 * @property {Task[]} tasks
 * @property {Outcome[]} outcomes The last of each kind.
 * @property {string[]} notices
 */

/**
 * @typedef {object} Library
 * @property {{folder: string, name: string, speakers: string[], changed: number}[]} recent
 * @property {{name: string, seconds: number, steady: boolean}[]} saved
 * @property {string[]} unreadable
 * @property {string} folder
 * @property {number} largestUpload
 */

export {};
