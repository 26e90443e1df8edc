/** Requests to the server. Each address is relative to the page's, which holds the token. */

/** The server has refused, or with the kind `Lost`, has not answered. */
export class Refusal extends Error {
  /** @param {import("./types.js").Fault} fault */
  constructor({ kind, message }) {
    super(message);
    this.kind = kind;
  }
}

const lost = () => new Refusal({ kind: "Lost", message: "the editor's program does not answer" });

/** @param {number} status @param {string} text */
function refusal(status, text) {
  // Another start of the program has taken the port.
  if (status === 403) return lost();
  return new Refusal(text.startsWith("{") ? JSON.parse(text) : { kind: "Internal", message: text });
}

/** Gets a route, or posts JSON to it. @param {string} route @param {unknown} [json] */
export async function request(route, json) {
  const posting = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(json) };
  const response = await fetch(route, json === undefined ? {} : posting).catch(() => Promise.reject(lost()));
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

/** @returns {Promise<import("./types.js").Library>} */
export async function fetchLibrary() {
  return (await request("library")).json();
}

/** Sends a file from the disk, and opens it. It resolves to false if it was cancelled.
 * @param {File[]} files @param {boolean} interrupt Whether it may end a training or an export.
 * @param {(share: number) => void} onProgress @param {AbortSignal} signal
 * @returns {Promise<boolean>} */
export function upload(files, interrupt, onProgress, signal) {
  return new Promise((resolve, reject) => {
    // `fetch` cannot say how much has been sent.
    const sending = new XMLHttpRequest();
    const name = files.map((file) => file.name).join("/");
    const sizes = files.slice(0, -1).map((file) => file.size);
    sending.open("POST", `upload?name=${encodeURIComponent(name)}&sizes=${sizes}&interrupt=${interrupt}`);
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onload = () => (sending.status === 200 ? resolve(true) : reject(refusal(sending.status, sending.response)));
    sending.onerror = () => reject(new Refusal({ kind: "Io", message: `${name} could not be copied` }));
    sending.onabort = () => resolve(false);
    signal.onabort = () => sending.abort();
    sending.send(new Blob(files));
  });
}
