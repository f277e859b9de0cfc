// The dialogs in which the user chooses the rows and columns of Findings.

import { h } from "../dom.js";
import { dialog, field, select } from "../parts.js";
import { t } from "../words.js";

const TESTS = ["contains", "lacks", "is", "is-not", "at-least", "at-most", "filled", "empty"];
const needsValue = (test) => !["filled", "empty"].includes(test);

export const describeFilter = ([name, test, value], type) => `${name || type} ${t(`filter.${test}`)} ${value}`.trim();

/** The field without a name is the whole value. */
export function askForFilter(names, type, add) {
  const name = select({}, names.map((each) => [each, each || type])), value = h("input", { required: true, autofocus: true });
  const test = select({ onchange: () => (value.disabled = !needsValue(test.value)) }, TESTS.map((each) => [each, t(`filter.${each}`)]));
  const onsubmit = (event) => {
    event.preventDefault();
    box.close();
    add([name.value, test.value, value.disabled ? "" : value.value]);
  };
  const box = dialog(t("filter"), h("form.stack", { onsubmit }, field(t("field"), name), field(t("filter.test"), test), field(t("value"), value), h("button.primary", {}, t("filter.apply"))));
}

/** `choose` gets none for all. */
export function askForColumns(names, chosen, type, choose) {
  const boxes = names.map((name) => h("input", { type: "checkbox", checked: !chosen.length || chosen.includes(name), onchange }));
  function onchange({ target }) {
    if (!boxes.some((box) => box.checked)) target.checked = true;
    choose(boxes.every((box) => box.checked) ? [] : names.filter((_, index) => boxes[index].checked));
  }
  dialog(t("columns"), boxes.map((box, index) => h("label.check", {}, box, names[index] || type)));
}
