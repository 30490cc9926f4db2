// Timelines that zoom together, beside the anatomy of the chosen cycle.

import { anatomy } from "./anatomy.js";
import { drawChart } from "./chart.js";
import { button, make, onKeys } from "./dom.js";
import { moment } from "./format.js";
import { remembered } from "./identity.js";

/** The narrowest view, in seconds. */
const CLOSEST = 1e-5;

/**
 * Returns when a cycle began and ended.
 * @param {Cycle} c
 * @returns {[number, number]}
 */
function secondsOf(c) {
  return [c.start_ns / 1e9, (c.start_ns + c.pause1_ns + c.mark_ns + c.pause2_ns) / 1e9];
}

/**
 * Returns the index of the cycle that scores highest, or -1 if there is none.
 * @param {Cycle[]} cycles
 * @param {(c: Cycle) => number} score
 */
function bestCycle(cycles, score) {
  return cycles.reduce((best, c, i) => (best < 0 || score(c) > score(cycles[best]) ? i : best), -1);
}

/**
 * Returns the index of a cycle that the reader chose on an older page. It is put back if a long run has thinned it out.
 * @param {Cycle[]} cycles
 * @param {Cycle} cycle
 */
function restoreCycle(cycles, cycle) {
  const index = cycles.findLastIndex((c) => c.number < cycle.number) + 1;
  if (cycles[index]?.number !== cycle.number) cycles.splice(index, 0, cycle);
  return index;
}

/**
 * @param {HTMLElement} part
 * @param {Timelines} data
 * @returns {Drawing}
 */
export function drawTimelines(part, data) {
  const { charts, cycles } = data;
  const first = Math.min(...charts.map((c) => c.at[0]));
  const last = Math.max(first + CLOSEST, ...charts.map((c) => c.at[c.at.length - 1]));
  // A view without bounds follows a live page as it grows. One opens where the cycles' records begin.
  const state = remembered(part, {
    from: data.partial ? secondsOf(cycles[0])[0] : -Infinity,
    to: Infinity,
    cycle: /** @type {Cycle | undefined} */ (undefined),
  });
  const restored = state.cycle && restoreCycle(cycles, state.cycle);
  const longest = bestCycle(cycles, (c) => Math.max(c.pause1_ns, c.pause2_ns));
  let chosen = restored ?? longest;

  /** @type {import("uplot")[]} */
  let plots = [];
  /** @type {import("./chart.js").Axis} */
  const axis = {
    name: part.closest("[id]")?.id ?? "",
    wholeMiB: data.wholeMiB,
    range() {
      const [from, to] = [Math.max(state.from, first), Math.min(state.to, last)];
      return from < to ? [from, to] : [first, last];
    },
    chosen: () => cycles[chosen] && secondsOf(cycles[chosen]),
    zoom(from, to) {
      const whole = to - from >= last - first;
      const span = Math.max(to - from, CLOSEST);
      state.from = whole ? -Infinity : Math.min(Math.max(from, first), last - span);
      state.to = whole ? Infinity : state.from + span;
      showRange();
    },
    pick: (at) => choose(bestCycle(cycles, (c) => Math.min(at - secondsOf(c)[0], secondsOf(c)[1] - at))),
  };

  function showRange() {
    const [min, max] = axis.range();
    for (const plot of plots) plot.setScale("x", { min, max });
    const whole = state.from === -Infinity;
    reset.ariaDisabled = String(whole);
    range.textContent = whole
      ? `Drag to zoom${cycles.length > 0 ? "; click a cycle" : ""}.`
      : `${moment(min, (max - min) / 50)} to ${moment(max, (max - min) / 50)}`;
  }

  /** @param {number} factor the new view's length over the old one's */
  function magnify(factor) {
    const [from, to] = axis.range();
    const cycle = axis.chosen();
    const centre = cycle && cycle[1] >= from && cycle[0] <= to ? (cycle[0] + cycle[1]) / 2 : (from + to) / 2;
    axis.zoom(centre - ((to - from) * factor) / 2, centre + ((to - from) * factor) / 2);
  }

  /** @param {number} index */
  function choose(index) {
    if (!cycles[index]) return;
    chosen = index;
    state.cycle = cycles[index];
    const [from, to] = axis.range();
    const [start, end] = secondsOf(cycles[index]);
    if (end < from || start > to) axis.zoom(start - (to - from) / 2, start + (to - from) / 2);
    for (const plot of plots) plot.redraw(false);
    showCycle();
  }

  function showCycle() {
    const cycle = cycles[chosen];
    heading.textContent = `Cycle ${cycle.number.toLocaleString("en")}`;
    details.replaceChildren(...anatomy(cycle, data, chosen === longest));
  }

  const range = make("span", "aside");
  const zoomIn = button("+", () => magnify(0.4), "Zoom in");
  const zoomOut = button("−", () => magnify(2.5), "Zoom out");
  const reset = button("Reset", () => axis.zoom(-Infinity, Infinity));
  const holder = make("div", "charts");
  holder.role = "application";
  holder.ariaLabel = "Timelines. Plus and minus zoom, Escape resets, and the left and right arrows choose a cycle.";
  onKeys(holder, {
    "+": () => zoomIn.click(),
    "=": () => zoomIn.click(),
    "-": () => zoomOut.click(),
    Escape: () => reset.click(),
    ArrowLeft: () => choose(chosen - 1),
    ArrowRight: () => choose(chosen + 1),
  });
  part.replaceChildren(make("div", "panel", make("div", "tools", range, zoomIn, zoomOut, reset), holder));

  const heading = make("h3", "");
  const details = make("div", "details");
  if (chosen >= 0) {
    details.ariaLive = "polite";
    const tools = make("div", "tools", heading,
      button("←", () => choose(chosen - 1), "Previous cycle"),
      button("→", () => choose(chosen + 1), "Next cycle"),
      button("Worst", () => choose(longest), "Worst: the longest pause"));
    part.append(make("aside", "panel anatomy", tools, details));
    showCycle();
  }

  function destroy() {
    for (const plot of plots) plot.destroy();
  }
  function redraw() {
    destroy();
    holder.replaceChildren();
    plots = charts.map((chart, i) => drawChart(holder, chart, axis, i === 0 ? 170 : 108));
    showRange();
  }
  redraw();
  return { redraw, destroy };
}
