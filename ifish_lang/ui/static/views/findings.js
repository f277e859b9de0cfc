import { get, listIn, remember, spelt } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { removeSeed, seedButton } from "../controls.js";
import { debounced, fill, h, icon, live } from "../dom.js";
import { exportLinks, TABLES, WHOLE_FISH } from "../exports.js";
import { Pager } from "../pager.js";
import { act, chip, dialog, empty, heading, iconButton, partLinks, rowLink, table, whyLink } from "../parts.js";
import { drawInside } from "../registry.js";
import { actionsHead, sortingHead } from "../table.js";
import { asText, brief, headline, isRecord, shown, urlOf, webLink } from "../values.js";
import { number, t } from "../words.js";
import { askForColumns, filterTools } from "./choosing.js";

const MOST_RIVALS = 20;

/** The field without a name is a value that is no record. */
const valueAt = (row, name) => (isRecord(row.data) ? row.data[name] : name ? null : row.data);

const fieldsOf = (rows) => [...new Set(rows.flatMap((row) => (isRecord(row.data) ? Object.keys(row.data) : [""])))]
  .sort((a, b) => (b === "title") - (a === "title"));

function fieldCell(row, name) {
  const value = valueAt(row, name);
  const url = urlOf(row.data), rivals = row.conflicts?.[name], isTitle = name === "title" && typeof value === "string";
  return h(
    typeof value === "number" ? "td.figure" : url && value === url ? "td.url" : `td${asText(value).length > 40 ? ".long" : ""}`,
    {},
    isTitle ? h("strong", {}, webLink(url, brief(asText(value)), row.id)) : shown(value, value === url ? row.id : null, 200),
    isTitle && row.excerpt && h("p.excerpt", {}, row.excerpt.map((part, index) => (index % 2 ? h("mark", {}, part) : part))),
    rivals && h(
      "details.conflict",
      { "data-key": `conflict ${row.id} ${name}` },
      h("summary", {}, t("findings.conflicts", { count: rivals.length })),
      rivals.slice(0, MOST_RIVALS).map((rival) => h("div", {}, shown(rival.value), " ", rival.sources.map((source) => chip(source)))),
      rivals.length > MOST_RIVALS && h("p.muted", {}, t("more", { count: rivals.length - MOST_RIVALS })),
    ),
  );
}

export const opinionButtons = (row) => ["like", "dislike"].map((opinion) =>
  iconButton(opinion, t(opinion), { "aria-pressed": row.opinion === opinion, "data-key": `${opinion} ${row.id}`, onclick: () => act(row.opinion === opinion ? "unlike" : opinion, { id: row.id }) }));

const removeButton = (row, type) => row.removable
  && iconButton("remove", t("seed.remove"), { "data-key": `remove ${row.id}`, onclick: () => removeSeed({ type, id: row.id }, headline(row.data)) });

function minor(head) {
  head.classList.add("minor");
  return head;
}

function findingsTable(rows, fields, type, sort, onsort) {
  const head = (label, key, isFigure) => sortingHead(label, key, sort, onsort, { isFigure, first: key === "interest" ? "-interest" : key });
  const hasRepeats = rows.some((row) => row.count > 1);
  const ifRepeats = (part) => (hasRepeats ? [part] : []);
  return table(
    [...fields.map((name) => name || type), ...ifRepeats(t("findings.count")), t("interest"), t("depth"), t("sources")],
    [
      ...fields.map((name) => head(name || type, name ? `data.${name}` : "data", rows.some((row) => typeof valueAt(row, name) === "number"))),
      ...ifRepeats(h("th.figure", {}, t("findings.count"))),
      ...[head(t("interest"), "interest", true), head(t("depth"), "depth", true), h("th", {}, t("sources"))].map(minor), actionsHead(),
    ],
    rows.map((row) => [
      ...fields.map((name) => fieldCell(row, name)),
      ...ifRepeats(h("td.figure", {}, row.count > 1 && `${number(row.count)} ×`)),
      h("td.figure.minor", {}, number(row.interest, 2)),
      h("td.figure.minor", {}, number(row.depth)),
      h("td.givers.minor", {}, row.sources.map((source) => Object.assign(chip(source), { title: source }))),
      h("td.actions", {}, removeButton(row, type), opinionButtons(row), whyLink(row.id), rowLink(row.id, type)),
    ]),
  );
}

