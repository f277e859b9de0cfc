import { get, place, remember } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { noRules } from "../controls.js";
import { fill, h, live } from "../dom.js";
import { Pager } from "../pager.js";
import { busyButton, chip, heading, table, whyLink } from "../parts.js";
import { actionsHead } from "../table.js";
import { retry, troubleList, withoutAdvice } from "../troubles.js";
import { headline } from "../values.js";
import { duration, number, t, time } from "../words.js";

const FIGURES = ["runs", "requests", "new", "confirmed", "errors", "waiting"];

function rulesTable(rules, failing, chosen, choose) {
  const names = [t("rule"), t("rules.chain"), ...FIGURES.map((figure) => t(`rules.${figure}`)), t("rules.yield"), t("time")];
  return table(names, names.map((name, index) => h(index > 1 ? "th.figure" : "th", {}, name)), rules.map((rule) => [
    h(
      "td.whole",
      {},
      h("button.link", { "aria-pressed": rule.rule === chosen, "data-key": rule.rule, onclick: () => choose(rule.rule) }, rule.rule),
      rule.service && chip(t("service"), "accent"),
      rule.state !== "active" && chip(t(`rules.${rule.state}`), "warning"),
    ),
    h("td.long.muted", {}, `${(rule.watches ?? rule.inputs)?.join(", ") ?? ""} → ${rule.outputs?.join(", ") ?? ""}`),
    ...FIGURES.map((figure) => h(`td.figure${!rule[figure] ? ".faint" : figure === "errors" && failing.has(rule.rule) ? ".problem" : ""}`, {}, number(rule[figure]))),
    h("td.figure", {}, rule.runs ? number(rule.new / rule.runs, 1) : "–"),
    h("td.figure.muted", {}, duration(rule.seconds)),
  ]));
}

const definition = (rule) => h(
  "section.card",
  { tabindex: -1, "data-key": "definition" },
  h("h2", {}, rule.rule, h("span.muted.grow", {}, rule.where), rule.source && h("a.button", { href: place("workbench", { spec: rule.spec, line: rule.where.split(":").at(-1) }) }, t("rules.open"))),
  rule.description && h("p", {}, rule.description),
  rule.source ? h("pre", { tabindex: 0 }, rule.source) : h("p.muted", {}, t("rules.noSource")),
);

export function failuresTable(rows) {
  const names = [t("rule"), t("rules.input"), t("rules.error"), t("time")];
  return table(names, [...names.map((name) => h("th", {}, name)), actionsHead()], rows.map((row) => [
    h("td.whole", {}, row.rule),
    h("td.long", {}, headline(row.input)),
    h("td.long", {}, row.kind === "invalid" ? t("rules.invalid", row) : withoutAdvice(row.error)),
    h("td.whole.muted", {}, row.time && time(row.time)),
    h("td.actions", {}, row.id && whyLink(row.id)),
  ]));
}

export default function rules(root, { rule: chosen }) {
  const body = h(".stack");
  let shown;
  const choose = (name) => {
    chosen = name === chosen ? null : name;
    remember("rules", { rule: chosen });
    pager.reset();
    refresh();
  };
  const load = () => Promise.all([get("rules"), pager.load((span) => get("failures", { rule: chosen, ...span })), get("troubles"), get("completeness"), chosen]);
  const refresh = live(load, ([all, failures, troubles, completeness]) => {
    const failing = new Set(troubles.filter(({ kind }) => ["failed", "suspect"].includes(kind)).map((each) => each.rule));
    const own = troubles.filter((each) => !chosen || each.rule === chosen);
    const rule = all.find((each) => each.rule === chosen);
    fill(
      body,
      incompleteNote(completeness, Infinity),
      troubleList(troubles),
      all.length ? rulesTable(all, failing, chosen, choose) : noRules(),
      rule && definition(rule),
      h("h2", {}, rule ? t("rules.failuresOf", rule) : t("failures"), !rule && failing.size > 1 && busyButton("button.small", {}, () => retry(), t("troubles.retryAll"))),
      failures.rows.length ? [failuresTable(failures.rows), pager.draw(failures)] : h("p.muted", {}, t(own.length || !completeness.complete ? "rules.seeAbove" : "rules.noFailures")),
    );
    if (shown !== chosen) body.querySelector("section")?.scrollIntoView({ block: "nearest" });
    shown = chosen;
  });
  const pager = new Pager(refresh, 25);
  fill(root, heading("rules"), body);
  return { refresh };
}
