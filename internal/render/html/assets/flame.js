// A flame graph, with its root at the top. Only the calls that are wide enough to see get an element.

import { besideCall, matchedValue, parseSearch, pathTo, shapeOf } from "./calltree.js";
import { button, colourKey, make, onKeys } from "./dom.js";
import { figure, percent } from "./format.js";
import { remembered } from "./identity.js";

const FRAME_HEIGHT = 20; // px, as in pictures.css
const NARROWEST = 2; // px
const NARROWEST_NAMED = 30; // px
const LETTER_WIDTH = 6.2; // px, on average

const FRAME_COLOURS = Object.entries({
  yours: "your code", library: "libraries", allocation: "allocation", collection: "collection", stack: "stacks",
  pools: "pools", scheduler: "scheduler", other: "other runtime work", probes: "measuring",
}).map(([colour, label]) => ({ colour, label }));

/**
 * Drops a function's folders, and its package and receiver too if it is longer than some letters.
 * @param {string} name
 * @param {number} letters
 */
function fitted(name, letters) {
  const short = name.replace(/^[^([]*\//, "");
  return short.length <= letters ? short : short.replace(/^[\w-]+(\.v\d+)?\.(\(.*?\)\.)?/, "");
}

/**
 * @param {HTMLElement} part
 * @param {Flames} data
 * @returns {Drawing}
 */
export function drawFlames(part, { frames, trees }) {
  // Calls are remembered as paths of names, as an update numbers them anew. The title is that of the
  // tree which the reader last used, so that a kind that appears later does not take its place.
  const state = remembered(part, {
    title: "",
    search: "",
    zoomed: /** @type {string[]} */ ([]),
    current: /** @type {string[]} */ ([]),
  });
  let tree = trees.find((t) => t.title === state.title) ?? trees[0];
  let shape = shapeOf(tree);
  let zoomed = findCall(state.zoomed);
  let current = findCall(state.current); // where the keyboard is
  let graphWidth = 0; // px, when it was last drawn

  /** @param {number} call */
  function frameOf(call) {
    return frames[tree.frame[call]];
  }

  /** @param {number} call */
  function nameOf(call) {
    const { name, file, line } = frameOf(call);
    return `${name} ${file} ${line} ${tree.colour[call]}`;
  }

  /**
   * Returns the call at the end of a path of names, or as far along it as this tree goes.
   * @param {string[]} names
   */
  function findCall(names) {
    let found = 0;
    for (const name of names) {
      const callee = shape.parent.findIndex((parent, call) => parent === found && nameOf(call) === name);
      if (callee < 0) break;
      found = callee;
    }
    return found;
  }

  /**
   * Changes the view, as the reader asked.
   * @param {number} newZoomed
   * @param {number} newCurrent
   */
  function goTo(newZoomed, newCurrent = newZoomed) {
    zoomed = newZoomed;
    current = newCurrent;
    state.title = tree.title;
    state.zoomed = pathTo(shape, zoomed).slice(1).map(nameOf);
    state.current = pathTo(shape, current).slice(1).map(nameOf);
    redraw();
  }

  /** @param {number} call */
  function moveTo(call) {
    goTo(Math.min(zoomed, call), call); // a move above the zoomed call zooms out
    canvas.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Prints a value, and its share of a call's.
   * @param {number} value
   * @param {number} call
   */
  function amount(value, call) {
    return `${tree.mark}${figure(value, tree.unit)}, ${percent(value / tree.value[call])}`;
  }

  /** @param {number} call */
  function describe(call) {
    const { name, file, line } = frameOf(call);
    const place = make("small", "", line ? `${file}:${line}` : file);
    detail.replaceChildren(make("b", "", amount(tree.value[call], 0)), place, call === 0 ? "All" : name);
  }

  /**
   * @param {number} call
   * @param {number} left px
   * @param {number} width px
   * @param {boolean[]} matches by frame
   */
  function frameElement(call, left, width, matches) {
    const { name, line } = frameOf(call);
    const suffix = line ? `:${line}` : "";
    const label = call === 0 ? "all" : fitted(name, width / LETTER_WIDTH - suffix.length) + suffix;
    const element = make("div", `frame ${tree.colour[call]}`, width >= NARROWEST_NAMED ? label : "");
    element.classList.toggle("above", call < zoomed);
    element.classList.toggle("current", call === current);
    element.classList.toggle("match", matches[tree.frame[call]]);
    // In shares of the width, it fits paper too.
    element.style.left = `${(100 * left) / graphWidth}%`;
    element.style.width = `${(100 * width) / graphWidth}%`;
    element.style.top = `${tree.depth[call] * FRAME_HEIGHT}px`;
    element.addEventListener("click", () => goTo(call));
    element.addEventListener("pointerenter", () => describe(call));
    return element;
  }

  /** @param {boolean[]} matches by frame */
  function drawFrames(matches) {
    graphWidth = graph.clientWidth;
    const scale = graphWidth / tree.value[zoomed];
    const elements = pathTo(shape, shape.parent[zoomed]).map((call) => frameElement(call, 0, graphWidth, matches));
    let deepest = 0;
    for (let call = zoomed; call < shape.end[zoomed]; call++) {
      if (tree.value[call] * scale < NARROWEST && call !== current) continue;
      const left = (shape.left[call] - shape.left[zoomed]) * scale;
      elements.push(frameElement(call, left, Math.max(tree.value[call] * scale, NARROWEST), matches));
      deepest = Math.max(deepest, tree.depth[call]);
    }
    canvas.replaceChildren(...elements);
    canvas.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
  }

  /**
   * Says how much of the view a search has matched.
   * @param {boolean[]} matches by frame
   * @param {boolean} hasLine
   */
  function searchResult(matches, hasLine) {
    const matched = matchedValue(tree, shape, matches, zoomed);
    if (matched === 0) return zoomed > 0 ? "No match in this view" : "No match";
    const anyLine = hasLine && tree.frame.some((frame) => matches[frame] && !frames[frame].line);
    return [
      tree.least > 0 ? "Matched at least " : "Matched ",
      amount(matched, zoomed),
      zoomed > 0 ? " of this view" : "",
      anyLine ? ", at any line: only your own code is told apart by line" : "",
    ].join("");
  }

  function redraw() {
    const { test, hasLine } = parseSearch(state.search);
    const matches = frames.map(test);
    const searching = state.search.trim() !== "";
    drawFrames(matches);
    canvas.classList.toggle("searching", searching);
    result.textContent = searching ? searchResult(matches, hasLine) : "";
    switches.forEach((b, i) => { b.ariaPressed = String(trees[i] === tree); });
    reset.ariaDisabled = String(zoomed === 0);
    const colours = new Set(tree.colour);
    under.replaceChildren(colourKey(FRAME_COLOURS.filter((entry) => colours.has(entry.colour))));
    if (tree.least > 0) {
      under.append(`Calls of ${tree.mark}${figure(tree.least, tree.unit)} or less may show only as part of their callers.`);
    }
    describe(current);
  }

  const switches = trees.map((t) => button(t.title, () => {
    tree = t;
    shape = shapeOf(t);
    goTo(0);
  }));
  const search = Object.assign(make("input", ""), { type: "search", name: "search", value: state.search });
  search.ariaLabel = search.placeholder = "Search functions and files";
  search.addEventListener("input", () => {
    state.search = search.value;
    goTo(zoomed, current);
  });
  const reset = button("Reset", () => goTo(0));
  const result = make("output", "");
  const detail = make("p", "detail");
  detail.ariaLive = "polite";
  const canvas = make("div", "");
  const graph = make("div", "graph", canvas);
  graph.role = "application";
  graph.ariaLabel = "Flame graph. The arrows move, Enter zooms and Escape resets.";
  onKeys(graph, {
    ArrowUp: () => moveTo(Math.max(shape.parent[current], 0)),
    ArrowDown: () => moveTo(shape.end[current] > current + 1 ? current + 1 : current),
    ArrowLeft: () => moveTo(besideCall(tree, current, -1, [zoomed, shape.end[zoomed]])),
    ArrowRight: () => moveTo(besideCall(tree, current, 1, [zoomed, shape.end[zoomed]])),
    Enter: () => goTo(current),
    Escape: () => goTo(0),
  });
  const under = make("div", "under");
  const tools = make("div", "tools", ...switches, result, search, reset);
  part.replaceChildren(make("div", "panel", tools, detail, graph, under));
  redraw();
  return { redraw, destroy() {} };
}
