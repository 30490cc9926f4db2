// One GC cycle: its phases, who marked, the heap, and what each P did.

import { colourKey, make } from "./dom.js";
import { heapSize, moment, nanos } from "./format.js";

/**
 * The letters of model.Activity.
 * @type {Record<string, {label: string, colour: string}>}
 */
const ACTIVITIES = {
  p: { label: "program", colour: "program" },
  x: { label: "paused", colour: "pause" },
  a: { label: "assisting", colour: "allocation" },
  b: { label: "marking", colour: "marking" },
  i: { label: "idle marking", colour: "collection" },
  s: { label: "sweeping", colour: "stack" },
  r: { label: "runtime", colour: "scheduler" },
  ".": { label: "no goroutine", colour: "nothing" },
};

/** @typedef {{label: string, colour: string, size: number}} Part */

/** @param {Part[]} parts */
function partsBar(parts) {
  const total = parts.reduce((sum, p) => sum + p.size, 0);
  return make("div", "bar", ...parts.filter((p) => p.size > 0).map((p) => {
    const segment = make("i", p.colour);
    segment.style.width = `${(100 * p.size) / total}%`;
    segment.title = p.label;
    return segment;
  }));
}

/** @param {Part[]} parts whose sizes are ns */
function timeParts(parts) {
  const rows = parts.flatMap((p) => [make("dt", "", make("i", p.colour), p.label), make("dd", "", nanos(p.size))]);
  return [partsBar(parts), make("dl", "", ...rows)];
}

/**
 * Returns the elements that describe a cycle.
 * @param {Cycle} c
 * @param {Timelines} timelines
 * @param {boolean} worst it has the longest pause of their cycles
 */
export function anatomy(c, { lanes, wholeMiB, partial }, worst) {
  const remarks = [
    `At ${moment(c.start_ns / 1e9, 1e-3)}`,
    worst && (partial ? "the longest pause of the cycles shown" : "the longest pause"),
    c.forced && "forced by the program",
    c.limited && "held back by the CPU limiter",
  ];
  const sizes = Object.entries({
    "at the start": c.trigger_bytes, "at the end": c.end_bytes, goal: c.goal_bytes, "found live": c.live_bytes,
  }).flatMap(([label, size]) => (
    size === undefined ? [] : [make("dt", "", label), make("dd", "", heapSize(size, wholeMiB))]
  ));
  return [
    make("p", "aside", remarks.filter(Boolean).join("; ")),
    ...timeParts([
      { label: "pause, to start", colour: "pause", size: c.pause1_ns },
      { label: "mark, as the program runs", colour: "marking", size: c.mark_ns },
      { label: "pause, to finish", colour: "pause", size: c.pause2_ns },
    ]),
    make("h4", "", "Who marked"),
    ...timeParts([
      { label: "assists, by goroutines", colour: "allocation", size: c.assist_ns },
      { label: "background workers", colour: "marking", size: c.background_ns },
      { label: "idle cores", colour: "collection", size: c.idle_ns },
    ]),
    make("h4", "", "Heap"),
    make("dl", "", ...sizes),
    make("h4", "", "What each P did"),
    ...procLanes(lanes.find((l) => l.start_ns === c.start_ns), lanes.length),
  ];
}

/**
 * @param {Lanes | undefined} lanes
 * @param {number} others how many cycles have lanes
 */
function procLanes(lanes, others) {
  if (!lanes && others > 0) {
    return [make("p", "aside", `This is kept for the ${others} cycles with the longest pauses.`)];
  }
  if (!lanes) {
    const commands = [make("code", "", "gotoll attach URL"), " or ", make("code", "", "gotoll report trace.out")];
    return [make("p", "aside", "It takes an execution trace: ", ...commands, ".")];
  }
  const rows = lanes.procs.flatMap((letters, p) => {
    const runs = letters.match(/(.)\1*/g) ?? [];
    const parts = runs.map((run) => ({ ...(ACTIVITIES[run[0]] ?? ACTIVITIES["."]), size: run.length }));
    return [make("small", "", `P${p}`), partsBar(parts)];
  });
  const seen = Object.entries(ACTIVITIES).filter(([letter]) => lanes.procs.some((letters) => letters.includes(letter)));
  const span = lanes.to_ns - lanes.from_ns;
  const slice = span / (lanes.procs[0]?.length || 1);
  return [
    make("div", "lanes", ...rows),
    colourKey(seen.map(([, activity]) => activity)),
    make("p", "aside", `${nanos(span)} around the cycle, by what took most of each ${nanos(slice)}.`),
  ];
}
