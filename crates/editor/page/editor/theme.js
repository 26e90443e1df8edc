/** Light or dark: the system's choice, until the user makes another. It sends `themechange` to the document. */

import { one } from "../shared/dom.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const { style } = document.documentElement;

function announce() {
  document.dispatchEvent(new Event("themechange"));
}

// A cookie, since the port changes with each start, and other storage goes by the port.
style.colorScheme = document.cookie.match(/\bseparate-theme=(light|dark)\b/)?.[1] ?? "";
systemIsDark.onchange = announce;
one("#theme").onclick = () => {
  const isDark = style.colorScheme ? style.colorScheme === "dark" : systemIsDark.matches;
  style.colorScheme = isDark ? "light" : "dark";
  // biome-ignore lint/suspicious/noDocumentCookie: not every browser has the cookie store
  document.cookie = `separate-theme=${style.colorScheme}; path=/; max-age=31536000; samesite=strict`;
  announce();
};
