import { get, place } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { noRules, seedButton, USUAL_SEEDS } from "../controls.js";
import { fill, h, live } from "../dom.js";
import { drawGraph } from "../graph.js";
import { card, empty, heading, rowLink } from "../parts.js";
import { plot } from "../plot.js";
import { titled } from "../values.js";
import { duration, number, t, time } from "../words.js";

function tile(label, figure, remark, used, budget) {
  const meter = budget != null && h("progress", { value: used, max: budget || 1, "aria-label": label });
  return h(".tile", {}, h("span.muted", {}, label), h("strong", {}, figure), h("span.muted", {}, remark), meter);
}

function budget(run) {
  if (run.max_requests != null) return t("budget.of", { budget: run.max_requests });
  return run.crawl_budget == null ? t("budget.none") : t("budget.crawl", { budget: run.crawl_budget });
}

function tiles({ state, run, failures }) {
  const seconds = state === "resting" ? run.seconds : Math.max(run.seconds, Date.now() / 1000 - run.started);
  const deep = run.beyond_depth + run.beyond_steps;
  return [
    tile(t("requests"), number(run.requests), budget(run), run.requests, run.max_requests),
    tile(t("newFacts"), number(run.new_facts), t("run.retired", { count: run.retired_facts })),
    tile(t("waiting"), number(run.waiting), deep ? t("run.beyond", { count: deep }) : t("run.inFlight", { count: state === "resting" ? 0 : run.in_flight })),
    tile(t("failures"), number(failures), h("a", { href: place("rules"), "data-key": "failures" }, t(failures ? "run.seeFailures" : "run.seeRules"))),
    tile(t("time"), duration(seconds), run.duration ? t("budget.of", { budget: duration(run.duration) }) : state === "resting" ? t(`ended.${run.reason}`) : time(run.started), seconds, run.duration),
    state === "running" && run.seconds_left != null && tile(t("run.left"), duration(run.seconds_left), t("run.left.about")),
  ];
}

function chart(samples, column, name) {
  const end = samples.at(-1)[0] || 1, top = samples.at(-1)[column];
  return plot(samples.map((sample) => [sample[0], sample[column]]), {
    name: t(name), kind: name, figure: number(top), axis: ["0", duration(end / 2), duration(end)],
    label: t("overview.chart", { name: t(name), count: top, time: duration(end) }),
  });
}

function drawMap(frame, counts, rules) {
  const active = rules.filter((rule) => rule.state === "active");
  // What has had nothing to do would crowd out what has.
  const busy = active.filter((rule) => rule.outputs.length && (rule.watches ? rule.new : rule.runs + rule.waiting));
  const drawn = busy.length ? busy : active;
  if (!drawn.length) return fill(frame, noRules());
  const inUse = (names) => (busy.length && names.some((name) => counts[name]) ? names.filter((name) => counts[name]) : names);
  const inputs = (rule) => (rule.watches ? inUse(rule.watches).slice(0, 1) : inUse(rule.inputs));
  const outputs = (rule) => inUse(rule.outputs);
  const given = new Set(drawn.flatMap((rule) => outputs(rule).filter((name) => !inputs(rule).includes(name))));
  // The first is drawn on top: what no rule gives, or else what is usually a seed.
  const rank = (name) => 2 * given.has(name) + !USUAL_SEEDS.includes(name);
  const names = [...new Set(drawn.flatMap((rule) => [...inputs(rule), ...outputs(rule)]))];
  const types = names.sort((a, b) => rank(a) - rank(b)).map((name) => ({
    key: `type ${name}`,
    element: h("a.node.type", { href: place("findings", { type: name }), "data-key": `type ${name}` }, h("strong", {}, name), number(counts[name] ?? 0)),
  }));
  const steps = drawn.map(({ rule, service, runs }) => ({
    key: `rule ${rule}`,
    element: h(`a.node.step${service ? ".service" : ""}`, { href: place("rules", { rule }), "data-key": `rule ${rule}` }, rule, h("span", {}, number(runs))),
  }));
  drawGraph(frame, [...types, ...steps], drawn.flatMap((rule) => [
    ...inputs(rule).map((name) => ({ upper: `type ${name}`, lower: `rule ${rule.rule}` })),
    ...outputs(rule).map((name) => ({ upper: `rule ${rule.rule}`, lower: `type ${name}`, arrow: true })),
  ]));
}

const best = (highlights, counts) => Object.entries(highlights).map(([type, rows]) => [
  h("h3", {}, h("a", { href: place("findings", { type }), "data-key": type }, type), h("span.muted", {}, number(counts[type]))),
  h("ol.lines", {}, rows.map((row) => h("li", {}, h("span.grow", {}, titled(row.data, row.id)), h("span.muted", {}, number(row.interest, 2)), rowLink(row.id, type)))),
]);

export default function overview(root) {
  const figures = h(".tiles"), charts = h(".charts"), top = h(".best"), map = h(".graph"), note = h(".notes");
  const legend = h("p.legend", {}, h("span.node.type", {}, t("type")), h("span.node.step.service", {}, t("service")), h("span.node.step", {}, t("rule")));
  fill(root, heading("overview"), note, figures, card(t("overview.progress"), charts), h(".columns", {}, card(t("overview.best"), top), card(t("overview.map"), map, legend)));
  let drawn;
  return {
    onstatus(status) {
      const text = JSON.stringify(status);
      if (text === drawn && status.state === "resting") return;
      fill(figures, status.run && tiles(status));
      if (text !== drawn) fill(charts, status.run ? [chart(status.run.samples, 1, "requests"), chart(status.run.samples, 2, "newFacts")] : empty("overview.noRun"));
      drawn = text;
    },
    refresh: live(() => get("overview"), ({ counts, rules, highlights, completeness }) => {
      fill(note, incompleteNote(completeness));
      fill(top, Object.keys(highlights).length ? best(highlights, counts) : empty("overview.nothing", {}, seedButton(".primary")));
      drawMap(map, counts, rules);
    }),
  };
}
