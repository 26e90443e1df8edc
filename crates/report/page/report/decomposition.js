/** The page of a recording's components. */

const players = [...document.querySelectorAll("audio")];
for (const player of players) {
  player.addEventListener("play", () => {
    for (const other of players) if (other !== player) other.pause();
  });
}

/** Names with the same key would share a file. @param {string} name */
const keyOf = (name) =>
  name
    .replace(/[/\\:*?"<>|]|^\./g, "_")
    .toLowerCase()
    .normalize();

/** Why the command would refuse a name, if it would. @param {string} name @param {string[]} names All that were typed. */
function faultOf(name, names) {
  const twin = names.find((other) => keyOf(other) === keyOf(name));
  if (new TextEncoder().encode(name).length > 200 || /\p{Cc}/u.test(name)) return "Use a shorter, plain name.";
  if (twin !== name) return `This would share a file with “${twin}”. Spell them alike, or apart.`;
  if (keyOf(name) === "rest" && names.includes("")) return "“rest” is taken by the components that have no name.";
  return "";
}

/** Writes the command that joins the components which have been given one name. */
function writeGroups() {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  const names = fields.map((field) => field.value.trim());
  for (const [index, name] of names.entries()) {
    faults[index].textContent = faultOf(name, names);
    fields[index].ariaInvalid = String(faults[index].textContent !== "");
    if (name && !faults[index].textContent) groups.set(name, [...(groups.get(name) ?? []), index + 1]);
  }
  /** @param {string} word */
  const quoted = (word) => (/^[\w=,.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const flags = [...groups].map(([name, numbers]) => `--group=${quoted(`${name}=${numbers}`)}`);
  if (shown) shown.textContent = flags.join(" ") || example;
  if (copy) copy.textContent = "Copy the command";
}

async function copyCommand() {
  if (!shown?.parentElement || !copy) return;
  getSelection()?.selectAllChildren(shown.parentElement);
  const copying = navigator.clipboard?.writeText(shown.parentElement.textContent) ?? Promise.reject();
  copy.textContent = await copying.then(() => "Copied").catch(() => "Selected: press Ctrl+C");
}

const fields = [...document.querySelectorAll("input")];
const faults = [...document.querySelectorAll(".fault")];
const [shown, copy] = [document.querySelector("#groups"), document.querySelector("#copy")];
const example = shown?.textContent ?? "";
for (const field of fields) field.addEventListener("input", writeGroups);
copy?.addEventListener("click", copyCommand);
// After Back, the browser fills the fields in again, and tells nobody.
window.addEventListener("pageshow", () => setTimeout(writeGroups));
