// Teaching by example: the user points at values in a page, and gets a spec that finds them.

import { place, post } from "../api.js";
import { debounced, fill, h } from "../dom.js";
import { busyButton, card, change, empty, field, heading, iconButton, partLinks, reason } from "../parts.js";
import { t } from "../words.js";
import { foundValues } from "./workbench.js";

/** The server names only tags that show text and structure, and they get no attribute. Gives a node for each part. */
function build(parts, frame) {
  const nodes = [];
  for (const { parent, text, tag, url } of parts) {
    nodes.push(text == null ? h(url ? `${tag}.linked` : tag) : document.createTextNode(text));
    (nodes[parent] ?? frame).append(nodes.at(-1));
  }
  return nodes;
}

export default function teach(root, { response }) {
  const url = h("input.grow", { type: "url", required: true, placeholder: "https://", "aria-label": t("teach.url") }), render = h("input", { type: "checkbox" });
  const input = [h("input", { autocapitalize: "off" }), h("input", { autocapitalize: "off" })];
  const name = h("input", { value: "title", required: true, autocapitalize: "off" }), typed = h("input", { required: true });
  const record = h("input", { autocapitalize: "off", placeholder: t("teach.record.none"), oninput: () => learnSoon() }), file = h("input", { value: "taught.yaml", autocapitalize: "off" });
  const complaint = h("p.problem", { role: "alert" }), body = h("div", {}, empty("teach.start"));
  const frame = h(".sample.card", { onclick: pointAt }), list = h("ul.picks"), result = h(".result", { "aria-live": "polite" });
  let source, parts, nodes, picks = [], calls = 0;

  const lesson = () => ({
    ...source, rows: record.value.trim(),
    values: Object.fromEntries([...Map.groupBy(picks, (pick) => pick.name.trim())].map(([key, own]) => [key, own.map((pick) => pick.value)])),
  });

  async function learn() {
    const call = ++calls;
    const taught = picks.length > 0 && await post("teach", lesson()).catch((error) => ({ error }));
    if (call !== calls) return;
    for (const node of frame.querySelectorAll(".found")) node.classList.remove("found");
    for (const places of Object.values(taught.matches ?? {})) for (const at of places) nodes[at].classList.add("found");
    fill(result, !taught ? null : taught.error ? h("p.problem", {}, reason(taught.error)) : [
      foundValues(taught.found),
      taught.notes.map((note) => h("p.note", {}, note)),
      h("details", { "data-key": "spec" }, h("summary", {}, t("workbench.spec")), h("pre", { tabindex: 0 }, taught.text)),
      h(".tools", {}, field(t("workbench.file"), file), busyButton("button.primary", {}, load, t("workbench.load"))),
    ]);
  }
  const learnSoon = debounced(learn, 300);

  async function load() {
    try {
      location.hash = place("workbench", { spec: (await change("teach", { ...lesson(), name: file.value })).name, loaded: true });
    } catch (error) {
      result.querySelector(".problem")?.remove();
      result.append(h("p.problem", { role: "alert" }, reason(error)));
    }
  }

  function setPicks(all) {
    picks = all;
    const edit = (pick, key, label) => h("input", { value: pick[key], "aria-label": label, oninput: ({ target }) => ((pick[key] = target.value), learnSoon()) });
    fill(list, picks.map((pick) => h(
      "li",
      {},
      edit(pick, "name", t("teach.pickName")),
      edit(pick, "value", t("teach.pickValue")),
      iconButton("close", t("remove"), { onclick: () => setPicks(picks.filter((other) => other !== pick)) }),
      pick.url && pick.url !== pick.value && h("button.link", { onclick: () => setPicks([...picks, { name: `${pick.name}-url`, value: pick.url }]) }, t("teach.addLink")),
    )));
    learn();
  }

  function pick(value, link) {
    if (value && !picks.some((other) => other.value === value && other.name === name.value)) setPicks([...picks, { name: name.value, value, url: link }]);
  }

  function pointAt({ target, detail }) {
    const link = parts[nodes.indexOf(target.closest(".linked"))]?.url, text = (String(getSelection()) || target.innerText).trim();
    if (target !== frame && detail < 2) pick(text.startsWith("▣") ? link : text, link);
  }

  function addTyped(event) {
    event.preventDefault();
    pick(typed.value.trim());
    typed.value = "";
  }

  async function open(asked) {
    const given = input.map((box) => box.value.trim());
    fill(complaint);
    fill(body, h("p.muted", {}, t("teach.fetching")));
    source = { ...asked, render: render.checked, input: given.some(Boolean) ? given : [] };
    try {
      ({ parts, url: url.value } = await post("sample", source));
    } catch (error) {
      fill(body);
      return fill(complaint, reason(error));
    }
    fill(frame);
    nodes = build(parts, frame);
    fill(body, h(".bench", {}, frame, card(
      t("teach.values"),
      h("p.muted", {}, t("teach.how")),
      h("form.pick", { onsubmit: addTyped }, field(t("teach.name"), name), field(t("teach.typed"), typed), h("button", {}, t("add"))),
      list,
      field(t("teach.record"), record),
      result,
    )));
    setPicks(picks);
  }

  const onsubmit = (event) => {
    event.preventDefault();
    open({ url: url.value });
  };
  fill(root, heading("teach"), partLinks("teach"), h(
    "form.stack",
    { onsubmit },
    h(".tools", {}, url, h("button.primary", {}, t("teach.open"))),
    h("details", {}, h("summary", {}, t("teach.options")), h(
      ".stack",
      {},
      h("label.check", {}, render, t("teach.render")),
      h("p.muted", {}, t("teach.input")),
      h(".tools", {}, field(t("type"), input[0]), field(t("teach.inUrl"), input[1])),
    )),
  ), complaint, body);
  return { refresh: () => response && !source && open({ response }) };
}
