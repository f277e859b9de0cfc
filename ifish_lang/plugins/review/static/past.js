// The answers that have been given, each of which can be changed.

import { get } from "/static/api.js";
import { debounced, fill, h, live } from "/static/dom.js";
import { Pager } from "/static/pager.js";
import { chip, dialog, empty } from "/static/parts.js";
import { t } from "/static/words.js";
import { answerChip, answersOf, cardOf, isPair, titleOf } from "./cards.js";
import { send } from "./outbox.js";
import { verdicts } from "./verdicts.js";

const finalOf = (row) => row.answers.findLast((answer) => answer.final);

function change(row, by) {
  const signature = isPair(row) ? {} : { by };
  const leave = (route, body) => {
    send(route, { id: row.id, ...body }, titleOf(row));
    box.close();
  };
  const controls = verdicts((answer) => leave("answer", { ...answer, ...signature }), { marksGiven: true });
  const paper = h("article.stack.paper", { tabindex: -1, autofocus: true }, cardOf(row), !isPair(row) && row.status !== "conflict" && answersOf(row));
  const reopen = h("button", { onclick: () => leave("unanswer", { final: true }) }, t("screening.reopen"));
  const box = dialog(t("screening.change"), paper, finalOf(row) && h("p.tools", {}, t("screening.overruled"), reopen), controls.elements);
  box.classList.add("broad");
  box.addEventListener("keydown", (event) => controls.press(event, paper));
  controls.show(row);
}

const line = (row, by) => h("li", {}, h(
  "button",
  { onclick: () => change(row, by), "data-key": `change ${row.id}` },
  h("strong", {}, titleOf(row)),
  h(
    "span.muted",
    {},
    row.answer != null && answerChip(row.answer),
    row.stage && chip(t("screening.fullText"), "accent"),
    row.status === "conflict" && chip(t("screening.undecided"), "warning"),
    finalOf(row) && chip(`${t("screening.final")}: ${t(`screening.${finalOf(row).value}`)}`),
    [row.reason, row.note].filter(Boolean).join(" · "),
  ),
));

export function past(by) {
  const rows = h(".stack"), pager = new Pager(() => refresh());
  const searchAgain = debounced(() => {
    pager.reset();
    refresh();
  }, 200);
  const search = h("input.search", { type: "search", placeholder: t("screening.search"), "aria-label": t("screening.search"), oninput: searchAgain });
  const refresh = live(
    () => pager.load((page) => get("screened", { ...page, by, search: search.value })),
    (page) => fill(rows, page.rows.length ? h("ul.card.past", {}, page.rows.map((row) => line(row, by))) : empty("screening.noPast"), pager.draw(page)),
  );
  return { element: h(".stack", {}, h(".tools", {}, search), rows), refresh };
}
