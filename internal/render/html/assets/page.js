// The scripts' entry point: it adds sorting and the pictures to the report, and swaps in newer
// reports on a live page. bundle.go joins the modules, and calls start.

import { unpack } from "./dom.js";
import { drawFlames } from "./flame.js";
import { follow } from "./live.js";
import { keepPlace } from "./place.js";
import { enhanceTable } from "./table.js";
import { themeSwitch } from "./theme.js";
import { drawTimelines } from "./timelines.js";

/** @type {Drawing[]} */
const drawings = [];

function redrawAll() {
  for (const drawing of drawings) drawing.redraw();
}

/**
 * Unpacks the pictures that are not folded away, and returns the function that draws them without a wait.
 * @param {Element} main
 */
async function prepare(main) {
  const parts = /** @type {HTMLElement[]} */ ([...main.querySelectorAll("[data-pack]")])
    .filter((part) => part.dataset.pack && !part.closest("details:not([open])"));
  const data = await Promise.all(parts.map((part) => {
    const packed = part.dataset.pack ?? "";
    part.dataset.pack = "";
    return unpack(packed);
  }));
  return () => parts.forEach((part, i) => {
    if (!part.isConnected) return; // a newer report came meanwhile
    drawings.push(part.matches(".flames")
      ? drawFlames(part, /** @type {Flames} */ (data[i]))
      : drawTimelines(part, /** @type {Timelines} */ (data[i])));
  });
}

/**
 * Makes a report's tables sortable, and has its folds draw their pictures when they open.
 * @param {Element} main
 */
function enhance(main) {
  main.querySelectorAll(".table").forEach(enhanceTable);
  main.addEventListener("toggle", async () => {
    const draw = await prepare(main);
    draw();
  }, true);
}

/**
 * Swaps in a newer page, and leaves the reader where they were.
 * @param {Document} page
 */
async function update(page) {
  const old = document.querySelector("main");
  const main = page.querySelector("main");
  const nav = page.querySelector("nav");
  if (!old || !main || !nav) return;
  for (const fold of old.querySelectorAll("details[open]")) page.getElementById(fold.id)?.setAttribute("open", "");
  const draw = await prepare(main);

  const restorePlace = keepPlace();
  for (const drawing of drawings.splice(0)) drawing.destroy();
  old.replaceWith(main);
  document.querySelector("nav")?.replaceWith(nav);
  document.title = page.title;
  enhance(main);
  draw();
  restorePlace();
}

/** Returns the element that the address names. */
function linkTarget() {
  return document.getElementById(location.hash.slice(1));
}

function unfoldTarget() {
  linkTarget()?.closest("details")?.setAttribute("open", "");
}

function redrawOnResize() {
  let width = document.body.clientWidth;
  new ResizeObserver(() => {
    if (width === document.body.clientWidth) return;
    width = document.body.clientWidth;
    requestAnimationFrame(redrawAll);
  }).observe(document.body);
}

export async function start() {
  const main = document.querySelector("main");
  const controls = document.getElementById("controls");
  if (!main || !controls) return;
  controls.append(themeSwitch(redrawAll));
  addEventListener("hashchange", unfoldTarget);
  unfoldTarget();
  enhance(main);
  const draw = await prepare(main);
  draw();
  redrawOnResize();
  linkTarget()?.scrollIntoView(); // the pictures have moved what lies below them
  document.documentElement.dataset.ready = "";
  if (main.matches("[data-live]")) await follow(controls, update);
}
