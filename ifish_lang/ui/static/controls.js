// The fish's state, and the buttons that change it.

import { get, place } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { act, busyButton, change, confirmed, dialog, empty, field, reason, toast } from "./parts.js";
import { t } from "./words.js";

// These are often seeds, although rules give them too.
export const USUAL_SEEDS = ["doi", "package", "url"];

export function controls(state, attached) {
  const button = (route, label, picture, kind = "") =>
    busyButton(
      `button${kind}`,
      { "data-key": ["stop", "refresh"].includes(route) ? route : "go", "aria-label": t(label), title: route === "refresh" ? t("run.refresh.about") : null },
      () => act(route),
      icon(picture), h("span.wide", {}, t(label)),
    );
  const main = {
    resting: ["start", "run.start", "play", ".primary"],
    paused: ["resume", "run.resume", "play", ".primary"],
    spent: ["resume", "run.more", "play", ".primary"],
  }[state] ?? ["pause", "run.pause", "pause"];
  return [
    h(`span.state.${state}`, { role: "status" }, h("span", {}, t(`state.${state}`))),
    button(...main),
    button("refresh", "run.refresh", "refresh"),
    state !== "resting" && !attached && button("stop", "run.stop", "stop"),
    seedButton(),
  ];
}

export const seedButton = (kind = "") =>
  h(`button${kind}`, { onclick: askForSeed, "aria-label": t("seed.add"), "data-key": "seed" }, icon("add"), h("span.wide", {}, t("seed.add")));

export const noRules = () => empty("overview.noRules", {}, h(
  "p.tools",
  {},
  h("a.button.primary", { href: place("teach") }, t("teach.part")),
  h("a.button", { href: place("workbench") }, t("workbench.part")),
));

/** `seed` is a type with a value, or with the id of a row. */
export async function removeSeed(seed, name) {
  if (!(await confirmed(t("seed.remove"), t("seed.remove.ask", { name }), t("remove")))) return false;
  const result = await act("remove", seed);
  if (result) toast(t("seed.removed", result));
  return Boolean(result);
}

async function askForSeed() {
  const [rules, { state }, types] = await Promise.all([get("rules"), get("status"), get("types")]);
  const active = rules.filter((rule) => rule.state === "active");
  const given = new Set(active.flatMap((rule) => rule.outputs));
  const taken = [...new Set(active.flatMap((rule) => rule.inputs))].filter((name) => name !== "*");
  const likely = sessionStorage.seedType ?? taken.find((name) => USUAL_SEEDS.includes(name) || !given.has(name)) ?? taken[0];
  const type = h("input", { required: true, list: "taken", value: likely, autocapitalize: "off" });
  const value = h("input", { required: true, autofocus: true, autocapitalize: "off" });
  const watched = new Set(active.flatMap((rule) => [rule.inputs ?? [], rule.watches ?? []].flat()));
  const isTaken = (name) => watched.has(name) || Boolean(types[name]?.is && isTaken(types[name].is));
  const complaint = h("p.problem", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const name = type.value.trim();
    if (!isTaken(name)) {
      const text = t(taken.length ? "seed.unknown.ask" : "seed.unknown.noRules", { type: name, taken: taken.join(", ") });
      if (!(await confirmed(t("seed.unknown", { type: name }), text, t("seed.anyway")))) return type.focus();
    }
    try {
      await change("seed", { type: type.value, value: value.value.trim() });
    } catch (error) {
      return fill(complaint, reason(error));
    }
    sessionStorage.seedType = type.value;
    box.close();
    toast(t(state === "resting" ? "done.resting" : "seed.added"));
  };
  const box = dialog(t("seed.add"), h(
    "form.stack",
    { onsubmit },
    field(t("type"), type),
    h("datalist", { id: "taken" }, taken.map((name) => h("option", { value: name }))),
    field(t("value"), value),
    complaint,
    h("button.primary", {}, t("add")),
  ));
}