function offerExports(asked, rows) {
  const forRows = h(".stack", {}, exportLinks(TABLES, asked));
  drawInside("export", forRows, { asked, rows });
  dialog(t("export"), h("h3", {}, t("export.rows", { type: asked.type })), forRows, h("h3", {}, t("export.whole")), exportLinks(WHOLE_FISH));
}

export default function findings(root, { type, sort = "-interest", search = "", filters, without }) {
  const asked = { type, sort, search, filters, without }, tabs = h("nav.tabs", { "aria-label": t("type") }), tools = h(".tools"), body = h("div");
  let shownRows = [], seen = new Set();  // the fields of this type, also where a filter has left no row
  const ask = (changes) => {
    Object.assign(asked, changes);
    if (!root.isConnected) return;
    remember("findings", asked);
    pager.reset();
    return refresh();
  };
  const load = async () => {
    const counts = await get("counts");
    if (!asked.type && Object.keys(counts).length) asked.type = Object.keys((await get("overview")).highlights)[0] ?? Object.keys(counts)[0];
    const page = asked.type ? await pager.load((span) => get("findings", { ...asked, ...span })) : { rows: [] };
    if (page.unindexed) again();
    return { counts, page, ...asked };
  };
  const choose = (name) => {
    seen = new Set();
    ask({ type: name, sort: "-interest", filters: null, without: null });
  };

  function drawTools(type, filters, hidden) {
    const names = [...seen], onclick = () => askForColumns(names, hidden, type, (chosen) => ask({ without: spelt(chosen) }));
    const columns = h("button", { "data-key": "columns", onclick }, icon("columns"), t("columns"), hidden.length > 0 && h("span.muted", {}, t("columns.hidden", { count: hidden.length })));
    fill(tools, names.length > 0 && columns, filterTools(names, filters, type, (chosen) => ask({ filters: spelt(chosen) })));
  }

  const refresh = live(load, ({ counts, page, type, sort, search, filters, without }) => {
    const figures = search.trim() ? page.matches : counts, hidden = listIn(without), all = fieldsOf(page.rows);
    shownRows = page.rows;
    for (const name of [...all, ...hidden]) seen.add(name);
    fill(tabs, Object.keys(counts).sort().map((name) => h(
      `button${figures?.[name] ? "" : ".faint"}`,
      { "aria-pressed": name === type, "data-key": name, onclick: () => choose(name) },
      name, h("span", {}, number(figures?.[name] ?? 0)),
    )));
    drawTools(type, listIn(filters), hidden);
    const unmatched = Object.keys(page.matches ?? {}).length ? "findings.elsewhere" : "findings.noMatch";
    const none = filters ? empty("findings.filtered", { type }) : search.trim() ? empty(unmatched, { type, search }) : empty("overview.nothing", {}, seedButton(".primary"));
    fill(
      body,
      page.completeness && incompleteNote(page.completeness),
      page.unindexed > 0 && h("p.note", { role: "status" }, t("findings.indexing", { count: page.unindexed })),
      page.rows.length ? findingsTable(page.rows, all.filter((name) => !hidden.includes(name)), type, sort, (key) => ask({ sort: key })) : !page.unindexed && none,
      pager.draw(page, page.chosen ?? counts[type]),
    );
  });
  const pager = new Pager(refresh), again = debounced(() => root.isConnected && refresh(), 50);
  const box = h("input.search", {
    type: "search", value: search, placeholder: t("findings.search"), "aria-label": t("findings.search"),
    oninput: debounced(() => ask({ search: box.value }), 150),
  });
  const download = h("button", { onclick: () => asked.type && offerExports(asked, shownRows) }, icon("download"), t("export"));
  fill(root, heading("findings", box, download), partLinks("findings"), tabs, tools, body);
  return { refresh };
}
