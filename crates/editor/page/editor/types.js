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

/** @typedef {{speakers: {name: string, corrections: number}[], refiner: boolean}} Loss */
/** @typedef {{folder: string, name: string, speakers: string[], changed: number}} Recent */

/**
 * @typedef {object} Project
 * @property {number} session It changes when another recording is opened.
 * @property {number} revision
 * @property {boolean} byHand Whether a user made this revision, and not a task.
 * @property {Recording} recording
 * @property {boolean} microphones Whether each speaker has a microphone, so that nothing is learned.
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
 * @property {string} lineup It changes whenever a speaker's number may come to mean someone else.
 * @property {Loss | null} question What a change would lose, while it waits for an answer.
 * @property {Recent | null} earlier A project that could be carried over to this recording.
 * @property {string | null} undo
 * @property {string | null} redo
 * @property {Record<string, {line: string, readsLabels: boolean}>} commands For each kind of file.
 */

/** @typedef {{kind: Kind, stage: string, done: number | null, seconds_left: number | null, stopping: boolean}} Task */
/** @typedef {{name: string, standing: "own" | "changed" | "other" | "unknown", stale: boolean}} Obstacle */

/**
 * @typedef {object} Outcome
 * @property {number} number
 * @property {Kind} kind
 * @property {Fault | null} error
 * @property {string[]} files
 * @property {string[]} notices
 * @property {Obstacle[]} obstacles If there are any, nothing was written.
 */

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
 * @property {Recent[]} recent
 * @property {{name: string, seconds: number, steady: boolean, origin: string | null, saved: number | null}[]} saved
 * @property {string[]} unreadable
 * @property {string} folder
 * @property {number} largestUpload
 */

export {};
