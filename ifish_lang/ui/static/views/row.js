// One row: its merged fields, the source that has won each, its history, and its derivation.

import { get, place, Refusal } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { fill, h, live } from "../dom.js";
import { card, chip, empty, table } from "../parts.js";
import { headline, isBlank, isRecord, shown, WHOLE } from "../values.js";
import { t } from "../words.js";
import { historyOf } from "./history.js";
import { drawDerivation } from "./why.js";

const sourceLink = (rule) => (rule === "seed" ? t("why.seed") : h("a", { href: place("rules", { rule }) }, rule));

const rivalLine = (rival) => h("div", {}, shown(rival.value, null, WHOLE), " ", rival.sources.map((rule) => chip(rule)));

function fieldsTable({ type, row, winners }) {
  const hasRivals = Object.keys(row.conflicts ?? {}).length > 0;
  const names = [t("field"), t("value"), t("row.source"), ...(hasRivals ? [t("row.rivals")] : [])];
  const fields = isRecord(row.data) ? Object.entries(row.data) : [[type, row.data]];
  const sourcesOf = (name) => (winners[name] ? [winners[name]] : row.sources);
  return table(names, names.map((name) => h("th", {}, name)), fields.filter(([, value]) => !isBlank(value)).map(([name, value]) => [
    h("td", {}, h("strong", {}, name)),
    h("td.long", {}, shown(value, name === "url" ? row.id : null, WHOLE)),
    h("td", {}, sourcesOf(name).map((rule, index) => [index > 0 && ", ", sourceLink(rule)])),
    ...(hasRivals ? [h("td.long", {}, row.conflicts[name]?.map(rivalLine))] : []),
  ]));
}

export default function row(root, { id, type }) {
  const title = h("h1", {}, t("row")), about = h("p.muted"), body = h(".stack"), evidence = h(".evidence");
  const why = h("section.stack", { hidden: true }, h("h2", {}, t("why")), evidence);
  let explained;
  const draw = (details) => {
    fill(title, headline(details.row.data));
    fill(about, h("a", { href: place("findings", { type: details.type }) }, t("row.all", details)), ` · #${details.row.id} `, details.retired && chip(t("retired"), "bad"));
    fill(body, incompleteNote(details.completeness), fieldsTable(details), details.history && card(t("history"), historyOf(details.history)));
  };
  let latest;
  const drawDetails = live(async () => (latest = await get("row", { id, type })), draw);
  fill(root, h("header.heading", {}, h("div", {}, title, about)), body, why);
  return {
    async refresh() {
      try {
        await drawDetails();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return fill(body, empty("why.unknown", {}, h("p", {}, error.message)));
      }
      if (explained === latest.row.id) return;  // The graph must not move while it is explored.
      explained = latest.row.id;
      why.hidden = false;
      await drawDerivation(evidence, { id: explained });
    },
  };
}
