// The user's own list of seeds, with the findings beside each.

import { get, listIn, place, remember, spelt } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { seedButton } from "../controls.js";
import { fill, h, live } from "../dom.js";
import { exportLinks, TABLES } from "../exports.js";
import { Pager } from "../pager.js";
import { chip, dialog, empty, field, heading, partLinks, select, table } from "../parts.js";
import { asText, cell } from "../values.js";
import { t } from "../words.js";

const STATUS = "_status", TONES = { found: "good", failed: "bad", invalid: "bad", waiting: "warning", partial: "warning", cut: "warning" };
const FIRST_ROW = 2;  // as in a sheet, whose first is the header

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

function listTable({ columns, rows, before }, seeds, types) {
  const names = columns.filter((name) => name !== STATUS);
  const lacks = (row, type) => !names.some((name) => (name === type || name.startsWith(`${type}.`)) && row[name] != null);
  return table(names, [...names, t("list.status")].map((name) => h("th", {}, name)), rows.map((row, index) => [
    ...names.map((name) => cell(row[name])),
    h(
      "td.whole",
      {},
      row[STATUS] && chip(t(`list.${row[STATUS]}`), TONES[row[STATUS]]),
      row[STATUS] && types.some((type) => lacks(row, type))
        && h("button.small", { "data-key": `why not ${index}`, onclick: () => showWhyNot(seeds, types, FIRST_ROW + before + index, asText(row[names[0]])) }, t("list.whyNot")),
    ),
  ]));
}

export default function list(root, { seeds, types }) {
  const asked = { seeds, types }, tools = h(".tools"), tabs = h(".tabs", { role: "group", "aria-label": t("list.beside") }), body = h(".stack");
  const ask = (changes) => {
    remember("list", Object.assign(asked, changes));
    if (changes.seeds) pager.reset();
    else pager.go(pager.starts);
    refresh();
  };

  async function load() {
    const [seeded, known] = await Promise.all([get("seeded"), get("types")]);
    if (!seeded.includes(asked.seeds)) asked.seeds = seeded[0];
    const offered = Object.keys(known).filter((name) => name !== asked.seeds && !known[name].internal);
    const chosen = listIn(asked.types).filter((name) => offered.includes(name));
    const page = asked.seeds && chosen.length ? await pager.load((span) => get("table", { seeds: asked.seeds, types: spelt(chosen), ...span })) : null;
    return { seeded, offered, chosen, page, seeds: asked.seeds };
  }

  const refresh = live(load, ({ seeded, offered, chosen, page, seeds }) => {
    if (!seeds) return fill(body, empty("list.noSeeds", {}, seedButton(".primary")));
    const toggled = (name) => (chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);
    fill(tools, field(t("list.seeds"), select({ "data-key": "seeds", onchange: ({ target }) => ask({ seeds: target.value }) }, seeded.map((name) => [name, name]), seeds)));
    fill(tabs, h("span.muted", {}, t("list.beside")), offered.map((name) =>
      h("button", { "aria-pressed": chosen.includes(name), "data-key": name, onclick: () => ask({ types: spelt(toggled(name)) }) }, name)));
    fill(body, page ? [incompleteNote(page.completeness), listTable(page, seeds, chosen), pager.draw(page), exportLinks(TABLES, { seeds, types: spelt(chosen) })] : empty("list.choose"));
  });
  const pager = new Pager(refresh, 25);
  fill(root, heading("list", tools), partLinks("list"), tabs, body);
  return { refresh };
}
