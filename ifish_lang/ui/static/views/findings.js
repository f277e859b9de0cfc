import { address, get, remember } from "../api.js";
import { seedButton } from "../controls.js";
import { debounced, fill, h, icon, live } from "../dom.js";
import { act, chip, dialog, empty, heading, iconButton, Pager, table, whyLink } from "../parts.js";
import { isRecord, shown, urlOf, webLink, asText, brief } from "../values.js";
import { number, t } from "../words.js";

const MOST_COLUMNS = 12;  // the view Why has every field

function fieldCell(row, name) {
  const value = isRecord(row.data) ? (name == null ? null : row.data[name]) : name == null ? row.data : null;
  const url = urlOf(row.data), rivals = row.conflicts?.[name], isTitle = name === "title" && value != null;
  return h(
    typeof value === "number" ? "td.figure" : value === url ? "td.url" : `td${asText(value).length > 40 ? ".long" : ""}`,
    {},
    isTitle ? h("strong", {}, webLink(url, brief(asText(value)), row.id)) : shown(value, value === url ? row.id : null, 200),
    isTitle && row.excerpt && h("p.excerpt", {}, row.excerpt.map((part, index) => (index % 2 ? h("mark", {}, part) : part))),
    rivals && h(
      "details.conflict",
      { "data-key": `conflict ${row.id} ${name}` },
      h("summary", {}, t("findings.conflicts", { count: rivals.length })),
      rivals.slice(0, 20).map((rival) => h("p", {}, shown(rival.value), " ", rival.sources.map((source) => chip(source)))),
    ),
  );
}

export const opinionButtons = (row) => ["like", "dislike"].map((opinion) =>
  iconButton(opinion, t(opinion), { "aria-pressed": row.opinion === opinion, "data-key": `${opinion} ${row.id}`, onclick: () => act(opinion, { id: row.id }) }));

function findingsTable(rows, type, sort, onsort) {
  const names = [...new Set(rows.flatMap((row) => (isRecord(row.data) ? Object.keys(row.data) : [null])))];
  const fields = names.sort((a, b) => (b === "title") - (a === "title")).slice(0, MOST_COLUMNS);
  const head = (label, key, isFigure) => h(
    isFigure ? "th.figure" : "th",
    { "aria-sort": sort === key ? "ascending" : sort === `-${key}` ? "descending" : null },
    h("button", { "data-key": `sort ${key}`, onclick: () => onsort(sort === key || (key === "interest" && sort !== "-interest") ? `-${key}` : key) }, label),
  );
  return table(
    [...fields.map((name) => name ?? type), t("interest"), t("depth"), t("sources")],
    [
      ...fields.map((name) => head(name ?? type, name == null ? "data" : `data.${name}`, rows.some((row) => typeof (name == null ? row.data : row.data?.[name]) === "number"))),
      head(t("interest"), "interest", true), head(t("depth"), "depth", true), h("th", {}, t("sources")), h("th", { "aria-label": t("actions") }),
    ],
    rows.map((row) => [
      ...fields.map((name) => fieldCell(row, name)),
      h("td.figure", {}, number(row.interest, 2)),
      h("td.figure", {}, number(row.depth)),
      h("td", {}, row.sources.map((source) => chip(source))),
      h("td.actions", {}, opinionButtons(row), whyLink(row.id)),
    ]),
  );
}

function offerExports(asked, hasPapers) {
  const links = (formats, parameters) => h("p.tools", {}, formats.map(([format, label]) =>
    h("a.button", { href: address("export", { ...parameters, format }), download: true }, icon("download"), label)));
  dialog(
    t("export"),
    h("h3", {}, t("export.rows", { type: asked.type })),
    links([["csv", "CSV"], ["jsonl", "JSON Lines"], ...(hasPapers ? [["ris", "RIS"], ["bibtex", "BibTeX"], ["csl", "CSL-JSON"]] : [])], asked),
    h("h3", {}, t("export.whole")),
    links([["graphml", "GraphML"], ["prov", "PROV-JSON"], ["warc.gz", "WARC"]]),
  );
}

export default function findings(root, { type, sort = "-interest", search = "" }) {
  const asked = { type, sort, search }, tabs = h("nav.tabs", { "aria-label": t("type") }), body = h("div");
  let hasPapers = false;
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
    const page = asked.type ? await get("findings", { ...asked, ...pager.asked }) : { rows: [] };
    if (page.unindexed) again();
    return { counts, page, ...asked, ...pager.asked };
  };
  const refresh = live(load, ({ counts, page, type, sort, search }) => {
    const figures = search.trim() ? page.matches ?? {} : counts;
    hasPapers = page.rows.some((row) => row.data?.authors || row.data?.doi || row.data?.pmid);
    fill(tabs, Object.keys(counts).sort().map((name) => h(
      `button${figures[name] ? "" : ".faint"}`,
      { "aria-pressed": name === type, "data-key": name, onclick: () => ask({ type: name, sort: "-interest" }) },
      name, h("span", {}, number(figures[name] ?? 0)),
    )));
    const elsewhere = Object.keys(page.matches ?? {}).length ? "findings.elsewhere" : "findings.noMatch";
    fill(
      body,
      page.unindexed > 0 && h("p.note", { role: "status" }, t("findings.indexing", { count: page.unindexed })),
      page.rows.length
        ? findingsTable(page.rows, type, sort, (key) => ask({ sort: key }))
        : !page.unindexed && (search.trim() ? empty(elsewhere, { type, search }) : empty("overview.nothing", {}, seedButton(".primary"))),
      pager.draw(page, !search.trim() && counts[type]),
    );
  });
  const pager = new Pager(refresh), again = debounced(() => root.isConnected && refresh(), 50);
  const box = h("input.search", {
    type: "search", value: search, placeholder: t("findings.search"), "aria-label": t("findings.search"),
    oninput: debounced(() => ask({ search: box.value }), 150),
  });
  const download = h("button", { onclick: () => asked.type && offerExports(asked, hasPapers) }, icon("download"), t("export"));
  fill(root, heading("findings", box, download), tabs, body);
  return { refresh };
}
