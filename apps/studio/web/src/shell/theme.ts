import { studio, update, type Studio } from "../store";

const key = "weft.theme";

function show(theme: Studio["theme"]) {
  document.documentElement.dataset.theme = theme;
  update({ theme });
}

/** The system's theme, until the user picks one. */
export function restoreTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => show((localStorage.getItem(key) ?? (system.matches && "dark")) === "dark" ? "dark" : "light");
  system.addEventListener("change", follow);
  follow();
}

export function switchTheme() {
  show(studio().theme === "dark" ? "light" : "dark");
  localStorage.setItem(key, studio().theme);
}
