// Small pieces that several views share.

import { get, place, post, Refusal } from "./api.js";
import { h, icon } from "./dom.js";
import { offered, views } from "./registry.js";
import { t } from "./words.js";

export const toasts = h(".toasts", { role: "status" });

export function toast(text, kind = "note") {
  const element = h(`.toast.${kind}`, { onclick: () => element.remove() }, text);
  toasts.append(element);
  setTimeout(() => element.remove(), kind === "note" ? 4000 : 12000);
}

export const reason = (error) => (error instanceof Refusal ? error.message : t("lost"));

/** Changes the fish, and has the page show that at once. */
export async function change(route, body) {
  const result = await post(route, body);
  for (const notice of result.notices) toast(notice, "warning");
  dispatchEvent(new Event("fishchange"));
  return result;
}

/** As `change`, for a button: a refusal is shown, and gives null. */
export const act = (route, body) => change(route, body).catch((error) => (toast(reason(error), "bad"), null));

/** As `act`, for what needs a run: one is started if the fish is not running. */
export async function actAndRun(route, body) {
  const result = await act(route, body);
  if (result && (await get("status")).state === "resting") await act("start");
  return result;
}

/** A click handler that lets the second half of a double click pass, which may fall on what has moved into its place. */
export const single = (action) => (event) => event.detail > 1 || action(event);

/** A button that is busy until its action has ended. */
export const busyButton = (selector, attributes, action, ...content) => h(selector, {
  type: "button",
  ...attributes,
  onclick: single(async ({ currentTarget }) => {
    if (currentTarget.ariaBusy) return;
    currentTarget.ariaBusy = true;
    await action().finally(() => (currentTarget.ariaBusy = null));
  }),
}, content);

/** Draws the tabs between a view and the others that belong with it. */
export function partLinks(chosen) {
  const whole = views.get(chosen).part_of ?? chosen;
  const tabs = offered().filter((view) => view.name === whole || view.part_of === whole);
  return h("nav.parts", {}, tabs.map(({ name }) => h("a", { href: place(name), "aria-current": name === chosen ? "page" : null }, t(`${name}.part`))));
}

export const keyHints = (view, keys) =>
  h("p.keys.muted", {}, keys.map(([key, name]) => h("span", {}, h("kbd", {}, key), t(`${view}.${name}`))));

export const heading = (view, ...tools) =>
  h("header.heading", {}, h("div", {}, h("h1", {}, t(view)), h("p.muted", {}, t(`${view}.about`))), h(".tools", {}, tools));

export const card = (title, ...content) => h("section.card", {}, h("h2", {}, title), content);

export const empty = (key, values, ...more) =>
  h(".empty", {}, h("strong", {}, t(key, values)), h("p", {}, withCode(t(`${key}.hint`, values))), more);

export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

export const chip = (text, kind = "plain") => h(`span.chip.${kind}`, {}, text);

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

export const select = (attributes, options, chosen) =>
  h("select", attributes, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

export const iconButton = (name, label, attributes) =>
  h("button.quiet", { type: "button", title: label, "aria-label": label, ...attributes }, icon(name));

export const whyLink = (id) =>
  h("a.button.quiet", { href: place("why", { id }), title: t("why"), "aria-label": t("why"), "data-key": `why ${id}` }, icon("why"));

export function dialog(title, ...content) {
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h("header", {}, h("h2", {}, title), iconButton("close", t("close"), { onclick: () => element.close() })),
    content,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** Resolves to whether the user has agreed. */
export const confirmed = (title, text, yes) => new Promise((resolve) => {
  const box = dialog(title, h("p", {}, text), h(
    ".tools",
    {},
    h("button.primary", { onclick: () => box.close("yes") }, yes),
    h("button", { autofocus: true, onclick: () => box.close() }, t("cancel")),
  ));
  box.addEventListener("close", () => resolve(box.returnValue === "yes"));
});

/** On a phone a row becomes a card, whose cells are labelled from `names`. */
export const table = (names, heads, rows) =>
  h(
    ".scroller",
    {},
    h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows.map((cells) => {
      cells.forEach((cell, index) => names[index] && cell.setAttribute("data-label", names[index]));
      return h("tr", {}, cells);
    }))),
  );
