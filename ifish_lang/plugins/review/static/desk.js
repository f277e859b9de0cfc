// Shows one question at a time from a queue that is at hand, so that the next never waits for the server.

import { fill, h } from "/static/dom.js";
import { empty } from "/static/parts.js";
import { t } from "/static/words.js";
import { cardOf, titleOf } from "./cards.js";
import { outbox, send, unsent } from "./outbox.js";
import { verdicts } from "./verdicts.js";

const AHEAD = 24;  // So many questions are at hand before they are needed.
const NARROW = "(max-width: 50rem)";
const MOST = 1000;  // The server gives no more at once.

const looks = (question) => JSON.stringify(question && [question.id, question.about, question.note, question.answers]);

/** `signature` says who answers and whether that is final. `finished` is the message for an empty queue. */
export function desk({ signature, finished, refresh, signal }) {
  const paper = h("article.card.paper", { "aria-live": "polite" });
  const decided = new Set(), putOff = new Set(), answered = [];  // The first may still be in the server's queue.
  const controls = verdicts(decide, { others: { later, undo }, final: signature.final });
  let queue = [], current, last, hasMore = true;
  let turn = 0, turnAtLoad;  // They count the outbox's changes. A load may miss any that come after its start.

  function show(question) {
    const isNext = current && question?.id !== current.id;
    // To draw it again would lose the user's selection, and have a screen reader repeat it.
    if (!question || looks(question) !== looks(current)) {
      fill(paper, question ? cardOf(question) : unsent.length || hasMore ? h("p.muted", {}, t("working")) : empty(finished));
    }
    current = question;
    if (isNext && matchMedia(NARROW).matches) paper.scrollIntoView();
    else if (isNext) scrollTo(0, 0);
    controls.show(current, [!(answered.length || last) && "undo", !queue.length && "later"]);
  }

  function showNext() {
    show(queue.shift());
    if (hasMore && queue.filter(({ id }) => !putOff.has(id)).length < AHEAD / 2) refresh().catch(() => {});
  }

  function decide(answer) {
    const question = { ...current, typed: answer };
    decided.add(question.id);
    answered.push(question);
    send("answer", { id: question.id, ...answer, ...signature, replace: Boolean(signature.final && question.final) }, titleOf(question));
    showNext();
  }

  function later() {
    if (!current || !queue.length) return;
    putOff.add(current.id);
    queue.push(current);
    showNext();
  }

  function undo() {
    const question = answered.pop() ?? (!unsent.length && last);
    if (!question) return;
    last = null;
    decided.delete(question.id);
    queue = [current, ...queue].filter((other) => other && other.id !== question.id);
    send("unanswer", { id: question.id, ...signature }, titleOf(question));
    show(question);
  }

  outbox.addEventListener("refusal", ({ detail: id }) => {
    const place = answered.findIndex((question) => question.id === id);
    if (place >= 0) answered.splice(place, 1);
  }, { signal });
  outbox.addEventListener("change", () => turn++, { signal });
  addEventListener("keydown", (event) => paper.isConnected && controls.press(event, paper), { signal });

  return {
    element: h(".stack", {}, paper, controls.elements),

    turn: () => turnAtLoad,

    /** Called before each load, which will not have the answers that are stored by now. Gives the rows to ask for. */
    limit() {
      turnAtLoad = turn;
      decided.clear();
      for (const { route, body } of unsent) decided[route === "answer" ? "add" : "delete"](body.id);
      return Math.min(AHEAD + decided.size + putOff.size, MOST);
    },

    draw(rows, limit, latest) {
      const open = rows.filter(({ id }) => !decided.has(id)), same = open.find(({ id }) => id === current?.id);
      const others = open.filter((question) => question !== same);
      hasMore = rows.length >= limit;
      // The paper on show stays, unless it is known to be no longer asked about.
      const isSettled = turn === turnAtLoad && !unsent.length;
      const isGone = !same && !hasMore && isSettled && !controls.hasTyped();
      queue = [...others.filter(({ id }) => !putOff.has(id)), ...[...putOff].flatMap((id) => others.filter((other) => other.id === id))];
      last = isSettled && latest;
      show(same ?? ((!isGone && current) || queue.shift()));
    },
  };
}
