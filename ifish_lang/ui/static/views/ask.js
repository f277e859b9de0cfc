// Asks the fish for one type, from one value. The plan and its cost come first.

import { get, post, remember } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { noRules } from "../controls.js";
import { fill, h, live } from "../dom.js";
import { card, chip, field, heading, table, whyLink } from "../parts.js";
import { typedSeed } from "../seeds.js";
import { actionForm, rowsTable, secretsNote, textBox } from "../starting.js";
import { cell, isRecord } from "../values.js";
import { number, percent, t } from "../words.js";

const HALTS = ["paused", "spent"];

const amount = (cost) => number(cost, Number.isInteger(cost) ? 0 : Math.min(6, String(cost).split(".")[1]?.length ?? 6));

function planParts({ ways, services, requests, cost }) {
  const names = [t("service"), t("requests"), t("ask.cost"), t("ask.share")];
  return [
    h("ul.lines", {}, ways.map((way) => h("li", {}, h("span", {}, h("strong", {}, way.types.join(" → ")), " ", way.rules.map((rule) => chip(rule)))))),
    services.length > 0 && rowsTable(names, services.map((each) => [each.rule, each.requests, each.cost, each.share == null ? null : percent(each.share)])),
    h("p.summary", {}, t("ask.expected", { count: requests, cost: amount(cost) })),
    services.some((each) => each.share == null) && h("p.muted", {}, t("ask.guess")),
  ];
}

function answerParts({ rows, completeness, reasons }, type) {
  const fields = [...new Set(rows.flatMap(({ data }) => (isRecord(data) ? Object.keys(data) : [""])))], names = fields.map((name) => name || type);
  const cells = ({ data, id }) => [...fields.map((name) => cell(isRecord(data) ? data[name] : name ? null : data)), h("td.actions", {}, whyLink(id))];
  return [
    incompleteNote(completeness),
    rows.length ? table(names, [...names, t("why")].map((name) => h("th", {}, name)), rows.map(cells)) : h("p", {}, t("ask.nothing", { type })),
    h("ul.lines", {}, reasons.map(({ rule, reason, detail }) => h("li", {}, h("p", {}, chip(reason), rule && `${rule}: `, detail)))),
  ];
}

export default function ask(root, before) {
  let leads = {}, state, onresume;
  const wanted = h("select", { onchange: offerGiven }), given = h("select"), value = textBox({ required: true, value: before.value });
  const first = h("input", { type: "checkbox", checked: Boolean(before.first) }), notes = h("div"), body = h(".stack"), outcome = h(".stack", { "aria-live": "polite" });
  const offer = (box, names, chosen) => fill(box, names.map((name) => h("option", { value: name, selected: name === chosen }, name)));

  function offerGiven() {
    offer(given, Object.keys(leads).filter((name) => leads[name].includes(wanted.value)), given.value || before.given);
  }

  async function plan() {
    const question = { type: wanted.value, given: { [given.value]: typedSeed(value.value) }, first: first.checked }, answer = h("div");
    remember("ask", { type: wanted.value, given: given.value, value: value.value, first: first.checked || null });
    async function carryOut() {
      const got = await post("get", question), isHeldUp = HALTS.includes(state) && !got.completeness.complete;
      onresume = isHeldUp && (() => answer.isConnected && go.click());
      const parts = isHeldUp && !got.rows.length ? h("p.note", {}, t("run.whenResumed")) : answerParts(got, question.type);
      fill(answer, card(t("ask.answer"), parts));
    }
    const go = h("button.primary", {}, t("ask.go"));
    fill(outcome, card(t("ask.plan"), planParts(await post("plan", question)), actionForm(carryOut, h(".tools", {}, go))), answer);
    go.focus();
  }

  const form = actionForm(
    plan,
    h(".fields", {}, field(t("ask.wanted"), wanted), field(t("ask.given"), given), field(t("value"), value)),
    h("label.check", {}, first, t("ask.first")),
    h(".tools", {}, h("button", {}, t("ask.showPlan"))),
  );
  // A plan is for one question, so it goes when that changes.
  form.addEventListener("input", () => fill(outcome));
  fill(root, heading("ask"), notes, body);

  async function drawOffer() {
    const offered = await post("offer"), types = [...new Set(Object.values(offered.leads).flat())].sort();
    leads = offered.leads;
    fill(notes, secretsNote("bundled.secrets", offered.unset_secrets));
    offer(wanted, types, wanted.value || before.type);
    offerGiven();
    fill(body, types.length ? [form, outcome] : [h("p.note", {}, t("ask.noWays")), !Object.keys(leads).length && noRules()]);
  }
  const chains = async () => (await get("rules")).filter((rule) => rule.state === "active").map((rule) => [rule.inputs, rule.outputs]);
  let drawing;
  const load = live(chains, () => (drawing = drawOffer()));
  return {
    refresh: () => load().then(() => drawing),
    onstatus(status) {
      state = status.state;
      if (!onresume || HALTS.includes(state) || state === "resting") return;
      onresume();
      onresume = null;
    },
  };
}
