// Sorts tables, and shows only the top of long ones.

import { button } from "./dom.js";
import { remembered } from "./identity.js";

/** The length from which a table is clipped. table.css says how many rows then show. */
const LONG_TABLE = 11;

/** @param {Element} part a figure that holds a table */
export function enhanceTable(part) {
  const table = part.querySelector("table");
  if (!table || table.rows.length < 3) return;
  const [heading, ...rows] = table.rows;
  const state = remembered(part, { column: "", descending: false, open: false });

  // The sort goes by a column's title, as an update may add columns before it. Titles can repeat.
  const headers = [...heading.cells];
  const titles = headers.map((cell) => cell.textContent ?? "");
  const names = titles.map((title, i) => `${title} ${titles.slice(0, i).filter((t) => t === title).length}`);

  function sort() {
    const column = names.indexOf(state.column);
    if (column < 0) return;
    for (const cell of headers) cell.ariaSort = null;
    headers[column].ariaSort = state.descending ? "descending" : "ascending";
    const sorted = rows.toSorted((a, b) => compareCells(a.cells[column], b.cells[column], state.descending));
    for (const row of sorted) row.parentElement?.append(row);
  }
  headers.forEach((cell, i) => {
    if (cell.matches(".picture")) return;
    cell.replaceChildren(button(titles[i], () => {
      state.descending = names[i] === state.column ? !state.descending : cell.matches(".num");
      state.column = names[i];
      sort();
    }));
  });
  sort();

  if (rows.length >= LONG_TABLE && !part.matches(".whole")) {
    const clip = () => {
      part.classList.toggle("clipped", !state.open);
      more.textContent = more.ariaLabel = state.open ? "Show fewer" : `Show all ${rows.length}`;
    };
    const more = button("more", () => {
      state.open = !state.open;
      clip();
    });
    part.querySelector(".under")?.prepend(more);
    clip();
  }
}

/**
 * Orders cells by their numbers, or else by their text. Empty ones go last either way.
 * @param {HTMLElement} a
 * @param {HTMLElement} b
 * @param {boolean} descending
 */
function compareCells(a, b, descending) {
  const [x, y] = [a.textContent ?? "", b.textContent ?? ""];
  if (!x || !y) return Number(!x) - Number(!y);
  const difference = Number(a.dataset.order) - Number(b.dataset.order);
  const order = Number.isNaN(difference) ? x.localeCompare(y, "en", { numeric: true }) : difference;
  return descending ? -order : order;
}
