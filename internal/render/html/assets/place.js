// Keeps the reader's place through a live update: the scrolling, and the keyboard's focus.

import { bookmark } from "./identity.js";

/** The height of the bar that covers the top of the window, and a little more. */
const COVERED_PX = 100;

/**
 * Notes where the reader is, and returns the function that takes them back there in a newer page.
 * @returns {() => void}
 */
export function keepPlace() {
  const restorers = [keepInnerScrolling(), keepScrolling(), keepFocus()];
  return () => restorers.forEach((restore) => restore());
}

function keepInnerScrolling() {
  const scrolled = [...document.querySelectorAll(".graph, .scroll, .excerpt, .code, .lanes, nav")]
    .filter((element) => element.scrollLeft || element.scrollTop)
    .map((element) => ({ find: bookmark(element), left: element.scrollLeft, top: element.scrollTop }));
  return () => scrolled.forEach(({ find, left, top }) => find()?.scrollTo(left, top));
}

/** The first section in view stays where it is, though what lies above it grows. */
function keepScrolling() {
  const before = scrollY;
  const anchor = [...document.querySelectorAll("section")]
    .find((section) => before > 0 && section.getBoundingClientRect().bottom > COVERED_PX);
  const anchorTop = anchor?.getBoundingClientRect().top ?? 0;
  return () => {
    const moved = anchor && document.getElementById(anchor.id);
    scrollTo(scrollX, moved ? scrollY + moved.getBoundingClientRect().top - anchorTop : before);
  };
}

function keepFocus() {
  const old = document.activeElement;
  if (!old?.closest("main, nav")) return () => {};
  const find = bookmark(old);
  return () => {
    const next = find();
    if (next instanceof HTMLElement) next.focus({ preventScroll: true });
    if (next instanceof HTMLInputElement && old instanceof HTMLInputElement) {
      next.setSelectionRange(old.selectionStart, old.selectionEnd, old.selectionDirection ?? undefined);
    }
  };
}
