// Prints numbers as the Go package unit does.

/**
 * Rounds to two digits, or to a whole number.
 * @param {number} v
 */
function brief(v) {
  return String(v >= 9.95 ? Math.round(v) : Number(v.toPrecision(2)));
}

/** @type {[number, string][]} */
const SIZES = [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]];
/** @type {[number, string][]} */
const TIMES = [[1, "s"], [1e-3, "ms"], [1e-6, "µs"], [1e-9, "ns"]];

/**
 * @param {number} v
 * @param {[number, string][]} steps
 */
function scaled(v, steps) {
  const [size, name] = steps.find(([step]) => v >= step * 0.9995) ?? steps[steps.length - 1];
  return v === 0 ? "0" : `${brief(v / size)} ${name}`;
}

/**
 * @param {number} v
 * @param {Unit} unit
 */
export function figure(v, unit) {
  switch (unit) {
    case "bytes":
      return scaled(v, SIZES);
    case "bytes/s":
      return v === 0 ? "0" : scaled(v, SIZES) + "/s";
    case "seconds":
      return scaled(v, TIMES);
    case "cores":
      return brief(v);
    default:
      return v >= 1e6 ? brief(v / 1e6) + " M" : Math.round(v).toLocaleString("en");
  }
}

/**
 * Prints a size that may have been cut to whole MiB.
 * @param {number} bytes
 * @param {boolean} wholeMiB
 */
export function heapSize(bytes, wholeMiB) {
  return wholeMiB && bytes === 0 ? "<1 MiB" : figure(bytes, "bytes");
}

/** @param {number} ns */
export function nanos(ns) {
  return figure(ns / 1e9, "seconds");
}

/** @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : brief(share * 100) + "%";
}

/**
 * Prints a time from the start of the process, closely enough to tell it from one a step away.
 * @param {number} seconds
 * @param {number} step
 */
export function moment(seconds, step) {
  const digits = Math.min(Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0), 9);
  return seconds.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }) + " s";
}
