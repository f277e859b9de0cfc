// The user's own list of seeds, with the findings beside each.

import { get, listIn, place, remember, spelt } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { seedButton } from "../controls.js";
import { debounced, fill, h, leisurely, live } from "../dom.js";
import { exportLinks, TABLES } from "../exports.js";
import { Pager } from "../pager.js";
import { chip, dialog, empty, field, heading, partLinks, select, table } from "../parts.js";
import { sortingHead } from "../table.js";
import { asText, cell } from "../values.js";
import { number, t } from "../words.js";
import { filterTools } from "./choosing.js";

const STATUS = "_status", TONES = { found: "good", failed: "bad", invalid: "bad", waiting: "warning", partial: "warning", cut: "warning" };

/** A page of the list may end early, but its start is the number of rows before it. */
class ListPager extends Pager {
  get before() {
    return this.starts.at(-1);
  }
}

async function showWhyNot(seeds, types, row, name) {
  const answers = await Promise.all(types.map((type) => get("why-not", { seeds, type, row })));
  dialog(t("list.whyNot.of", { name }), types.map((type, index) => answers[index].length > 0 && [
    h("h3", {}, type),
    h("ul.lines", {}, answers[index].map(({ rule, reason, detail }) => h("li", {}, h(
      "p",
      {},
      chip(reason, TONES[reason]), rule && rule !== "seed" && [h("a", { href: place("rules", { rule }) }, rule), ": "], detail,
    )))),
  ])).classList.add("broad");
}

function listTable({ columns, rows, numbers }, { seeds, sort }, types, onsort) {
  const names = columns.filter((name) => name !== STATUS);
  const lacks = (row, type) => !names.some((name) => (name === type || name.startsWith(`${type}.`)) && row[name] != null);
  const head = (name, label = name) => sortingHead(label, `data.${name}`, sort, onsort, { isFigure: rows.some((row) => typeof row[name] === "number") });
  return table(names, [...names.map((name) => head(name)), head(STATUS, t("list.status"))], rows.map((row, index) => [
    ...names.map((name) => cell(row[name])),
    h(
      "td.whole",
      {},
      row[STATUS] && chip(t(`list.${row[STATUS]}`), TONES[row[STATUS]]),
      row[STATUS] && types.some((type) => lacks(row, type))
        && h("button.small", { "data-key": `why not ${index}`, onclick: () => showWhyNot(seeds, types, numbers[index], asText(row[names[0]])) }, t("list.whyNot")),
    ),
  ]));
}

export default function list(root, { seeds, types, search = "", filters, sort, status }) {
  const asked = { seeds, types, search, filters, sort, status };
  const tools = h(".tools"), tabs = h(".tabs", { role: "group", "aria-label": t("list.beside") }), body = h(".stack");
  const statuses = h(".tabs.statuses", { role: "group", "aria-label": t("list.status") }), narrowing = h(".tools");
  let wanted, summary, pageColumns = [];
  const ask = (changes) => {
    if (!root.isConnected) return;
    remember("list", Object.assign(asked, changes));
    if ("types" in changes) pager.go(pager.starts);
    else pager.reset();
    return refresh();
  };

  const choiceOfRows = () => ({
    search: asked.search,
    sort: asked.sort,
    filters: spelt([...listIn(asked.filters), ...(asked.status ? [[STATUS, "is", asked.status]] : [])]),
  });

  async function load() {
    const [seeded, known] = await Promise.all([get("seeded"), get("types")]);
    if (!seeded.includes(asked.seeds)) asked.seeds = seeded[0];
    const offered = Object.keys(known).filter((name) => name !== asked.seeds && !known[name].internal);
    const chosen = listIn(asked.types).filter((name) => offered.includes(name));
    wanted = asked.seeds && chosen.length ? { seeds: asked.seeds, types: spelt(chosen) } : null;
    const page = wanted && (await pager.load((span) => get("table", { ...wanted, ...choiceOfRows(), ...span })));
    return { seeded, offered, chosen, page, ...asked };
  }

  function drawSummary() {
    const own = wanted && summary?.of === JSON.stringify(wanted) ? summary : null;
    const button = (name, label, count) =>
      h("button", { "aria-pressed": (asked.status ?? null) === name, "data-key": `status ${name}`, onclick: () => ask({ status: name }) }, label, " ", h("span", {}, number(count)));
    const counts = own && Object.entries({ ...(asked.status && { [asked.status]: 0 }), ...own.statuses }).sort();
    fill(statuses, own && [button(null, t("list.all"), own.rows), counts.map(([name, count]) => button(name, t(`list.${name}`), count))]);
    const names = (own?.columns ?? pageColumns).filter((name) => name !== STATUS);
    fill(narrowing, wanted && filterTools(names, listIn(asked.filters), asked.seeds, (chosen) => ask({ filters: spelt(chosen) })));
  }

  // The first rows do not wait for the counts, which need every row.
  const count = leisurely(async () => root.isConnected && wanted && { of: JSON.stringify(wanted), ...(await get("table-summary", wanted)) }, (loaded) => {
    if (JSON.stringify(loaded) === JSON.stringify(summary)) return;
    summary = loaded;
    drawSummary();
  });

  const drawRows = live(load, ({ seeded, offered, chosen, page, seeds }) => {
    box.hidden = !page;
    pageColumns = page?.columns ?? [];
    drawSummary();
    if (!seeds) return fill(body, empty("list.noSeeds", {}, h("p.tools", {}, h("a.button.primary", { href: place("fill") }, t("fill")), seedButton())));
    const toggled = (name) => (chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);
    const onchange = ({ target }) => ask({ seeds: target.value, filters: null, sort: null, status: null });
    fill(tools, field(t("list.seeds"), select({ "data-key": "seeds", onchange }, seeded.map((name) => [name, name]), seeds)));
    fill(tabs, h("span.muted", {}, t("list.beside")), offered.map((name) =>
      h("button", { "aria-pressed": chosen.includes(name), "data-key": name, onclick: () => ask({ types: spelt(toggled(name)) }) }, name)));
    fill(body, page ? [
      incompleteNote(page.completeness),
      page.rows.length ? listTable(page, asked, chosen, (key) => ask({ sort: key })) : empty("list.noMatch"),
      pager.draw(page, page.chosen),
      exportLinks(TABLES, { ...wanted, ...choiceOfRows() }),
    ] : empty("list.choose"));
  });

  async function refresh() {
    await drawRows();
    count();
  }

  const pager = new ListPager(drawRows, 25);
  const box = h("input.search", {
    type: "search", value: search, hidden: true, placeholder: t("list.search"), "aria-label": t("list.search"),
    oninput: debounced(() => ask({ search: box.value }), 150),
  });
  fill(root, heading("list", box, tools), partLinks("list"), tabs, h(".tools.narrowing", {}, narrowing, statuses), body);
  return { refresh };
}
