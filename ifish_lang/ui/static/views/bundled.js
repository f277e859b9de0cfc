// Starts a bundled spec, from one value or from a column of a sheet.

import { place, post, remember, spelt } from "../api.js";
import { fill, h } from "../dom.js";
import { card, change, field, heading, reason, select } from "../parts.js";
import { typedSeed } from "../seeds.js";
import { actionForm, addSheet, bundledSpecs, named, runAndShow, secretsNote, sheetChooser, textBox } from "../starting.js";
import { t } from "../words.js";

const TYPES_SHOWN = 3;  // beside a list for which no type is wanted

const plain = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** Gives the parts of a form for what a spec offers. Without a `spec`, that is what the fish has loaded. */
export function offerParts(offer, spec, title = "") {
  const types = Object.keys(offer.leads), wanted = h("select"), boxes = Object.entries(offer.vars).map(([name, value]) => [name, textBox({ value: String(value) })]);
  const offerWanted = () => fill(wanted, h("option", { value: "" }, t("bundled.everything")), (offer.leads[type.value] ?? []).map((name) => h("option", { value: name }, name)));
  const type = select({ onchange: offerWanted }, named(types), types.find((name) => plain(name) === plain(title)));
  const changed = () => boxes.filter(([name, box]) => box.value !== String(offer.vars[name])).map(([name, box]) => [name, box.value]);
  offerWanted();
  return {
    type,
    wanted,
    settings: [
      secretsNote("bundled.secrets", offer.unset_secrets),
      boxes.length > 0 && h("details", {}, h("summary", {}, t("bundled.settings")), h(".fields", {}, boxes.map(([name, box]) => field(name, box)))),
    ],
    load: () => change("use", { spec, vars: Object.fromEntries(changed()) }),
  };
}

export async function runSheet(sheet, { type, wanted }, offer) {
  await addSheet(sheet, type.value, wanted.value ? [wanted.value] : []);
  await runAndShow("list", { seeds: type.value, types: spelt(wanted.value ? [wanted.value] : offer.leads[type.value].slice(0, TYPES_SHOWN)) });
}

function specForm(spec, offer) {
  let sheet;
  const parts = offerParts(offer, spec), value = textBox({ required: true }), hasSeeds = parts.type.length > 0;
  const single = field(t("value"), value), wanted = field(t("fill.wanted"), parts.wanted);
  const chooser = sheetChooser({}, (choice) => {
    sheet = choice;
    single.hidden = value.disabled = Boolean(sheet);
    wanted.hidden = !sheet;
  });
  wanted.hidden = true;
  async function begin() {
    const seed = hasSeeds && !sheet && typedSeed(value.value);
    await parts.load();
    if (sheet) return runSheet(sheet, parts, offer);
    if (seed) await change("seed", { type: parts.type.value, value: seed });
    await runAndShow("overview");
  }
  return actionForm(
    begin,
    hasSeeds && [h(".fields", {}, field(t("bundled.from"), parts.type), single, wanted), h("details", {}, h("summary", {}, t("bundled.list")), chooser)],
    parts.settings,
    h(".tools", {}, h("button.primary", {}, t("bundled.start")), h("a.button", { href: place("bundled") }, t("bundled.other"))),
  );
}

export default function bundled(root, { spec }) {
  const body = h("div", {}, h("p.muted", {}, t("working")));
  let isDrawn = false;
  async function draw() {
    const specs = await bundledSpecs(), chosen = specs.find(({ name }) => name === spec);
    if (chosen) return fill(body, card(spec, h("p.muted", {}, chosen.description), specForm(spec, await post("offer", { spec }))));
    remember("bundled");
    fill(body, h("ul.jobs", {}, specs.map(({ name, description }) =>
      h("li", {}, h("a.card", { href: place("bundled", { spec: name }) }, h("strong", {}, name), h("span.muted", {}, description))))));
  }
  fill(root, heading("bundled"), body);
  return {
    async refresh() {
      if (isDrawn) return;
      isDrawn = true;
      await draw().catch((error) => fill(body, h("p.problem", { role: "alert" }, reason(error))));
    },
  };
}
