import { get } from "/static/api.js";
import { incompleteNote } from "/static/completeness.js";
import { fill, h, live } from "/static/dom.js";
import { exportLinks, TABLES } from "/static/exports.js";
import { busyButton, card, change, chip, empty, heading, reason, single, whyLink } from "/static/parts.js";
import { plot } from "/static/plot.js";
import { asText, headline, isRecord, webLink } from "/static/values.js";
import { number, t } from "/static/words.js";
import { CITATIONS } from "./citations.js";
import { showPrisma } from "./prisma.js";

const AHEAD = 12;  // papers that are at hand before they are needed
const LEVEL = 0.05;

function marked(text, words) {
  const wanted = new Set(words);
  return text.split(/([\p{L}\p{M}\p{N}]+)/u).map((part) => (wanted.has(part.toLowerCase()) ? h("mark", {}, part) : part));
}

function paperCard({ id, about, note }) {
  const paper = isRecord(about) ? about : { title: about }, words = Array.isArray(note) ? note : [];
  const authors = [paper.authors ?? []].flat().map((author) => (isRecord(author) ? author.family ?? author.name : author));
  const source = [authors.slice(0, 6).join("; ") + (authors.length > 6 ? " …" : ""), paper.venue, paper.year].filter(Boolean).join(" · ");
  return [
    h("h2", {}, h("span", {}, marked(asText(paper.title) || headline(about), words))),
    h("p.muted", {}, paper.retracted && chip(t("screening.retracted"), "bad"), source, " ", paper.doi && webLink(`https://doi.org/${encodeURI(paper.doi)}`, asText(paper.doi)), whyLink(id)),
    paper.abstract ? h("p.abstract", {}, marked(asText(paper.abstract), words)) : h("p.muted", {}, t("screening.noAbstract")),
  ];
}

function progress({ read, includes, tally }) {
  const total = Math.max(read, tally ? tally.records - tally.duplicates : 0), figures = { read, total, included: includes.length };
  const p = tally?.read === read ? tally.p : null;  // an older figure would mislead
  const verdict = read === total ? "done" : p == null ? "pending" : p < LEVEL ? "stop" : "goOn";
  return [
    card(
      t("overview.progress"),
      h("p", {}, t("screening.read", figures)),
      plot([[0, 0], ...includes.map((place, index) => [place, index + 1])], {
        name: t("screening.curve"), figure: number(includes.length), label: t("screening.read", figures), axis: ["0", t("screening.axis", { count: read })], end: read, steps: true,
      }),
      h(`p.stopping.${verdict}`, { role: "status" }, t(`screening.${verdict}`, { p: p != null && (p < 0.001 ? `< ${number(0.001, 3)}` : `= ${number(p, 3)}`) })),
    ),
    card(
      t("export"),
      h("p.tools", {}, busyButton("button", { "data-key": "prisma" }, showPrisma, t("prisma"))),
      includes.length > 0 && [h("h3", {}, t("screening.included")), exportLinks([...CITATIONS.slice(0, 2), TABLES[0]], { type: "included" })],
    ),
  ];
}

export default function screening(root) {
  const paper = h("article.card.paper", { "aria-live": "polite" }), complaint = h("p.problem", { role: "alert" }), side = h(".stack"), body = h("div");
  const decided = new Set(), answered = [];  // the first are not yet known to be stored
  let queue = [], current, last, unsent = 0, sending = Promise.resolve();

  // Answers go one after another, while the next paper is on show. The learner runs after the last that waits.
  function send(route, question, value) {
    unsent++;
    fill(complaint);
    sending = sending.then(async () => {
      try {
        await change(route, { id: question.id, value, wait: unsent === 1 });
      } catch (error) {
        fill(complaint, t("questions.unsent", { reason: reason(error) }));
        if (route === "answer") bringBack(question);
      }
      unsent--;
      await refresh().catch(() => {});  // the frame reports a server that is gone
      if (route === "answer") decided.delete(question.id);
    });
  }

  function bringBack(question) {
    if (answered.includes(question)) answered.splice(answered.indexOf(question), 1);
    decided.delete(question.id);
    queue = [current, ...queue].filter((other) => other && other.id !== question.id);
    show(question);
  }

  function decide(verdict) {
    if (!current) return;
    decided.add(current.id);
    answered.push(current);
    send("answer", current, verdict);
    show(queue.shift());
    if (queue.length < AHEAD / 2) refresh().catch(() => {});
  }

  function undo() {
    const question = answered.at(-1) ?? (!unsent && last);
    if (!question) return;
    bringBack(question);
    send("unanswer", question);
  }

  const button = (selector, key, name, action) =>
    h(selector, { onclick: single(action), "aria-keyshortcuts": key }, h("kbd.wide", { "aria-hidden": true }, key), t(`screening.${name}`));
  const actions = { i: () => decide("include"), e: () => decide("exclude"), u: undo };
  const buttons = [button("button.primary", "i", "include", actions.i), button("button", "e", "exclude", actions.e), button("button", "u", "undo", undo)];

  function show(question) {
    if (question?.id !== current?.id) scrollTo(0, 0);
    current = question;
    fill(paper, current ? paperCard(current) : unsent ? h("p.muted", {}, t("working")) : empty("screening.finished"));
    buttons[0].disabled = buttons[1].disabled = !current;
    buttons[2].disabled = !(answered.length || last);
  }

  const desk = h(".desk", {}, h(".stack", {}, paper, complaint, h(".tools.verdicts", {}, buttons)), side);
  const note = h(".notes");
  const refresh = live(async () => ({ ...(await get("screening", { limit: Math.min(AHEAD + decided.size, 1000) })), unsent }), (data) => {
    fill(note, incompleteNote(data.completeness));
    if (!data.loaded) return fill(body, empty("screening.none"));
    if (!desk.isConnected) fill(body, desk);
    const open = data.queue.filter(({ id }) => !decided.has(id)), same = open.find(({ id }) => id === current?.id);
    // The paper on show stays, unless it is known to be no longer asked about.
    const isGone = !same && !unsent && data.queue.length < AHEAD;
    queue = open.filter((question) => question !== same);
    last = data.last;
    show(same ?? ((!isGone && current) || queue.shift()));
    fill(side, progress(data));
  });

  const ended = new AbortController(), listen = (name, listener) => addEventListener(name, listener, { signal: ended.signal });
  listen("hashchange", () => ended.abort());
  listen("beforeunload", (event) => unsent && event.preventDefault());
  listen("keydown", (event) => {
    const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest?.("dialog, input, select");
    if (root.isConnected && !isTaken) actions[event.key.toLowerCase()]?.();
  });
  fill(root, heading("screening"), note, body);
  return { refresh };
}
