/** The page of a recording's components. */

const players = [...document.querySelectorAll("audio")];
for (const player of players) {
  player.addEventListener("play", () => {
    for (const other of players) if (other !== player) other.pause();
  });
}

/** Writes the command that joins the components which have been given one name. */
function writeGroups() {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  for (const [index, field] of fields.entries()) {
    const name = field.value.trim();
    if (name) groups.set(name, [...(groups.get(name) ?? []), index + 1]);
  }
  /** @param {string} word */
  const quoted = (word) => (/^[\w=,.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const flags = [...groups].map(([name, numbers]) => `--group=${quoted(`${name}=${numbers}`)}`);
  if (shown) shown.textContent = flags.join(" ") || example;
}

const fields = [...document.querySelectorAll("input")];
const shown = document.querySelector("#groups");
const example = shown?.textContent ?? "";
for (const field of fields) field.addEventListener("input", writeGroups);
