// The fish's state, and the buttons that change it.

import { get, place } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { act, busyButton, change, confirmed, dialog, empty, field, reason, toast } from "./parts.js";
import { typedSeed } from "./seeds.js";
import { t } from "./words.js";

// These are often seeds, although rules give them too.
export const USUAL_SEEDS = ["doi", "package", "url"];

const MAIN_ACTIONS = {
  resting: ["start", "run.start", "play"],
  paused: ["resume", "run.resume", "play"],
  spent: ["resume", "run.more", "play"],
};

/** Names the state for the user. A fish that has nothing left to do is done, whether its run stays or has ended. */
function shownState({ state, run, has_work: hasWork, failures }) {
  if (state === "resting" && hasWork) return "unfinished";
  const isDone = state === "idle" ? !run.waiting : state === "resting" && run?.reason === "done";
  if (!isDone) return state;
  return failures ? "failed" : "done";
}

export async function refreshAll() {
  if ((await act("refresh")) && (await get("status")).state === "paused") toast(t("run.whenResumed"));
}

/** Draws the controls, and returns what shows a status in them. They keep their places, so that no click goes astray. */
export function controls(bar, attached) {
  const caption = (picture, label) => [icon(picture), h("span.wide", {}, t(label))];
  const button = (name, action, title) =>
    busyButton("button", { "data-key": name, "aria-label": t(`run.${name}`), title }, action, caption(name, `run.${name}`));
  let route;
  const label = h("span"), light = h("span.state", { role: "status" }, label);
  const main = busyButton("button", { "data-key": "go" }, () => act(route)), stop = button("stop", () => act("stop"));
  fill(bar, light, main, button("refresh", refreshAll, t("run.refresh.about")), !attached && stop, seedButton());
  return (status) => {
    const name = shownState(status), [action, key, picture] = MAIN_ACTIONS[status.state] ?? ["pause", "run.pause", "pause"];
    if (label.textContent !== t(`state.${name}`)) fill(label, t(`state.${name}`));
    light.dataset.state = name;
    stop.disabled = status.state === "resting";
    if (main.ariaLabel === t(key)) return;
    route = action;
    main.ariaLabel = t(key);
    main.classList.toggle("primary", action !== "pause");
    fill(main, caption(picture, key));
  };
}

/** Has a fish work that is stopped, paused or out of requests. */
export const runButton = () =>
  busyButton("button.primary", {}, async () => act((await get("status")).state === "resting" ? "start" : "resume"), t("questions.run"));

export const seedButton = (kind = "") =>
  h(`button${kind}`, { onclick: askForSeed, "aria-label": t("seed.add"), "data-key": "seed" }, icon("add"), h("span.wide", {}, t("seed.add")));

export const noRules = () => empty("overview.noRules", {}, h(
  "p.tools",
  {},
  h("a.button.primary", { href: place("start") }, t("start")),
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
    let added;
    try {
      added = await change("seed", { type: type.value, value: typedSeed(value.value) });
    } catch (error) {
      return fill(complaint, reason(error));
    }
    if (!added.count) return fill(complaint, t("seed.known"));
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
