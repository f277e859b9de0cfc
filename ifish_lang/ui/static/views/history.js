// How the fields of an entity have changed.

import { get } from "../api.js";
import { h } from "../dom.js";
import { dialog, iconButton, table } from "../parts.js";
import { plot } from "../plot.js";
import { headline, shown, WHOLE } from "../values.js";
import { language, t, time } from "../words.js";

const figure = (value) => value.toLocaleString(language, { maximumFractionDigits: 10, useGrouping: "min2" });

function numberPlot([name, changes]) {
  const points = changes.filter((change) => typeof change.new === "number").map((change) => [Date.parse(change.time), change.new]);
  const before = changes[0].old, now = Math.max(Date.now(), points.at(-1)?.[0] ?? 0);
  // When the first value came is not known, so it gets a short stretch.
  if (points.length && typeof before === "number") points.unshift([points[0][0] - Math.max((now - points[0][0]) / 8, 1), before]);
  if (points.length < 2) return null;
  const values = points.map(([, value]) => value), [low, high] = [Math.min(...values), Math.max(...values)];
  const range = t("history.range", { name, low: figure(low), high: figure(high) });
  return plot(points, { name: range, label: range, figure: figure(values.at(-1)), axis: [time(changes[0].time), t("history.now")], low: low - (high - low) / 5, end: now + (now - points[0][0]) / 16, steps: true });
}

export function historyOf(changes) {
  const names = [t("time"), t("field"), t("history.old"), t("history.new"), t("rule")];
  return changes.length ? [
    h(".charts", {}, [...Map.groupBy(changes, (change) => change.field)].map(numberPlot)),
    table(names, names.map((name) => h("th", {}, name)), changes.toReversed().map((change) => [
      h("td.whole.muted", {}, time(change.time)),
      h("td", {}, change.field),
      h("td.long", {}, h("del", {}, shown(change.old, null, WHOLE) || "–")),
      h("td.long", {}, h("ins", {}, shown(change.new, null, WHOLE) || "–")),
      h("td.muted", {}, change.rule),
    ])),
  ] : h("p.muted", {}, `${t("history.none")}. ${t("history.none.hint")}`);
}

async function showHistory({ id, data }) {
  dialog(t("history.of", { name: headline(data) }), historyOf(await get("history", { id }))).classList.add("broad");
}

export const historyButton = (row) => iconButton("history", t("history"), { "data-key": `history ${row.id}`, onclick: () => showHistory(row) });
