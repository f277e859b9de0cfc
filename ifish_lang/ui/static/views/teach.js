// Gets a table from a page: the user shapes what was found, and the spec for it is written, loaded and run.
//
// The address holds the choices, so that a reload loses none. Its `then` names the view to open in place of the rows.

import { post, Refusal, remember, spelt } from "../api.js";
import { fill, h, unpressed } from "../dom.js";
import { card, change, empty, field, heading, partLinks, reason } from "../parts.js";
import { actionForm, addSheet, runAndShow, secretsNote, textBox } from "../starting.js";
import { t } from "../words.js";
import { SamplePage } from "./teach-page.js";
import { sourceForm, takeOver } from "./teach-source.js";
import { afresh, keptColumns, nameOf, tableParts, takeBox } from "./teach-table.js";

function choicesIn(text) {
  try {
    return { ...afresh(), ...JSON.parse(text) };
  } catch {
    return afresh();
  }
}

/** Says where this page has what a refusal names as a flag of the command. */
function refusal(error) {
  const hints = ["render", "login", "form"].filter((flag) => error.message.includes(`--${flag}`)).map((flag) => t(`teach.flag.${flag}`));
  return [reason(error), ...hints].join("\n");
}

/** Spells the choices as the routes take them. */
const spelled = ({ list_with: listWith, key, ...rest }) => ({ ...rest, "list-with": listWith, key, "no-key": key === "" });

export default function teach(root, parameters) {
  const asked = { ...parameters, source: takeOver() ?? parameters.source }, choices = choicesIn(parameters.choices);
  const body = h("div", {}, empty("teach.start")), found = h(".stack"), take = h(".tools");
  const type = textBox({ required: true, oninput: () => edit({ type: type.value }) });
  let opened, page, table, turn = Promise.resolve(), hasBegun = false;

  function edit(changes) {
    Object.assign(choices, changes);
    // What has spaces may be a copied request, whose tokens must not get into the browser's history.
    const source = /^\s*\S+\s*$/.test(asked.source ?? "") ? asked.source : null;
    if (root.isConnected) remember("teach", { ...asked, source, choices: JSON.stringify(choices) });
    if (table) page.mark(keptColumns(table, choices));
  }

  const drawTable = () => fill(found, tableParts(table, choices, edit, relearn));

  async function learn(changes) {
    const { sample } = opened;
    found.ariaBusy = true;
    page.say(t("working"));
    const result = await post("page-table", { ...spelled({ ...choices, ...changes }), sample }).catch((error) => ({ error }));
    await unpressed();
    if (sample !== opened.sample) return false;
    found.ariaBusy = null;
    page.say(result.error && table && h("span.problem", {}, reason(result.error)));
    if (!result.error) {
      table = result;
      edit(changes);
    }
    fill(take, takeBox(choices, relearn));
    if (!table || !result.error) page.aimAt(table ? "column" : "list");
    if (table) drawTable();
    else fill(found, h("p.problem", { role: "alert" }, refusal(result.error)), h("p", {}, t("teach.noTable")));
    return !result.error;
  }

  /** Each step builds on the one before, so quick clicks wait for their turn. */
  const inTurn = (step) => (turn = turn.catch(() => {}).then(step));
  const relearn = (changes) => inTurn(() => learn(changes));

  async function addColumn(spot) {
    const holds = (column) => page.isIn(column, spot) || (column.is_link && table.rows.some((row) => row[column.name] === spot.text));
    const known = table.columns.find(holds);
    if (known) {
      edit({ dropped: choices.dropped.filter((name) => name !== known.name) });
      drawTable();
    } else if (!choices.added.includes(spot.text) && !(await learn({ added: [...choices.added, spot.text] }))) return;
    const hasLink = !spot.link || table.columns.some((column) => column.is_link && column.places.some((place) => page.nodes[place].contains(spot.element)));
    page.say(
      known ? t("teach.known", { name: nameOf(choices, known.name) }) : t("teach.added"),
      !hasLink && spot.link !== spot.text && h("button.link", { onclick: () => inTurn(() => addColumn({ text: spot.link })) }, t("teach.addLink")),
    );
  }

  const point = (aim, spot) => inTurn(() => {
    if (aim === "list" || !table) return learn({ ...afresh(), take: null, list_with: spot.text });
    return aim === "next" ? learn({ next: spot.link ?? spot.text }) : addColumn(spot);
  });

  async function finish() {
    await turn;
    const loaded = await change("load-table", { ...spelled(choices), sample: opened.sample, type: type.value });
    const hasSecrets = opened.secrets.length > 0;
    if (loaded.input && asked.file) await addSheet(asked, loaded.input, []);
    else if (loaded.input) await change("seed", { type: loaded.input, value: asked.value });
    if (asked.file) await runAndShow("list", { seeds: loaded.input, types: spelt([loaded.type]) }, hasSecrets);
    else await runAndShow(asked.then ?? "findings", { type: loaded.type }, hasSecrets);
  }

  async function findTable() {
    const isUntouched = choices.take == null && !choices.list_with && !choices.added.length;
    await learn({});
    // A record has only a few of a page's texts, so a change to any other would go unseen.
    const hasFigures = table?.rows.some((row) => Object.values(row).some((value) => typeof value === "number"));
    if (asked.then && isUntouched && !table?.is_list && !hasFigures) await learn({ take: "text" });
    // The next view may compare rows over time, and without a key a changed one would count as new.
    const title = table?.columns.find((column) => column.is_distinct && typeof table.rows[0]?.[column.name] === "string");
    if (asked.then && title && !table.key && choices.key == null) await learn({ key: title.name });
  }

  async function show(request) {
    opened = await post("open-page", request);
    asked.sample = opened.sample;
    table = null;
    page = new SamplePage(opened.parts, point);
    type.value = choices.type ?? opened.type;
    const last = t(asked.file ? "fill.start" : asked.then ? "teach.goOn" : "teach.finish");
    const ending = actionForm(finish, secretsNote("teach.secrets", opened.secrets), h(".opening", {}, field(t("teach.type"), type), h("button.primary", {}, last)));
    fill(found, h("p.muted", {}, t("working")));
    fill(body, h(".lesson", {}, card(t("teach.table"), take, found, ending), page.element));
    edit({});
    inTurn(findTable);
  }

  function fetchPage() {
    const { source, response, input, value, render, form } = asked;
    fill(body, h("p.muted", { role: "status" }, t("teach.fetching")));
    return show({ source, response, input: input ? [input, value ?? ""] : [], render: Boolean(render), form }).catch((error) => {
      fill(body);
      throw new Refusal(refusal(error));
    });
  }

  function open(given) {
    Object.assign(asked, given, { response: null });
    Object.assign(choices, afresh(), { take: null, type: null });
    return fetchPage();
  }

  /** Takes up the page that the address names. The server may still have it. */
  async function begin() {
    const canFetch = asked.source || asked.response;
    try {
      if (asked.sample) await show({ sample: asked.sample }).catch((error) => (canFetch ? fetchPage() : Promise.reject(error)));
      else if (canFetch) await fetchPage();
    } catch (error) {
      fill(body, h("p.problem", { role: "alert" }, reason(error)));
    }
  }

  fill(root, heading(asked.file ? "fill" : asked.then ? "teach.watched" : "teach"), partLinks("teach"), sourceForm(asked, open), body);
  return { refresh: () => hasBegun || ((hasBegun = true), begin()) };
}
