// Keeps a served page up to date. It goes on fetching while the reader holds updates back,
// as gotoll may exit soon after the final report.

import { button, make } from "./dom.js";

/** How long after a release its click may still be on the way, to an element that an update would remove. */
const CLICK_DELAY_MS = 100;

/**
 * Passes on each newer page that the server has, and returns the word for how that ended.
 * @param {(page: Document) => void} receive
 */
async function fetchPages(receive) {
  let version = "";
  for (;;) {
    let html;
    try {
      // The server holds this for a second, or until the final page.
      const response = await fetch("/?wait", { cache: "no-store", headers: { "If-None-Match": version } });
      if (response.status === 304) continue;
      if (!response.ok) break;
      version = response.headers.get("ETag") ?? "";
      html = await response.text();
    } catch {
      break;
    }
    const page = new DOMParser().parseFromString(html, "text/html");
    receive(page);
    if (!page.querySelector("main[data-live]")) return "Finished";
  }
  return "gotoll has stopped";
}

/**
 * Returns a function that tells whether the reader is amid a drag, or composing a character.
 * An update would break off either.
 * @param {() => void} ended
 */
function watchGestures(ended) {
  let busy = false;
  let timer = 0;
  const begin = () => {
    clearTimeout(timer);
    busy = true;
  };
  const end = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      busy = false;
      ended();
    }, CLICK_DELAY_MS);
  };
  for (const type of ["pointerdown", "compositionstart"]) addEventListener(type, begin);
  // A menu or another window takes the release of a button for itself.
  for (const type of ["pointerup", "pointercancel", "contextmenu", "blur", "compositionend"]) addEventListener(type, end);
  return () => busy;
}

/** Reports whether text of the report is selected. The search box keeps a selection of its own. */
function hasSelection() {
  const selection = getSelection();
  const main = document.querySelector("main");
  return Boolean(main && selection && !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(main));
}

/**
 * Shows newer pages for as long as the server has any, with a status and a button that pauses.
 * @param {Element} controls
 * @param {(page: Document) => Promise<void>} show
 */
export async function follow(controls, show) {
  /** @type {Document | undefined} the newest page, until it is shown */
  let waiting;
  let paused = false; // by the button
  let held = false; // by the button or a selection, as the controls now say
  let showing = false;
  let ending = "";

  const status = Object.assign(make("span", "good", "Live"), { id: "status", role: "status" });
  const pause = button("Pause", () => {
    paused = !held;
    if (!paused) getSelection()?.removeAllRanges();
    catchUp();
  });
  controls.prepend(status, pause);
  const isBusy = watchGestures(catchUp);
  document.addEventListener("selectionchange", catchUp);

  /** Shows the waiting page unless the reader holds it back, and says which it is. */
  async function catchUp() {
    if (showing || isBusy()) return;
    held = paused || hasSelection();
    if (waiting && !held) {
      const page = waiting;
      waiting = undefined;
      showing = true;
      await show(page);
      showing = false;
      await catchUp();
      return;
    }
    let words = "Live";
    if (ending) words = waiting ? `${ending}; resume to see the last report` : ending;
    else if (held) words = paused ? "Paused" : "Paused while text is selected";
    if (status.textContent !== words) status.textContent = words; // a screen reader announces each change
    status.classList.toggle("good", !ending && !held);
    pause.hidden = ending !== "" && !waiting;
    pause.textContent = pause.ariaLabel = held ? "Resume" : "Pause";
  }

  ending = await fetchPages((page) => {
    waiting = page;
    catchUp();
  });
  await catchUp();
}
