// Finds things again after a live update, which replaces every element of the report.
// Positions will not do, as sections, tables, columns and findings appear while a program runs.

/**
 * Says what an element is and where it belongs: its section, its table or card, and its own name.
 * @param {Element} element
 */
function signature(element) {
  return [
    element.closest("[id]")?.id,
    element.closest("[data-key]")?.getAttribute("data-key"),
    element.classList[0],
    element.getAttribute("name") ?? element.getAttribute("href"),
  ].join("\n");
}

/**
 * Returns the elements of the present page that are like one, which may be from an older page.
 * @param {Element} element
 */
function alike(element) {
  const wanted = signature(element);
  const home = document.getElementById(element.closest("[id]")?.id ?? "") ?? document.body;
  return [...home.getElementsByTagName(element.tagName)].filter((other) => signature(other) === wanted);
}

/**
 * Returns a function that finds the same element in a newer page.
 * @param {Element} element
 * @returns {() => Element | undefined}
 */
export function bookmark(element) {
  const index = alike(element).indexOf(element);
  return () => alike(element)[index];
}

/** @type {Map<string, object>} */
const choices = new Map();

/**
 * Returns what the reader has chosen in a table or picture. The object outlasts live updates.
 * @template {object} State
 * @param {Element} part
 * @param {State} initial
 */
export function remembered(part, initial) {
  const key = `${signature(part)}\n${alike(part).indexOf(part)}`;
  if (!choices.has(key)) choices.set(key, initial);
  return /** @type {State} */ (choices.get(key));
}
