// "Watch this": how often a type is asked for again, and which of its changes the user is told of.

import { get, place, post, remember } from "/static/api.js";
import { fill, h, live } from "/static/dom.js";
import { card, change, field, heading, partLinks, reason, select, toast, withCode } from "/static/parts.js";
import { actionForm, named, runAndShow, textBox } from "/static/starting.js";
import { isRecord } from "/static/values.js";
import { t } from "/static/words.js";

const INTERVALS = ["5m", "15m", "1h", "6h", "1d", "7d"];
const OF_FIELD = ["changed", "falls", "rises", "below", "above", "contains"];
const OF_NUMBER = ["falls", "rises", "below", "above"], WITH_VALUE = ["below", "above", "contains"], WITH_KEY = ["changed", "falls", "rises"];
const NEW_PAGE = place("teach", { then: "watch" });

function conditionParts(chosen, rows, hasKey) {
  const records = rows.map((row) => row.data).filter(isRecord), fields = [...new Set(records.flatMap(Object.keys))];
  const isNumber = (name) => records.some((record) => typeof record[name] === "number") && !records.some((record) => typeof record[name] === "string");
  const fieldsFor = (name) => (OF_NUMBER.includes(name) ? fields.filter(isNumber) : fields);
  const isPossible = (name) => name === chosen?.condition || (fieldsFor(name).length > 0 && (hasKey || !WITH_KEY.includes(name)));
  const options = ["any", "new", "gone", ...OF_FIELD.filter(isPossible), ""].map((name) => [name, t(`watch.when.${name || "never"}`)]);
  const condition = select({ onchange: adapt }, options, chosen?.condition ?? "any"), name = h("select"), value = textBox({ required: true, value: chosen?.value, step: "any" });
  const nameField = field(t("field"), name), valueField = field(t("value"), value);
  function adapt() {
    const wanted = name.value || chosen?.field;
    fill(name, fieldsFor(condition.value).map((each) => h("option", { value: each, selected: each === wanted }, each)));
    nameField.hidden = !OF_FIELD.includes(condition.value);
    valueField.hidden = value.disabled = !WITH_VALUE.includes(condition.value);
    value.type = OF_NUMBER.includes(condition.value) ? "number" : "text";
  }
  adapt();
  return {
    parts: [field(t("watch.when"), condition), nameField, valueField],
    values: () => ({ condition: condition.value, field: nameField.hidden ? null : name.value, value: valueField.hidden ? null : value.value }),
  };
}

async function watchForm(type, hasKey, rows) {
  const [{ services }, { chosen, variable, is_set: isSet }] = await Promise.all([post("intervals", { type }), get("watch", { type })]);
  const current = services.find((each) => each.every)?.every, condition = conditionParts(chosen, rows, hasKey);
  const options = [...INTERVALS.map((each) => [each, t(`watch.every.${each}`)]), ...(current && !INTERVALS.includes(current) ? [[current, current]] : []), ["", t("watch.every.never")]];
  const every = select({}, options, current ?? (chosen ? "" : "1h"));
  async function save() {
    await change("set-watch", { type, ...condition.values() });
    if (services.length) await change("set-interval", { type, every: every.value });
    toast(t("watch.saved"));
    await runAndShow("changes", { type });
  }
  return actionForm(
    save,
    h(".fields", {}, services.length > 0 && field(t("watch.every"), every), condition.parts),
    !hasKey && rows.some((row) => isRecord(row.data)) && h("p.muted", {}, t("watch.noKey")),
    h("p.note", {}, withCode(t(isSet ? "watch.secret.set" : "watch.secret", { variable }))),
    h("p.muted", {}, withCode(t("watch.running"))),
    h(".tools", {}, h("button.primary", {}, t("watch.save"))),
  );
}

export default function watch(root, { type }) {
  const tools = h(".tools"), body = h("div");
  let drawing;

  async function load() {
    const [rules, known] = await Promise.all([get("rules"), get("types")]);
    const given = rules.filter((rule) => rule.state === "active").sort((a, b) => Boolean(b.service) - Boolean(a.service)).flatMap((rule) => rule.outputs ?? []);
    const types = [...new Set(given)].filter((name) => known[name] && !known[name].internal);
    if (!types.includes(type)) type = types.find((name) => known[name].key.length > 0) ?? types[0];
    // The form is drawn again when the first rows come, since they tell its fields.
    return { type, types, hasKey: known[type]?.key.length > 0, hasRows: Boolean((await get("counts"))[type]) };
  }

  async function draw({ types, hasKey }) {
    if (!type) return root.isConnected && location.replace(NEW_PAGE);
    const onchange = ({ target }) => {
      remember("watch", { type: (type = target.value) });
      refresh();
    };
    fill(tools, field(t("type"), select({ onchange, "data-key": "type" }, named(types), type)), h("a.button", { href: NEW_PAGE }, t("watch.other")));
    const form = await watchForm(type, hasKey, (await get("findings", { type })).rows).catch((error) => h("p.problem", { role: "alert" }, reason(error)));
    fill(body, card(type, form));
  }

  const update = live(load, (data) => (drawing = draw(data))), refresh = () => update().then(() => drawing);
  fill(root, heading("watch", tools), partLinks("watch"), body);
  return { refresh };
}
