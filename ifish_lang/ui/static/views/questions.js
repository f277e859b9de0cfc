import { get, remember } from "../api.js";
import { fill, h, live } from "../dom.js";
import { Pager } from "../pager.js";
import { change, chip, empty, heading, keyHints, reason, single, toast, whyLink } from "../parts.js";
import { asText, brief, withLinks } from "../values.js";
import { t } from "../words.js";

/** The key of each choice: its own digit where the choices have numbers, and else its place. */
function keysOf(choices) {
  const texts = choices.map(asText), hasNumbers = texts.some((text) => /^-?\d+$/.test(text));
  return texts.map((text, index) => (hasNumbers ? text : String(index + 1))).map((key) => (/^\d$/.test(key) ? key : null));
}

export default function questions(root, { all }) {
  const list = h("ol.inbox"), foot = h("div"), typed = new Map(), sent = new Map(), unsent = new Map();
  let page = { rows: [] }, isResting = false;
  const enter = (item) => (item?.querySelector("input") ?? item)?.focus();

  // The answer leaves the list at once, so that a quick next key goes to the next question.
  async function answer(question, value) {
    const position = visible().indexOf(question), isRepeated = unsent.has(question.id);
    sent.set(question.id, value);
    unsent.delete(question.id);
    draw();
    enter(list.children[Math.min(position + (all ? 1 : 0), list.children.length - 1)]);
    try {
      // Another tab may have answered it meanwhile. That is not overwritten, unless the answer is given again.
      await change("answer", { id: question.id, value, replace: isRepeated || question.status !== "open" });
    } catch (error) {
      unsent.set(question.id, t("questions.unsent", { reason: reason(error) }));
      sent.delete(question.id);
      return draw();
    }
    await refresh();
    sent.delete(question.id);
    draw();
    if (isResting && !list.children.length) toast(t("done.resting"));
  }

  const choices = (question) => question.choices.map((choice, index) => h(
    "button",
    { onclick: single(() => answer(question, choice)), "aria-pressed": asText(sent.get(question.id) ?? question.answer) === asText(choice), "data-key": `${question.id} ${index}` },
    [keysOf(question.choices)[index]].map((key) => key && key !== asText(choice) && h("kbd", { "aria-hidden": true }, key)), asText(choice),
  ));

  function freeText(question) {
    const input = h("input", {
      required: true, value: typed.get(question.id) ?? asText(question.answer), "aria-label": t("questions.answer"), "data-key": `text ${question.id}`,
      oninput: () => typed.set(question.id, input.value),
    });
    const onsubmit = (event) => {
      event.preventDefault();
      answer(question, input.value);
    };
    return h("form.tools.grow", { onsubmit }, input, h("button", { onclick: (event) => event.detail > 1 && event.preventDefault() }, t("questions.answer")));
  }

  function onkey(question, event) {
    const item = event.currentTarget, isTyping = event.target.matches("input");
    const key = { ArrowDown: "j", ArrowUp: "k" }[event.key] ?? (isTyping ? "" : event.key);
    const place = keysOf(question.choices ?? []).indexOf(key);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "j" || key === "k") enter(key === "j" ? item.nextElementSibling : item.previousElementSibling);
    else if (key === "o") item.querySelector("p a")?.click();
    else if (place >= 0 && !event.repeat) answer(question, question.choices[place]);
    else return;
    event.preventDefault();
  }

  const visible = () => page.rows.filter((question) => all || !sent.has(question.id));

  function draw() {
    const caret = document.activeElement.selectionStart;
    fill(list, visible().map((question) => h(
      "li.card",
      { tabindex: 0, "data-key": question.id, onkeydown: (event) => onkey(question, event) },
      h("p", {}, withLinks(asText(question.text))),
      question.about?.abstract && h(".muted", {}, brief(asText(question.about.abstract), 600)),
      unsent.has(question.id) && h("p.problem", { role: "alert" }, unsent.get(question.id)),
      h(".tools", {}, question.choices?.length ? [choices(question), h("span.grow")] : freeText(question), question.sources.map((source) => chip(source)), whyLink(question.id)),
    )));
    if (caret != null) document.activeElement.setSelectionRange?.(caret, caret);
    fill(foot, list.children.length ? pager.draw(page) : !sent.size && empty("questions.none"));
    keys.hidden = !list.children.length;
    if (document.activeElement.matches("main, body")) enter(list.firstChild);
  }

  const refresh = live(() => pager.load((span) => get("questions", { all, ...span })), (loaded) => {
    // Questions on show keep their order, so that none moves away under a key.
    const rank = (question) => (page.rows.findIndex((old) => old.id === question.id) + 1) || Infinity;
    page = { ...loaded, rows: loaded.rows.toSorted((a, b) => rank(a) - rank(b) || 0) };
    draw();
  });
  const pager = new Pager(refresh);
  const keys = keyHints("questions", [["↓ ↑", "move"], ["0–9", "choose"], ["↵", "send"], ["o", "open"]]);
  const onchange = ({ target }) => {
    all = target.checked ? "true" : null;
    remember("questions", { all });
    pager.reset();
    refresh();
  };
  fill(root, heading("questions", h("label.check", {}, h("input", { type: "checkbox", checked: !!all, onchange }), t("questions.all"))), keys, list, foot);
  return { refresh, onstatus: ({ state }) => (isResting = state === "resting") };
}
