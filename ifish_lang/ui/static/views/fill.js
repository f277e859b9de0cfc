// Fills in the user's list: from a site that they teach, from a bundled spec, or from the fish's own rules.

import { get, place, post, remember } from "../api.js";
import { fill, h } from "../dom.js";
import { card, field, heading, reason } from "../parts.js";
import { actionForm, bundledSpecs, sheetChooser } from "../starting.js";
import { t } from "../words.js";
import { offerParts, runSheet } from "./bundled.js";
import { handOver, sourceBox } from "./teach-source.js";

const OWN = "(own)";

export default function fillIn(root, before) {
  let sheet, calls = 0;
  const source = sourceBox(), hint = h("p.muted"), spec = h("select", { onchange: drawOffer }), offered = h(".stack");

  function teach() {
    const { title, ...rest } = sheet;
    handOver(source.value);
    location.hash = place("teach", { ...rest, input: title });
  }

  async function drawOffer() {
    const call = ++calls, name = spec.value === OWN ? null : spec.value;
    fill(offered, spec.value && h("p.muted", {}, t("working")));
    if (!spec.value) return;
    const offer = await post("offer", { spec: name }).catch((error) => ({ error }));
    if (call !== calls) return;
    if (offer.error) return fill(offered, h("p.problem", { role: "alert" }, reason(offer.error)));
    const parts = offerParts(offer, name, sheet.title);
    if (!parts.type.length) return fill(offered, h("p.note", {}, t("fill.takesNothing")));
    fill(offered, actionForm(
      () => parts.load().then(() => runSheet(sheet, parts, offer)),
      h(".fields", {}, field(t("fill.type"), parts.type), field(t("fill.wanted"), parts.wanted)),
      parts.settings,
      h(".tools", {}, h("button.primary", {}, t("fill.start"))),
    ));
  }

  async function listSpecs() {
    const [specs, loaded] = await Promise.all([bundledSpecs(), get("specs")]);
    const options = [["", "–"], ...(loaded.length ? [[OWN, t("fill.own")]] : []), ...specs.map(({ name, description }) => [name, `${name}: ${description}`])];
    fill(spec, options.map(([value, label]) => h("option", { value }, label)));
  }

  const ways = h(
    ".halves",
    { hidden: true },
    card(t("fill.site"), actionForm(teach, hint, field(t("teach.source"), source), h(".tools", {}, h("button.primary", {}, t("fill.look"))))),
    card(t("fill.spec"), field(t("workbench.spec"), spec), offered),
  );

  function onchoice(choice) {
    const earlier = sheet;
    sheet = choice;
    ways.hidden = !sheet;
    if (!sheet || !root.isConnected) return;
    remember("fill", { file: sheet.file, column: sheet.column, headless: sheet.headless, encoding: sheet.encoding });
    fill(hint, t("fill.site.about", sheet));
    if (source.value === (earlier?.value ?? "") || !source.value) source.value = /^https?:\/\//.test(sheet.value) ? sheet.value : "";
    if (spec.length) drawOffer();
    else listSpecs();
  }

  fill(root, heading("fill"), card(t("fill.sheet"), sheetChooser(before, onchoice)), ways);
}
