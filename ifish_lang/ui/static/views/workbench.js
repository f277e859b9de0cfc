import { get, place, post, remember } from "../api.js";
import { seedButton } from "../controls.js";
import { debounced, fill, h, live } from "../dom.js";
import { Editor } from "../editor.js";
import { act, busyButton, card, change, chip, field, heading, partLinks, reason, select, toast, withCode } from "../parts.js";
import { typedSeed } from "../seeds.js";
import { troubleList } from "../troubles.js";
import { asText, brief } from "../values.js";
import { number, t } from "../words.js";

const TEMPLATE = `services:
  example/lookup:
    input: word
    request: "https://example.org/api/{{ input }}"
    output: {type: definition, json: "results[].text"}
`;

const label = (name) => name.replace(/^\.\/|^bundled:/, "");

const foundValues = (found) => Object.entries(found).map(([type, { count, values }]) => [
  h("h3", {}, type, h("span.muted", {}, number(count))),
  h("ol.lines", {}, values.map((value) => h("li", {}, h("code", {}, brief(asText(value)))))),
]);

/** The rule whose definition is the last to begin at or above a line. */
function ruleAt(names, text, line) {
  const keys = text.split("\n").slice(0, line).map((each) => each.match(/^\s+["']?([^\s"'#][^"']*?)["']?:(\s|$)/)?.[1]);
  return keys.findLast((key) => names.includes(key));
}

function outcome({ exchanges, found, remarks, error }) {
  return [
    error && h("p.problem", {}, error),
    foundValues(found),
    !error && !Object.keys(found).length && h("p", {}, t("workbench.nothing")),
    remarks.length > 0 && h("pre.remarks", {}, remarks.join("\n")),
    exchanges.map(({ method, url, status, body }) => h(
      "details",
      {},
      h("summary", {}, chip(status, status < 400 ? "good" : "bad"), `${method} ${url}`),
      h("pre", { tabindex: 0 }, body),
    )),
  ];
}

export default function workbench(root, { spec: name, line, loaded }) {
  let spec, trying, checks = 0, isRuleChosen = false, editedLine = line;
  const notes = h(".stack"), next = h("div"), troubles = h("div");
  const verdict = h(".verdict", { role: "status" }), result = h(".result", { "aria-live": "polite" }), tools = h(".tools"), top = h(".tools");
  const fileName = h("input", { value: "new.yaml", oninput: () => edited(), autocapitalize: "off" });
  const rule = h("select", { required: true, onchange: () => (isRuleChosen = true) }), value = h("input", { autocapitalize: "off" });
  const draft = () => ({ name: spec.name ?? fileName.value, text: editor.text });
  const kept = () => `draft ${spec.name ?? ""}`;  // so that leaving the view loses nothing
  const editor = new Editor(t("workbench.source"), () => {
    editedLine = editor.line;
    edited();
  });

  function edited() {
    sessionStorage[kept()] = JSON.stringify({ text: editor.text, source: spec.source, file: fileName.value });
    fill(next);
    checkSoon();
  }

  function report(problems, kind, summary) {
    const isHere = (problem) => problem.file === draft().name.split("/").at(-1).trim();
    editor.mark(problems.filter(isHere).map((problem) => ({ line: problem.line, kind })));
    fill(verdict, summary, problems.map((problem) => h(
      `button.complaint.${kind}`,
      { disabled: !isHere(problem), onclick: () => editor.goTo(problem.line, problem.column) },
      h("strong", {}, isHere(problem) ? t("workbench.line", { line: String(problem.line) }) : `${problem.file}:${problem.line}`),
      h("span", {}, withCode(problem.message), problem.fix && h("span.muted", {}, " — ", withCode(problem.fix))),
    )));
  }

  const refuse = (error) => report(error.problems ?? [], "bad", !error.problems?.length && h("p.problem", {}, reason(error)));

  async function check() {
    const call = ++checks;
    try {
      const { rules, warnings } = await post("check", draft());
      const chosen = (!isRuleChosen && editedLine && ruleAt(Object.keys(rules), editor.text, editedLine)) || rule.value;
      if (call !== checks) return;
      report(warnings, "warning", h("p.fine", {}, t("workbench.fine", { count: Object.keys(rules).length })));
      fill(rule, Object.entries(rules).map(([each, inputs]) => h("option", { value: each, selected: each === chosen }, `${each} (${inputs.join(", ")})`)));
    } catch (error) {
      if (call === checks) refuse(error);
    }
  }
  const checkSoon = debounced(() => spec.editable && check(), 400);

  async function attempt(event) {
    event.preventDefault();
    trying?.abort();
    const own = (trying = new AbortController());
    const cancel = () => {
      own.abort();
      value.focus();
      fill(result, h("p.muted", {}, t("workbench.cancelled")));
    };
    fill(result, h("p.tools", {}, h("span.muted", {}, t("workbench.trying")), h("button.small", { onclick: cancel }, t("cancel"))));
    try {
      fill(result, outcome(await post("try", { ...draft(), rule: rule.value, value: typedSeed(value.value) || null }, own.signal)));
    } catch (error) {
      if (!own.signal.aborted) fill(result, h("p.problem", {}, error.problems?.length ? t("workbench.mendFirst") : reason(error)));
    }
  }

  async function load() {
    try {
      name = (await change("load", { ...draft(), replaces: spec.name && spec.source })).name;
    } catch (error) {
      checks++;
      return refuse(error);
    }
    delete sessionStorage[kept()];
    toast(t("workbench.loaded", { name: label(name) }));
    remember("workbench", { spec: name });
    loaded = true;
    await open();
  }

  function restore(text) {
    editor.show(text, true);
    edited();
    fill(notes);
    editor.area.focus();
  }

  async function discard() {
    const { text } = editor;
    if (text === spec.source) return;
    delete sessionStorage[kept()];
    await open();
    const undo = h("button.small", { onclick: () => restore(text) }, t("workbench.undo"));
    notes.append(h("p.note.tools", { role: "status" }, t("workbench.discarded"), undo));
    undo.focus();
  }

  async function sayWhatNext() {
    const [{ state }, rules, counts] = await Promise.all([get("status"), get("rules"), get("counts")]);
    const inputs = rules.filter((each) => each.spec === spec.name && each.state === "active").map((each) => each.inputs ?? []);
    const needsSeed = inputs.length > 0 && inputs.every((names) => names.length && !names.some((each) => counts[each]));
    const run = async () => (await act("start")) && (location.hash = place("overview"));
    fill(next, (needsSeed || state === "resting") && h(
      "p.note.tools",
      { role: "status" },
      needsSeed ? [t("workbench.needsSeed", { type: inputs[0][0] }), seedButton()] : t("workbench.pressRun"),
      state === "resting" && busyButton("button.primary", {}, run, t("workbench.runNow")),
    ));
  }

  const drawTroubles = live(async () => (await get("troubles")).filter(({ kind }) => ["suspect", "unloaded"].includes(kind)), (all) => fill(troubles, troubleList(all)));
  const trial = card(t("workbench.try"), h("form.stack", { onsubmit: attempt }, field(t("rule"), rule), field(t("value"), value), h("button", {}, t("workbench.attempt"))), result);

  async function open() {
    const specs = await get("specs");
    const usual = specs.find((each) => each.name === sessionStorage.spec) ?? specs.findLast((each) => each.editable);
    const listed = name ? specs.find((each) => each.name === name) : sessionStorage.spec === "new" ? null : usual;
    spec = listed ? { ...listed, ...(await get("spec", { name: listed.name })) } : { source: TEMPLATE, editable: true, loaded: true };
    sessionStorage.spec = name = spec.name ?? "new";
    const unsaved = JSON.parse(sessionStorage[kept()] ?? "{}"), isEdited = (unsaved.text ?? spec.source) !== spec.source;
    // Edits of an older text must not hide the one that the fish has now.
    const isOutdated = isEdited && unsaved.source !== spec.source;
    editor.show(isEdited && !isOutdated ? unsaved.text : spec.source, spec.editable);
    fileName.value = unsaved.file ?? fileName.value;
    fill(
      notes,
      isEdited && h("p.note.tools", {}, t(isOutdated ? "workbench.outdated" : "workbench.unsaved"), isOutdated && h("button.small", { onclick: () => restore(unsaved.text) }, t("workbench.restore"))),
      !spec.loaded && h("p.note", {}, t("workbench.notLoaded")),
    );
    const options = specs.toSorted((a, b) => b.editable - a.editable).map((each) => [each.name, label(each.name) + (each.editable ? "" : ` (${t("workbench.readOnly")})`)]);
    const onchange = ({ target }) => (location.hash = place("workbench", { spec: target.value }));
    fill(top, field(t("workbench.spec"), select({ onchange }, [["new", t("workbench.new")], ...options], spec.name)));
    fill(tools, spec.editable && [
      !spec.name && field(t("workbench.file"), fileName),
      h("span.grow"),
      h("button", { onclick: discard, "data-key": "discard" }, t("workbench.discard")),
      h("button.primary", { onclick: load, "data-key": "load" }, t("workbench.load")),
    ]);
    trial.hidden = !spec.editable;
    if (line) editor.goTo(Number(line));
    line = null;
    await drawTroubles();
    if (loaded) await sayWhatNext();
    loaded = false;
    if (spec.editable) check();
    else fill(verdict, h("p.note", {}, withCode(t(spec.language === "hy" ? "workbench.hy" : "workbench.fixed"))));
  }

  fill(root, heading("workbench", top), partLinks("workbench"), troubles, h(".bench", {}, h(".stack", {}, notes, editor.element, verdict, tools, next), trial));

  /** A spec that has changed elsewhere, as by a repair, is shown anew unless it is being edited. */
  async function refresh() {
    const isStale = async () => spec.name && editor.text === spec.source && (await get("spec", { name: spec.name })).source !== spec.source;
    await (!spec || (await isStale()) ? open() : drawTroubles());
  }
  return { refresh };
}
