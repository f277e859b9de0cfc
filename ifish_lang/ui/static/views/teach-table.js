// The table that teaching has found, with the user's choices for it.

import { fill, h } from "../dom.js";
import { field, select } from "../parts.js";
import { rowsTable, textBox } from "../starting.js";
import { t } from "../words.js";

const ROWS_SHOWN = 6;
const TAKES = ["", "list", "record", "text"];

export const nameOf = (choices, column) => (Object.hasOwn(choices.names, column) ? choices.names[column] : column);

export const keptColumns = (table, choices) => table.columns.filter(({ name }) => !choices.dropped.includes(name));

/** Another table has other columns, so the choices about them go. */
export const afresh = () => ({ list_with: null, added: [], next: null, follow: null, key: null, names: {}, dropped: [] });

export const takeBox = (choices, relearn) => field(t("teach.take"), select(
  { "data-key": "take", onchange: ({ target }) => relearn({ ...afresh(), take: target.value }) },
  TAKES.map((take) => [take, t(`teach.take.${take || "auto"}`)]),
  choices.take ?? "",
));

function summary({ is_list: isList, count, pages, has_more: hasMore }) {
  if (!isList) return t("teach.oneRecord");
  return hasMore ? t("teach.morePages", { count, pages }) : `${t("teach.rows", { count })} ${t("teach.pages", { count: pages })}`;
}

function listChoices(table, choices, relearn) {
  const kept = keptColumns(table, choices), titled = (columns) => columns.map(({ name }) => [name, nameOf(choices, name)]);
  const links = kept.filter((column) => column.is_link), own = links.find(({ name }) => name === table.key) ?? links[0];
  const check = (key, attributes) => h("label.check", {}, h("input", { type: "checkbox", "data-key": key, ...attributes }), t(key));
  const choose = (key, name, options, chosen) => field(t(key), select({ "data-key": key, onchange: ({ target }) => relearn({ [name]: target.value }) }, options, chosen));
  return [
    check("teach.follow", { checked: Boolean(choices.follow), disabled: !own, onchange: ({ target }) => relearn({ follow: target.checked ? own.name : null }) }),
    choices.follow && links.length > 1 && choose("teach.follow.link", "follow", titled(links), choices.follow),
    (table.pages > 1 || choices.next) && check("teach.firstOnly", { checked: choices.next === "none", onchange: ({ target }) => relearn({ next: target.checked ? "none" : null }) }),
    choose("teach.key", "key", [["", t("teach.key.none")], ...titled(kept.filter((column) => column.is_distinct || column.name === table.key))], table.key ?? ""),
  ];
}

/** `edit` takes choices that need no new look at the page, and `relearn` the others. */
export function tableParts(table, choices, edit, relearn) {
  const rows = h("div"), more = h(".tools"), needed = choices.follow ? [choices.follow, table.key] : [];
  function draw() {
    const kept = keptColumns(table, choices);
    fill(rows, kept.length ? rowsTable(kept.map(({ name }) => nameOf(choices, name)), table.rows.slice(0, ROWS_SHOWN).map((row) => kept.map(({ name }) => row[name]))) : h("p.muted", {}, t("teach.noColumns")));
    fill(more, table.is_list && listChoices(table, choices, relearn));
    for (const [name, box] of boxes) box.checked = !choices.dropped.includes(name);
  }
  const change = (changes) => {
    edit(changes);
    draw();
  };
  const keep = (name, isKept) => change({ dropped: isKept ? choices.dropped.filter((other) => other !== name) : [...choices.dropped, name] });
  function rename(column, text) {
    const others = Object.entries(choices.names).filter(([other]) => other !== column);
    change({ names: Object.fromEntries(text.trim() ? [...others, [column, text.trim()]] : others) });
  }
  const boxes = table.columns.map(({ name }) => [name, h("input", {
    type: "checkbox", "aria-label": t("teach.keep", { name }), "data-key": `keep ${name}`, disabled: needed.includes(name), onchange: ({ target }) => keep(name, target.checked),
  })]);
  draw();
  return [
    h("p.summary", { role: "status" }, summary(table)),
    table.notes.map((note) => h("p.note", {}, note)),
    h("ul.picks", { "aria-label": t("columns") }, boxes.map(([name, box]) => h("li", {}, box, textBox({
      value: nameOf(choices, name), placeholder: name, maxlength: 100, "aria-label": t("teach.rename", { name }), "data-key": `name ${name}`, oninput: ({ target }) => rename(name, target.value),
    })))),
    h("p", {}, h("button.link", { type: "button", onclick: () => change({ dropped: boxes.map(([name]) => name).filter((name) => !needed.includes(name)) }) }, t("teach.dropAll"))),
    more,
    rows,
  ];
}
