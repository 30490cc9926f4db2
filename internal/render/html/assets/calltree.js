// The shape of a Tree, and searching it. A call is known by its index; the root is 0.

/**
 * @typedef {object} Shape
 * @property {number[]} parent -1 for the root
 * @property {number[]} left the value that lies to the left of a call
 * @property {number[]} end the index after its last descendant
 */

/**
 * @param {Tree} tree
 * @returns {Shape}
 */
export function shapeOf({ depth, value }) {
  /** @type {Shape} */
  const shape = { parent: [], left: [], end: depth.map(() => depth.length) };
  /** @type {number[]} */
  const path = [];
  const free = [0]; // by depth, where the next call starts
  depth.forEach((d, i) => {
    for (const ended of path.splice(d)) shape.end[ended] = i;
    shape.parent[i] = path[d - 1] ?? -1;
    shape.left[i] = free[d];
    free[d + 1] = free[d];
    free[d] += value[i];
    path.push(i);
  });
  return shape;
}

/**
 * Returns the calls from the root down to one.
 * @param {Shape} shape
 * @param {number} call
 */
export function pathTo(shape, call) {
  const path = [];
  for (let c = call; c >= 0; c = shape.parent[c]) path.push(c);
  return path.reverse();
}

/**
 * Returns the test of frames for a search: a part of a function's name or of a file's path, in
 * either case, and perhaps a line after a colon. A frame that stands for all its lines has that one too.
 * @param {string} search
 * @returns {{hasLine: boolean, test: (frame: Frame) => boolean}}
 */
export function parseSearch(search) {
  const wanted = search.trim().toLowerCase();
  // A compiler adds a column to the line, and a traceback an offset.
  const [, text = wanted, line] = /^(.*?):(\d*)(?::\d*| \+0x\w+)?$/.exec(wanted) ?? [];
  /** @param {Frame} frame */
  const hasText = (frame) => {
    const file = frame.file.toLowerCase();
    const pathIsLonger = file !== "" && text.endsWith(`/${file}`);
    return pathIsLonger || `${frame.name.toLowerCase()} ${file}`.includes(text);
  };
  if (!line) return { hasLine: false, test: (frame) => text !== "" && hasText(frame) };
  return { hasLine: true, test: (frame) => (frame.line ? frame.line === Number(line) : text !== "") && hasText(frame) };
}

/**
 * Returns how much of a call's value has a matching frame in its stack. One under another counts once.
 * @param {Tree} tree
 * @param {Shape} shape
 * @param {boolean[]} matches by frame
 * @param {number} call
 */
export function matchedValue(tree, shape, matches, call) {
  if (pathTo(shape, call).some((caller) => matches[tree.frame[caller]])) return tree.value[call];
  let sum = 0;
  for (let i = call + 1; i < shape.end[call];) {
    const matched = matches[tree.frame[i]];
    if (matched) sum += tree.value[i];
    i = matched ? shape.end[i] : i + 1;
  }
  return sum;
}

/**
 * Returns the call before or after one at its depth, within a subtree, or else the same one.
 * @param {Tree} tree
 * @param {number} call
 * @param {1 | -1} step
 * @param {[number, number]} subtree
 */
export function besideCall({ depth }, call, step, [first, end]) {
  for (let i = call + step; i >= first && i < end; i += step) {
    if (depth[i] === depth[call]) return i;
  }
  return call;
}
