// The dialog that offers a repair, with the rows before and after it.

import { place, post } from "./api.js";
import { fill, h } from "./dom.js";
import { actAndRun, busyButton, dialog, field, reason, toast } from "./parts.js";
import { actionForm, rowsTable, textBox } from "./starting.js";
import { differingLines } from "./values.js";
import { t } from "./words.js";

function someRows(key, rows) {
  const names = [...new Set(rows.flatMap(Object.keys))];
  return rows.length > 0 && h(`section.stack.${key}`, {}, h("h3", {}, t(`repair.${key}`)), rowsTable(names, rows.map((row) => names.map((name) => row[name]))));
}

/** Asks for a value of each field that the repair is unsure of. */
function leftForm(left, settle) {
  const boxes = left.map(() => textBox());
  const given = () => Object.fromEntries(left.map(({ name }, index) => [name, boxes[index].value.trim()]).filter(([, value]) => value));
  return left.length > 0 && actionForm(
    () => settle(given()),
    left.map((each, index) => [h("p.note", {}, t("repair.left", each)), field(t("repair.value", each), boxes[index])]),
    h(".tools", {}, h("button", {}, t("repair.settle"))),
  );
}

/** `others` are the remedies to offer if there is no repair, by their names. */
export async function offerRepair(rule, others) {
  const body = h(".stack", {}, h("p.muted", {}, t("repair.looking"))), box = dialog(t("repair.of", { rule }), body);
  const other = ([name, action]) => busyButton("button", {}, () => (box.close(), action(rule)), t(`troubles.${name}`));
  const byHand = h(".tools", {}, Object.entries(others).map(other), h("a.button", { href: place("rules", { rule }) }, t("repair.byHand")));
  box.classList.add("broad");

  async function look(values) {
    const { repair } = await post("repair", { rule, values });
    if (!repair) return fill(body, h("p", {}, t("repair.nothing")), byHand);
    const left = leftForm(repair.left, (more) => look({ ...values, ...more }));
    if (!repair.diff || repair.doubt) return fill(body, h("p", {}, t("repair.unsure", repair)), left, byHand);
    async function apply() {
      if (!(await actAndRun("repair", { rule, values, diff: repair.diff }))) return;
      box.close();
      toast(t("workbench.loaded", { name: repair.file }));
    }
    fill(
      body,
      h("p", {}, t("repair.found", { ...repair, count: repair.replies })),
      someRows("before", repair.before),
      someRows("after", repair.after),
      repair.notes.map((note) => h("p.muted", {}, note)),
      left,
      h("details", {}, h("summary", {}, t("repair.diff")), differingLines(repair.diff.split("\n").slice(2))),
      h(".tools", {}, busyButton("button.primary", {}, apply, t("repair.apply", repair))),
    );
  }
  await look({}).catch((error) => fill(body, h("p.problem", {}, reason(error))));
}
