// The dialogs in which the user chooses the rows and columns of a table.

import { h, icon } from "../dom.js";
import { dialog, field, select } from "../parts.js";
import { t } from "../words.js";

const TESTS = ["contains", "lacks", "is", "is-not", "at-least", "at-most", "filled", "empty"];
const needsValue = (test) => !["filled", "empty"].includes(test);

const describeFilter = ([name, test, value], type) => `${name || type} ${t(`filter.${test}`)} ${value}`.trim();

/** The field without a name is the whole value. */
function askForFilter(names, type, add) {
  const name = select({}, names.map((each) => [each, each || type])), value = h("input", { required: true, autofocus: true });
  const test = select({ onchange: () => (value.disabled = !needsValue(test.value)) }, TESTS.map((each) => [each, t(`filter.${each}`)]));
  const onsubmit = (event) => {
    event.preventDefault();
    box.close();
    add([name.value, test.value, value.disabled ? "" : value.value]);
  };
  const box = dialog(t("filter"), h("form.stack", { onsubmit }, field(t("field"), name), field(t("filter.test"), test), field(t("value"), value), h("button.primary", {}, t("filter.apply"))));
}

/** Returns the button that adds a filter, and one that removes each. `choose` gets the new filters. */
export const filterTools = (names, filters, type, choose) => [
  names.length > 0 && h("button", { "data-key": "filter", onclick: () => askForFilter(names, type, (filter) => choose([...filters, filter])) }, icon("filter"), t("filter")),
  filters.map((filter) => h(
    "button.filter",
    { "aria-pressed": true, title: t("remove"), onclick: () => choose(filters.filter((other) => other !== filter)) },
    describeFilter(filter, type), icon("close"),
  )),
];

/** `hide` gets the hidden columns, and not the others, since later pages may have more fields than these. */
export function askForColumns(names, hidden, type, hide) {
  const boxes = names.map((name) => h("input", { type: "checkbox", checked: !hidden.includes(name), onchange }));
  function onchange({ target }) {
    if (!boxes.some((box) => box.checked)) target.checked = true;
    hide(names.filter((_, index) => !boxes[index].checked));
  }
  dialog(t("columns"), boxes.map((box, index) => h("label.check", {}, box, names[index] || type)));
}
