// The form that says which page to teach from.

import { h } from "../dom.js";
import { field } from "../parts.js";
import { actionForm, textBox } from "../starting.js";
import { t } from "../words.js";

// A copied request may hold tokens, so it passes between views in memory, and never in the address.
let handed;

export const handOver = (source) => (handed = source);

export function takeOver() {
  const source = handed;
  handed = null;
  return source;
}

export const sourceBox = (text) => h("textarea.source", {
  required: true, rows: 2, placeholder: "https://…", autocomplete: "off", autocapitalize: "off", spellcheck: "false",
  onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.querySelector("button.primary").click();
  },
}, text);

/** `open` gets {source, input, value, render, form}. */
export function sourceForm(before, open) {
  const source = sourceBox(before.source), render = h("input", { type: "checkbox", checked: Boolean(before.render) });
  const input = textBox({ value: before.input }), value = textBox({ value: before.value }), form = h("input", { type: "number", min: 1, value: before.form });
  const asked = () => ({ source: source.value, input: input.value.trim() || (value.value.trim() && "value"), value: value.value.trim(), render: render.checked || null, form: form.value });
  return actionForm(
    () => open(asked()),
    h(".opening", {}, field(t("teach.source"), source), h("button.primary", {}, t("teach.open"))),
    h("details", {}, h("summary", {}, t("teach.options")), h(
      ".stack",
      {},
      h("label.check", {}, render, t("teach.render")),
      h("p.muted", {}, t("teach.input")),
      h(".fields", {}, field(t("teach.inputName"), input), field(t("teach.inputValue"), value), field(t("teach.form"), form)),
    )),
  );
}
