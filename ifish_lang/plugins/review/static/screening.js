// The Screening view: who is reviewing, the tabs, and what each of them loads.

import { get, place } from "/static/api.js";
import { incompleteNote } from "/static/completeness.js";
import { fill, h, live } from "/static/dom.js";
import { empty, field, heading, select } from "/static/parts.js";
import { number, t } from "/static/words.js";
import { desk } from "./desk.js";
import { outbox, troubles, unsent } from "./outbox.js";
import { past } from "./past.js";
import { progress } from "./progress.js";
import { learnReasons, listReasons } from "./reasons.js";

const PARTS = ["abstracts", "fullText", "conflicts", "duplicates", "past"];
const PERSONAL = ["abstracts", "fullText", "past"];  // These need to know who is reviewing.
const STORED = `screening reviewer ${location.search}`;
let ended = new AbortController();

function tabs(part, by, { full_text: hasFullText, tally, unsure }) {
  const offered = PARTS.filter((name) => name !== "fullText" || hasFullText);
  const waiting = { conflicts: tally?.conflicts, duplicates: unsure };
  return offered.map((name) => h(
    "a",
    { href: place("screening", { part: name, by }), "aria-current": name === part ? "page" : null, "data-key": name },
    t(`screening.${name}`),
    waiting[name] > 0 && [" ", h("span.badge", {}, number(waiting[name]))],
  ));
}

const reviewerChoice = (part, by, reviewers) => field(t("screening.reviewer"), select(
  { "data-key": "reviewer", onchange: ({ target }) => (location.hash = place("screening", { part, by: target.value })) },
  [...(by ? [] : [["", ""]]), ...reviewers.map((name) => [name, name])],
  by,
));

const whoAreYou = (part, reviewers) =>
  empty("screening.who", {}, h("p.tools", {}, reviewers.map((name) => h("a.button", { href: place("screening", { part, by: name }) }, name))));

/** Lets each call end before the next begins, and joins those that wait. Quick answers would else overtake every load. */
function inTurn(action) {
  let running = Promise.resolve(), next;
  return () => (next ??= running.catch(() => {}).then(() => {
    next = null;
    return (running = action());
  }));
}

export default function screening(root, asked) {
  const part = PARTS.includes(asked.part) ? asked.part : PARTS[0], stage = part === "fullText" ? "full text" : null;
  const who = h(".tools"), nav = h("nav.parts"), note = h(".notes"), trouble = h("ul.stack.unsaved", { role: "alert" }, troubles()), side = h(".stack"), body = h("div");
  let reviewers, by, panel;
  ended.abort();  // The view is drawn anew when the language changes.
  const own = (ended = new AbortController()), { signal } = own;

  /** Learns the reviewers, since the server refuses any other name. */
  async function begin() {
    const named = (await get("screening", { limit: 1 })).reviewers, wanted = (asked.by ?? sessionStorage[STORED])?.toLowerCase();
    if (JSON.stringify(named) === JSON.stringify(reviewers)) return;
    reviewers = named;
    by = reviewers.length === 1 ? reviewers[0] : reviewers.find((name) => name.toLowerCase() === wanted);
    if (by) sessionStorage[STORED] = by;
    const signature = { conflicts: { by, final: true }, duplicates: {} }[part] ?? { by };
    if (PERSONAL.includes(part) && reviewers.length > 0 && !by) panel = { element: whoAreYou(part, reviewers) };
    else panel = part === "past" ? past(by) : desk({ signature, finished: `screening.${part}.finished`, refresh, signal });
    fill(who, reviewers.length > 0 && reviewerChoice(part, by, reviewers));
    fill(body, h(".desk", {}, panel.element, side));
  }

  async function load() {
    if (!reviewers) await begin();
    const limit = panel.limit?.() ?? 1;
    const [data] = await Promise.all([get("screening", { limit, by, stage }), panel.refresh?.()]);
    if (JSON.stringify(data.reviewers) !== JSON.stringify(reviewers)) {
      reviewers = null;
      return load();
    }
    const rows = { conflicts: data.conflicts, duplicates: data.pairs }[part] ?? data.queue;
    return { ...data, rows, limit, turn: panel.turn?.() };
  }

  const refresh = inTurn(live(load, (data) => {
    fill(note, incompleteNote(data.completeness));
    fill(nav, data.loaded && tabs(part, by, data));
    if (!data.loaded) return fill(body, empty("screening.none"));
    if (!panel.element.isConnected) fill(body, h(".desk", {}, panel.element, side));
    const isOwn = Boolean(by) || reviewers.length === 0;
    listReasons(data.listed_reasons);
    learnReasons([...(isOwn ? data.reasons : []), ...Object.keys(data.tally?.reasons ?? {})]);
    panel.draw?.(data.rows, data.limit, PERSONAL.includes(part) && data.last);
    fill(side, progress(data, { stage, isOwn }));
  }));

  addEventListener("hashchange", () => own.abort(), { signal });
  outbox.addEventListener("change", () => {
    fill(trouble, troubles());
    if (!unsent.length) refresh().catch(() => {});  // the frame reports a server that is gone
  }, { signal });
  fill(root, heading("screening", who), nav, note, trouble, body);
  return { refresh };
}
