// One timeline, drawn by uPlot.

import { colourKey, make, paint } from "./dom.js";
import { figure, heapSize, moment } from "./format.js";
import { DRAG_PX, followPointers, showDrag } from "./gestures.js";

/** @typedef {import("uplot")} Plot */

/**
 * What the charts of one subject share.
 * @typedef {object} Axis
 * @property {string} name
 * @property {boolean} wholeMiB the heap's sizes were cut to whole MiB
 * @property {() => [number, number]} range the seconds in view
 * @property {() => [number, number] | undefined} chosen the seconds of the chosen cycle
 * @property {(from: number, to: number) => void} zoom
 * @property {(at: number) => void} pick chooses the cycle that is nearest to a time
 */

// The distances that an axis may put between its ticks.
const BYTE_STEPS = Array.from({ length: 50 }, (_, i) => 2 ** i);
const WHOLE_STEPS = Array.from({ length: 36 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
const TIME_STEPS = Array.from({ length: 48 }, (_, i) => Number(`${[1, 2, 5][i % 3]}e${Math.floor(i / 3) - 7}`));

/**
 * Adds a chart to an element.
 * @param {HTMLElement} parent
 * @param {Chart} chart
 * @param {Axis} axis
 * @param {number} height px
 */
export function drawChart(parent, chart, axis, height) {
  const key = colourKey(chart.series);
  const readings = [...key.children].map((entry) => entry.appendChild(make("b", "")));
  const about = [chart.unit === "cores" && "in cores", chart.basis !== "counted" && chart.basis].filter(Boolean);
  const caption = make("figcaption", "", chart.title, make("small", "", about.join(", ")), key);
  const element = parent.appendChild(make("figure", "chart", caption));

  /** @param {Plot} u */
  function showReadings(u) {
    const index = pointUnderCursor(u, chart);
    chart.series.forEach(({ values }, i) => {
      const value = values[index] ?? null;
      if (value === null) readings[i].textContent = "";
      else if (chart.unit === "bytes") readings[i].textContent = ` ${chart.mark}${heapSize(value, axis.wholeMiB)}`;
      else readings[i].textContent = ` ${chart.mark}${figure(value, chart.unit)}`;
    });
  }

  /** @param {Plot} u */
  function zoomToDrag(u) {
    const { left, width } = u.select;
    showDrag(u, 0, 0);
    // The other charts mirror the drag, without its event.
    if (width > 0 && u.cursor.event) axis.zoom(u.posToVal(left, "x"), u.posToVal(left + width, "x"));
  }

  // Each layer of a stack is drawn as its sum with those below, the tallest first.
  const series = chart.series[0].shape === "stack" ? stackedSeries(chart.series).reverse() : chart.series;
  const ink = paint("ink");
  const emptyHeight = chart.unit === "bytes" ? 2 ** 20 : 1;
  const plot = new uPlot({
    width: parent.clientWidth,
    height,
    padding: [8, 18, 0, 0],
    legend: { show: false },
    cursor: {
      y: false,
      points: { show: false },
      sync: { key: axis.name },
      drag: { setScale: false, dist: DRAG_PX },
      bind: { dblclick: () => null },
    },
    scales: {
      x: { time: false, range: axis.range },
      y: { range: (_, _least, most) => [0, (most || emptyHeight) * 1.05] },
    },
    axes: axisOptions(chart.unit, getComputedStyle(parent).fontFamily),
    series: [{}, ...series.map(seriesOptions)],
    hooks: { setCursor: [showReadings], setSelect: [zoomToDrag], draw: [(u) => shade(u, axis.chosen(), ink)] },
  }, [chart.at, ...series.map((s) => s.values)], element);
  plot.batch(() => {}); // draws it now, as Firefox would print the page before uPlot got round to it
  followPointers(plot, axis);
  return plot;
}

/**
 * Returns the index of the point that the cursor reads, or -1 where there is no data.
 * @param {Plot} u
 * @param {Chart} chart
 */
function pointUnderCursor(u, { at, series }) {
  const { left = -1, idx: nearest } = u.cursor;
  if (left < 0 || typeof nearest !== "number") return -1;
  const time = u.posToVal(left, "x");
  const next = at.findIndex((t) => t >= time);
  // A rate holds for the time before its point.
  if (series[0].shape === "steps" || series[0].shape === "stack") return next;
  const inGap = next <= 0 || series.every(({ values }) => values[next] === null);
  const isClose = Math.abs(u.valToPos(at[nearest], "x") - left) <= DRAG_PX;
  return inGap && !isClose ? -1 : nearest;
}

/**
 * @param {Unit} unit
 * @param {string} fontFamily
 * @returns {import("uplot").Axis[]}
 */
function axisOptions(unit, fontFamily) {
  const lettering = { stroke: paint("", "--soft"), font: `11px ${fontFamily}`, ticks: { show: false } };
  /** @type {import("uplot").Axis} */
  const x = { ...lettering, grid: { show: false }, size: 22, gap: 4, space: 90, incrs: TIME_STEPS };
  x.values = (_, ticks, _axis, _space, step) => ticks.map((t) => moment(t, step));
  /** @type {import("uplot").Axis} */
  const y = { ...lettering, grid: { stroke: paint("", "--rule"), width: 1 }, size: 68, space: 22 };
  y.values = (_, ticks) => ticks.map((t) => figure(t, unit));
  if (unit.startsWith("bytes")) y.incrs = BYTE_STEPS;
  if (unit === "count") y.incrs = WHOLE_STEPS;
  return [x, y];
}

/** @param {Series[]} layers */
function stackedSeries(layers) {
  /** @type {(number | null)[]} */
  let sums = [];
  return layers.map((layer) => {
    sums = layer.values.map((v, i) => (v === null ? null : v + (sums[i] ?? 0)));
    return { ...layer, values: sums };
  });
}

/**
 * @param {Series} series
 * @returns {import("uplot").Series}
 */
function seriesOptions({ colour, shape }) {
  const stroke = paint(colour);
  const faint = stroke.replace(")", ", 0.22)");
  // A rate holds for the time before its point.
  const paths = uPlot.paths.stepped?.({ align: -1 });
  const byShape = {
    area: { fill: faint },
    line: { width: 1.25 },
    dashes: { dash: [4, 3] },
    stems: { paths: stems, width: 1.5 },
    steps: { paths, fill: faint },
    stack: { paths, fill: stroke, width: 0 },
  };
  return {
    stroke,
    width: 1,
    points: { show: false },
    gaps: (_u, _series, _first, _last, gaps) => narrowGaps(gaps),
    ...byShape[shape],
  };
}

/**
 * Leaves a pixel on each side of a gap. The brief cycles between the gaps of a thinned run would otherwise not show.
 * @param {import("uplot").Series.Gaps} gaps in the canvas's pixels
 * @returns {import("uplot").Series.Gaps}
 */
function narrowGaps(gaps) {
  return gaps.flatMap(([from, to]) => (to - from > 2 ? [[from + 1, to - 1]] : []));
}

/**
 * Draws each value as an upright line.
 * @type {import("uplot").Series.PathBuilder}
 */
function stems(u, series, first, last) {
  const stroke = new Path2D();
  for (let i = first; i <= last; i++) {
    const value = u.data[series][i];
    if (typeof value !== "number") continue;
    const x = u.valToPos(u.data[0][i], "x", true);
    stroke.moveTo(x, u.valToPos(0, "y", true));
    stroke.lineTo(x, u.valToPos(value, "y", true));
  }
  return { stroke };
}

/**
 * Marks a stretch of time, if it is in view.
 * @param {Plot} u
 * @param {[number, number] | undefined} seconds
 * @param {string} colour
 */
function shade(u, seconds, colour) {
  if (!seconds) return;
  const { left, top, width, height } = u.bbox;
  const from = Math.max(u.valToPos(seconds[0], "x", true) - 2 * devicePixelRatio, left);
  const to = Math.min(u.valToPos(seconds[1], "x", true) + 2 * devicePixelRatio, left + width);
  u.ctx.save();
  u.ctx.fillStyle = colour;
  u.ctx.globalAlpha = 0.14;
  u.ctx.fillRect(from, top, Math.max(to - from, 0), height);
  u.ctx.restore();
}
