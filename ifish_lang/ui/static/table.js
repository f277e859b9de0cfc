// Tables that leave out their empty columns, and fit the window.

import { h } from "./dom.js";
import { t } from "./words.js";

const PHONE = matchMedia("(max-width: 50rem)");

const isEmpty = (cell) => !cell.textContent && !cell.firstElementChild;

// The layouts in the order in which they are tried: as it is, narrowed, without the minor columns, and as cards.
const LAYOUTS = ["scroller", "scroller tight", "scroller tight spare", "scroller stacked"];

/** Gives the table the first layout that fits. */
function keepFitting(frame) {
  // The frame's own height changes with its layout, so an element without height is watched.
  const ruler = frame.appendChild(h("div"));
  const observer = new ResizeObserver(() => {
    for (const layout of PHONE.matches ? LAYOUTS.slice(-1) : LAYOUTS) {
      frame.className = layout;
      if (frame.scrollWidth <= frame.clientWidth) break;
    }
  });
  observer.observe(ruler);
  return frame;
}

/** `names` label the cells of a card. A line below the table names the columns that are empty in all its rows. */
export function table(names, heads, rows) {
  const isShown = heads.map((_, index) => !rows.length || rows.some((cells) => !cells[index] || !isEmpty(cells[index])));
  const shown = (cells) => cells.filter((_, index) => isShown[index] !== false);
  const left = names.filter((name, index) => name && isShown[index] === false);
  const body = rows.map((cells) => {
    cells.forEach((cell, index) => names[index] && cell.setAttribute("data-label", names[index]));
    return h("tr", {}, shown(cells));
  });
  return keepFitting(h(
    PHONE.matches ? ".scroller.stacked" : ".scroller",
    {},
    h("table", {}, h("thead", {}, h("tr", {}, shown(heads))), h("tbody", {}, body)),
    left.length > 0 && h("p.left-out", {}, t("columns.empty", { names: left.join(", ") })),
  ));
}

export const actionsHead = () => h("th.actions", {}, h("span.unseen", {}, t("actions")));

/** A head that sorts by `key`, and the other way when it is pressed again. `sort` is the order now, such as `-year`. */
export function sortingHead(label, key, sort, onsort, { isFigure = false, first = key } = {}) {
  const other = first === key ? `-${key}` : key;
  return h(
    isFigure ? "th.figure" : "th",
    { "aria-sort": sort === key ? "ascending" : sort === `-${key}` ? "descending" : null },
    h("button", { "data-key": `sort ${key}`, onclick: () => onsort(sort === first ? other : first) }, label),
  );
}
