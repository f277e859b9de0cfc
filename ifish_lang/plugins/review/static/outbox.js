// Answers on their way to the fish. They go one after another, while the next paper is on show.
// They outlast a reload and a server that is away, and one that is refused waits for the user.

import { listIn, Refusal } from "/static/api.js";
import { h } from "/static/dom.js";
import { change } from "/static/parts.js";
import { t } from "/static/words.js";

const RETRY_MILLISECONDS = 2000;
const STORED = `screening answers ${location.search}`;

/** Each entry has a `route`, its `body`, and the paper's `title`. A refused one also has the `problem`. */
export const [unsent = [], refused = []] = listIn(sessionStorage[STORED]);
export const outbox = new EventTarget();
let isAway = false;

function changed() {
  sessionStorage[STORED] = JSON.stringify([unsent, refused]);
  outbox.dispatchEvent(new Event("change"));
}

function refuse(entry, problem) {
  outbox.dispatchEvent(new CustomEvent("refusal", { detail: entry.body.id }));
  // To undo an answer that was never stored would remove the one that stood in its way.
  const undone = unsent.findIndex(({ route, body }) => route === "unanswer" && body.id === entry.body.id);
  if (entry.route === "answer" && undone > 0) unsent.splice(undone, 1);
  else refused.push({ ...entry, problem });
}

async function sendAll() {
  let unlearned;  // This answer is stored, and the learner has yet to run after it.
  while (unsent.length) {
    const [entry] = unsent, wait = unsent.length === 1;
    try {
      await change(entry.route, { ...entry.body, wait });
      unlearned = !wait && entry.route === "answer" && entry;
    } catch (error) {
      if (!(error instanceof Refusal)) {
        isAway = true;
        changed();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
        continue;
      }
      refuse(entry, error.message);
      if (unlearned && unsent.length === 1) unsent.push(unlearned);
      unlearned = null;
    }
    isAway = false;
    unsent.shift();
    changed();
  }
}

export function send(route, body, title) {
  unsent.push({ route, body, title });
  changed();
  if (unsent.length === 1) sendAll();
}

/** Resolves when every answer has been stored or refused. */
export async function allSent() {
  while (unsent.length) await new Promise((resolve) => outbox.addEventListener("change", resolve, { once: true }));
}

function refusal(entry) {
  const { route, body, title, problem } = entry;
  const drop = () => {
    refused.splice(refused.indexOf(entry), 1);
    changed();
  };
  const insist = () => {
    drop();
    send(route, { ...body, replace: true }, title);
  };
  return h(
    "li.note.incomplete.stack",
    {},
    h("strong", {}, t("screening.refused", { title, answer: t(`screening.${body.value ?? "undo"}`) })),
    h("p", {}, problem),
    h(
      "p.tools",
      {},
      route === "answer" && h("button", { onclick: insist, "data-key": `insist ${body.id}` }, t("screening.insist")),
      h("button", { onclick: drop, "data-key": `drop ${body.id}` }, t("screening.drop")),
    ),
  );
}

/** Draws what the user must know about answers that are not stored. */
export const troubles = () => [
  isAway && h("li.note.incomplete", {}, t("screening.away", { count: unsent.length })),
  refused.map(refusal),
];

addEventListener("beforeunload", (event) => unsent.length > 0 && event.preventDefault());
sendAll();
