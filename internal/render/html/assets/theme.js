// The light and dark themes. The page follows the system's until the reader picks one.

import { button } from "./dom.js";

const THEME_KEY = "gotoll-theme";

/** Returns the browser's storage, unless its settings deny the page any. */
function storage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

/**
 * Applies the theme that the reader last picked, and returns the button that switches it.
 * @param {() => void} repaint redraws the canvases, which CSS does not reach
 */
export function themeSwitch(repaint) {
  const { dataset } = document.documentElement;
  const saved = storage()?.getItem(THEME_KEY);
  if (saved) dataset.theme = saved;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  systemIsDark.addEventListener("change", repaint);
  // Paper is always light.
  addEventListener("beforeprint", () => {
    dataset.printing = "";
    repaint();
  });
  addEventListener("afterprint", () => {
    delete dataset.printing;
    repaint();
  });

  return button("◐", () => {
    const dark = dataset.theme ? dataset.theme === "dark" : systemIsDark.matches;
    dataset.theme = dark ? "light" : "dark";
    repaint();
    storage()?.setItem(THEME_KEY, dataset.theme);
  }, "Switch between light and dark");
}
