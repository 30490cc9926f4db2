// Pointing at a chart. A click or a tap picks a cycle, a finger's drag zooms to a stretch of time,
// and two fingers pinch. uPlot itself follows a mouse's drag, but no finger.

/** The shortest move, in px, that is a drag and not a click. */
export const DRAG_PX = 4;

/**
 * Shades the stretch of a chart that a drag has covered.
 * @param {import("uplot")} plot
 * @param {number} from px
 * @param {number} to px
 */
export function showDrag(plot, from, to) {
  plot.setSelect({ left: Math.min(from, to), width: Math.abs(to - from), top: 0, height: plot.over.clientHeight }, false);
}

/**
 * @param {import("uplot")} plot
 * @param {import("./chart.js").Axis} axis
 */
export function followPointers(plot, axis) {
  const { over } = plot;
  /** @type {Map<number, {from: number, x: number, time: number}>} where each pointer went down, and where it is, in px */
  const pressed = new Map();
  let pinched = false;
  /** @param {PointerEvent} event */
  const xOf = (event) => Math.min(Math.max(event.clientX - over.getBoundingClientRect().left, 0), over.clientWidth);

  over.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) pressed.clear(); // a mouse may have been released elsewhere
    const x = xOf(event);
    pressed.set(event.pointerId, { from: x, x, time: 0 });
    for (const pointer of pressed.values()) pointer.time = plot.posToVal(pointer.x, "x");
    pinched = pressed.size > 1;
    showDrag(plot, 0, 0);
  });

  over.addEventListener("pointermove", (event) => {
    const moved = pressed.get(event.pointerId);
    if (!moved || event.pointerType !== "touch") return;
    moved.x = xOf(event);
    const [a, b] = pressed.values();
    if (!pinched) showDrag(plot, moved.from, moved.x);
    if (!b) return;
    // Each finger keeps the time that it first touched.
    const secondsPerPx = (b.time - a.time) / (b.x - a.x);
    const from = a.time - a.x * secondsPerPx;
    if (secondsPerPx > 0 && secondsPerPx < Infinity) axis.zoom(from, from + over.clientWidth * secondsPerPx);
  });

  over.addEventListener("pointerup", (event) => {
    const released = pressed.get(event.pointerId);
    pressed.delete(event.pointerId);
    if (!released || pinched) return;
    const time = plot.posToVal(xOf(event), "x");
    const isTouch = event.pointerType === "touch";
    if (isTouch) showDrag(plot, 0, 0);
    // A tap wobbles more than a click.
    if (Math.abs(xOf(event) - released.from) < (isTouch ? 3 * DRAG_PX : DRAG_PX)) axis.pick(time);
    else if (isTouch) axis.zoom(Math.min(released.time, time), Math.max(released.time, time));
  });

  over.addEventListener("pointercancel", () => {
    pressed.clear();
    showDrag(plot, 0, 0);
  });
  over.addEventListener("dblclick", () => axis.zoom(-Infinity, Infinity));
}
