// Small pieces that several views share.

import { get, lastPlace, place, post, Refusal, Silence } from "./api.js";
import { arrange, h, icon } from "./dom.js";
import { offered, views } from "./registry.js";
import { t } from "./words.js";

const MOST_TOASTS = 3;
const DOUBLE_CLICK_MILLISECONDS = 250;

export const toasts = h(".toasts", { role: "status" });

/** Shows a short message, in place of an equal one. */
export function toast(text, kind = "note") {
  const element = h(`.toast.${kind}`, { onclick: () => element.remove() }, text);
  const others = [...toasts.children].filter((other) => other.textContent !== element.textContent);
  arrange(toasts, [...others, element].slice(-MOST_TOASTS));
  setTimeout(() => element.remove(), kind === "note" ? 4000 : 12000);
}

export function reason(error) {
  if (error instanceof Refusal) return error.message;
  return error instanceof Silence ? t("lost") : t("broken", { error: String(error) });
}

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

let lastClick = -Infinity;

/** A click handler that lets the second half of a double click pass, which may fall on what has moved into its place. */
export const single = (action) => (event) => {
  // A browser also counts quick clicks that are each meant, so the time decides.
  if (event.detail > 1 && event.timeStamp - lastClick < DOUBLE_CLICK_MILLISECONDS) return;
  lastClick = event.timeStamp;
  action(event);
};

/** A busy button takes no click. It is not `disabled`, which would cost it the focus. */
export const setBusy = (button, isBusy) => (button.ariaBusy = button.ariaDisabled = isBusy || null);

/** A button that is busy until its action has ended. */
export const busyButton = (selector, attributes, action, ...content) => h(selector, {
  type: "button",
  ...attributes,
  onclick: single(async ({ currentTarget }) => {
    if (currentTarget.ariaBusy) return;
    setBusy(currentTarget, true);
    await action().finally(() => setBusy(currentTarget, false));
  }),
}, content);

/** Draws the tabs between a view and the others that belong with it. */
export function partLinks(chosen) {
  const whole = views.get(chosen).part_of ?? chosen;
  const tabs = offered().filter((view) => (view.name === whole || view.part_of === whole) && view.name !== "row");
  return h("nav.parts", { "aria-label": t(whole) }, tabs.map(({ name }) => h("a", { href: name === chosen ? place(name) : lastPlace(name), "aria-current": name === chosen ? "page" : null }, t(`${name}.part`))));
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

export const rowLink = (id, type) =>
  h("a.button.quiet", { href: place("row", { id, type }), title: t("row.open"), "aria-label": t("row.open"), "data-key": `row ${id}` }, icon("row"));

export { table } from "./table.js";
