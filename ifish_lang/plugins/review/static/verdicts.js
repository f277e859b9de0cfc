// The buttons and fields with which one question is answered, and their keys.

import { fill, h } from "/static/dom.js";
import { field, single } from "/static/parts.js";
import { t } from "/static/words.js";
import { isPair } from "./cards.js";
import { learnReasons, reasons } from "./reasons.js";

const KEYS = { include: "i", exclude: "e", maybe: "m", "not-retrieved": "x", same: "s", different: "d", later: "l", undo: "u" };
const KEYED_REASONS = 9;

const keyedButton = (selector, key, label, action, attributes) => h(
  selector,
  { type: "button", onclick: single(action), "aria-keyshortcuts": key, "data-key": `key ${key}`, ...attributes },
  h("kbd.wide", { "aria-hidden": true }, key),
  label,
);

/** `decide` gets the value, reason and note. `others` are further actions by name, and a `final` answer cannot be maybe.
 * With `marksGiven`, the button of the question's present answer is shown as pressed. */
export function verdicts(decide, { others = {}, final = false, marksGiven = false } = {}) {
  const suggestions = h("datalist", { id: "screening-reasons" });
  const reason = h("input", { list: suggestions.id, "aria-keyshortcuts": "r", enterkeyhint: "send", onkeydown: (event) => leave(event, () => answer("exclude")) });
  const note = h("input", { "aria-keyshortcuts": "n", enterkeyhint: "done", onkeydown: (event) => leave(event) });
  const buttons = h(".tools.verdicts"), offered = h(".tools.reasons"), complaint = h("p.problem", { role: "alert" });
  const labelled = (key, label, input) => field([h("kbd.wide", { "aria-hidden": true }, key), " ", label], input);
  const details = h(".stack", {}, offered, h(".typed", {}, labelled("r", t("screening.reason"), reason), labelled("n", t("screening.note"), note)), suggestions, complaint);
  let row, actions = {};

  function leave(event, onenter) {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    // In a dialog, the keys work only while the focus stays inside it.
    (event.target.closest("dialog")?.querySelector(".paper") ?? document.querySelector("main")).focus({ preventScroll: true });
    if (event.key === "Enter") onenter?.();
  }

  function answer(value, typed = reason.value.trim()) {
    if (isPair(row)) return decide({ value });
    const hasOne = typed || (final && row.answers.some((each) => each.value === value && each.reason));
    if (value === "exclude" && row.stage && !hasOne) {
      fill(complaint, t("screening.needsReason"));
      return reason.focus();
    }
    // The reason of an earlier answer does not fit another one.
    const given = typed === row.reason && row.answer === "exclude" && value !== "exclude" ? "" : typed;
    if (value === "exclude") learnReasons([given]);
    decide({ value, reason: given, note: note.value.trim() });
  }

  function draw(disabled) {
    const choices = (row?.choices ?? []).filter((value) => !(final && value === "maybe"));
    const takesReason = choices.includes("exclude"), keyed = takesReason ? reasons().slice(0, KEYED_REASONS) : [];
    actions = Object.fromEntries([
      ...choices.map((value) => [KEYS[value], () => answer(value)]),
      ...Object.entries(others).map(([name, action]) => [KEYS[name], action]),
      ...keyed.map((text, index) => [index + 1, () => answer("exclude", text)]),
      ...(takesReason ? [["r", () => reason.focus()], ["n", () => note.focus()]] : []),
    ]);
    const given = marksGiven && row?.answer;
    const button = (selector, name) => keyedButton(selector, KEYS[name], t(`screening.${name}`), actions[KEYS[name]], { disabled: disabled.includes(name), "aria-pressed": name === given || null });
    fill(buttons, choices.map((value, index) => button(index || given ? "button.choice" : "button.choice.primary", value)), Object.keys(others).map((name) => button("button", name)));
    fill(offered, h("span.muted", {}, t("screening.excludeAs")), keyed.map((text, index) => keyedButton("button", String(index + 1), text, actions[index + 1])));
    fill(suggestions, reasons().map((value) => h("option", { value })));
    details.hidden = !takesReason;
  }

  return {
    elements: [details, buttons],
    hasTyped: () => Boolean(reason.value || note.value),

    /** What has been typed stays while the question does. */
    show(next, disabled = []) {
      if (next?.id !== row?.id) {
        const own = next?.answer != null && !final ? next : next?.typed ?? {};
        reason.value = own.reason ?? "";
        note.value = own.note ?? "";
        fill(complaint);
      }
      row = next;
      draw(disabled);
    },

    /** `place` holds the paper, with its link to the full text. */
    press(event, place) {
      const dialog = event.target.closest?.("dialog");
      const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest?.("input, select, textarea");
      const action = event.key.toLowerCase() === "o" ? () => place.querySelector(".full-text a")?.click() : actions[event.key.toLowerCase()];
      if (isTaken || !action || (dialog && !dialog.contains(place))) return;
      event.preventDefault();  // The key would else be typed into the field that it chooses.
      action();
    },
  };
}
