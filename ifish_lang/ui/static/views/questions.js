import { get, remember } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { arrange, fill, h, keyed, live } from "../dom.js";
import { Pager } from "../pager.js";
import { act, busyButton, change, chip, empty, heading, keyHints, reason, single, whyLink } from "../parts.js";
import { asText, brief, withLinks } from "../values.js";
import { t } from "../words.js";

const NEXT_DIGIT_MILLISECONDS = 1500;

/** What is typed for each choice: its own number where the choices have numbers, and else its place. */
function keysOf(choices) {
  const texts = choices.map(asText), hasNumbers = texts.some((text) => /^-?\d+$/.test(text));
  return texts.map((text, index) => (hasNumbers ? text : String(index + 1))).map((key) => (/^-?\d+$/.test(key) ? key : null));
}

export default function questions(root, { all }) {
  const list = h("ol.inbox"), foot = h("div"), note = h(".notes"), typed = new Map(), sent = new Map(), unsent = new Map();
  const saved = new Set();  // These answers are in the fish, so any load that begins from now on knows of them.
  let page = { rows: [] }, cards = new Map(), digits = null, hasAnswered = false;
  const enter = (item) => (item?.querySelector("input") ?? item)?.focus();

  // The answer leaves the list at once, so that a quick next key goes to the next question.
  async function answer(question, value) {
    const position = visible().findIndex(({ id }) => id === question.id), isRepeated = unsent.has(question.id);
    endDigits();
    sent.set(question.id, value);
    saved.delete(question.id);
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
    saved.add(question.id);
    hasAnswered = true;
    await refresh();
  }

  function endDigits() {
    clearTimeout(digits?.timer);
    digits?.hint.remove();
    digits = null;
  }

  /** Takes a digit. While a longer number could follow, as 10 after 1, it waits for that, for Enter, or for a moment. */
  function typeDigit(question, item, digit) {
    const text = (digits?.id === question.id ? digits.text : "") + digit, keys = keysOf(question.choices);
    const finish = () => (keys.includes(text) ? answer(question, question.choices[keys.indexOf(text)]) : endDigits());
    endDigits();
    if (!keys.some((key) => key !== text && key?.startsWith(text))) return finish();
    const hint = item.appendChild(h("div.muted", { role: "status" }, t("questions.typed", { text })));
    digits = { id: question.id, text, hint, finish, timer: setTimeout(finish, NEXT_DIGIT_MILLISECONDS) };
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
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "j" || key === "k") endDigits();
    if (key === "j" || key === "k") enter(key === "j" ? item.nextElementSibling : item.previousElementSibling);
    else if (key === "o") item.querySelector("p a")?.click();
    else if (key === "Enter" && digits) digits.finish();
    else if (["Escape", "Backspace"].includes(key)) endDigits();
    else if (/^[\d-]$/.test(key) && question.choices && !event.repeat) typeDigit(question, item, key);
    else return;
    event.preventDefault();
  }

  const visible = () => page.rows.filter((question) => all || !sent.has(question.id));

  const questionCard = (question) => h(
    "li.card",
    { tabindex: 0, "data-key": question.id, onkeydown: (event) => onkey(question, event) },
    h("p", {}, withLinks(asText(question.text))),
    question.about?.abstract && h(".muted", {}, brief(asText(question.about.abstract), 600)),
    unsent.has(question.id) && h("p.problem", { role: "alert" }, unsent.get(question.id)),
    h(".tools", {}, question.choices?.length ? [choices(question), h("span.grow")] : freeText(question), question.sources.map((source) => chip(source)), whyLink(question.id)),
  );

  // A card that looks the same stays the same element, so that it keeps its focus, its text and a click that has begun.
  function draw() {
    const focused = document.activeElement.closest(".inbox > li")?.dataset.key;
    cards = new Map(visible().map((question) => {
      const { id, text, choices, sources, status } = question;
      const look = JSON.stringify([id, text, choices, sources, status, asText(sent.get(id) ?? question.answer), unsent.get(id)]);
      return [look, cards.get(look) ?? questionCard(question)];
    }));
    arrange(list, [...cards.values()]);
    if (focused && !list.contains(document.activeElement)) enter(keyed(list, focused));
    fill(foot, list.children.length ? pager.draw(page) : !sent.size && empty("questions.none"));
    keys.hidden = !list.children.length;
    if (document.activeElement.matches("main, body")) enter(list.firstChild);
  }

  async function load() {
    const known = [...saved];
    return { ...(await pager.load((span) => get("questions", { all, ...span }))), known };
  }

  const refresh = live(load, (loaded) => {
    for (const id of loaded.known) if (saved.delete(id)) sent.delete(id);
    // Questions on show keep their order, so that none moves away under a key.
    const rank = (question) => (page.rows.findIndex((old) => old.id === question.id) + 1) || Infinity;
    page = { ...loaded, rows: loaded.rows.toSorted((a, b) => rank(a) - rank(b) || 0) };
    draw();
  });
  const drawNote = live(() => get("completeness"), (state) => {
    const reasons = state.reasons.filter(({ kind }) => !["questions", "waiting"].includes(kind));  // The view itself shows those.
    fill(note, reasons.length > 0 && incompleteNote({ ...state, reasons }));
  });
  const needsRun = h("p.note.tools.needs-run", { hidden: true }, h("span.grow", {}, t("questions.needsRun")), busyButton("button.primary", {}, () => act("start"), t("questions.run")));
  const pager = new Pager(refresh);
  const keys = keyHints("questions", [["↓ ↑", "move"], ["0–9", "choose"], ["↵", "send"], ["o", "open"]]);
  const onchange = ({ target }) => {
    all = target.checked ? "true" : null;
    remember("questions", { all });
    pager.reset();
    refresh();
  };
  fill(root, heading("questions", h("label.check", {}, h("input", { type: "checkbox", checked: !!all, onchange }), t("questions.all"))), keys, note, list, foot, needsRun);
  return {
    refresh: () => Promise.all([refresh(), drawNote()]),
    onstatus({ state, has_work: hasWork }) {
      hasAnswered &&= state === "resting";
      needsRun.hidden = !(state === "resting" && (hasWork || hasAnswered));
    },
  };
}
