import { get, remember } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { fill, h, live } from "../dom.js";
import { Pager } from "../pager.js";
import { chip, empty, field, heading, select, table, whyLink } from "../parts.js";
import { differingLines, titled } from "../values.js";
import { t, time } from "../words.js";
import { historyButton } from "./history.js";

const KINDS = { new: "good", changed: "warning", gone: "bad" };
const SPANS = ["work", "1h", "1d", "7d", "30d"];
const MOST_LINES = 40;

function wordDifferences([name, runs]) {
  const isWhole = runs.length === 2 && runs[0][0] === "old" && runs[1][0] === "new";
  const words = runs.map(([kind, text]) => (kind === "same" ? text : h(kind === "old" ? "del" : "ins", {}, text || "–")));
  return h("p.excerpt", {}, `${name}: `, isWhole ? [words[0], " → ", words[1]] : words);
}

function lineDifferences({ id, lines }) {
  const [first, rest] = [lines.slice(0, MOST_LINES), lines.slice(MOST_LINES)];
  return [differingLines(first), rest.length > 0 && h("details", { "data-key": `lines ${id}` }, h("summary", {}, t("changes.moreLines", { count: rest.length })), differingLines(rest))];
}

function changesTable(rows) {
  const names = [t("changes.change"), t("type"), t("value"), t("time")];
  return table(names, [...names.map((name) => h("th", {}, name)), h("th", { "aria-label": t("actions") })], rows.map((row) => [
    h("td", {}, chip(t(`changes.${row.change}`), KINDS[row.change])),
    h("td.whole", {}, row.type),
    h("td.long", {}, titled(row.data, row.change === "gone" ? null : row.id), Object.entries(row.differences ?? {}).map(wordDifferences), row.lines && lineDifferences(row)),
    h("td.whole.muted", {}, time(row.time)),
    h("td.actions", {}, row.differences && historyButton(row), whyLink(row.id)),
  ]));
}

export default function changes(root, { type = "", since = SPANS[0] }) {
  const asked = { type, since }, tools = h(".tools"), body = h("div");
  const chooser = (name, label, options) => field(label, select({
    "data-key": name,
    onchange: ({ target }) => {
      asked[name] = target.value;
      remember("changes", asked);
      pager.reset();
      refresh();
    },
  }, options, asked[name]));
  const drawTools = live(async () => Object.keys(await get("types")), (types) => fill(
    tools,
    chooser("type", t("type"), [["", t("changes.allTypes")], ...types.map((name) => [name, name])]),
    chooser("since", t("changes.since"), SPANS.map((span) => [span, t(`changes.since.${span}`)])),
  ));
  const refresh = live(() => pager.load((span) => get("changes", { ...asked, ...span })), (page) =>
    fill(body, incompleteNote(page.completeness), page.rows.length ? changesTable(page.rows) : empty("changes.none"), pager.draw(page)));
  const pager = new Pager(refresh);
  fill(root, heading("changes", tools), body);
  return { refresh: () => Promise.all([drawTools(), refresh()]) };
}
