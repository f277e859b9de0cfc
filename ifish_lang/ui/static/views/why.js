import { address, get, place, Refusal } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { removeSeed } from "../controls.js";
import { fill, h, live } from "../dom.js";
import { drawGraph } from "../graph.js";
import { chip, dialog, empty, heading, rowLink } from "../parts.js";
import { asText, brief, headline, pairs, shown, whole } from "../values.js";
import { number, t, time } from "../words.js";

const FIRST_SOURCES = 3, MORE_SOURCES = 3, SUBJECTS_AT_ONCE = 8, LONGEST_CHAIN = 40;

/** What has been learnt of the graph, and how many sources of each fact are on show. */
class Derivation {
  facts = new Map();

  constructor(explanation) {
    this.learn(explanation);
    this.waiting = explanation.subjects.map((key) => this.facts.get(key));
    this.subjects = [];
    this.showMoreSubjects();
  }

  showMoreSubjects() {
    const more = this.waiting.splice(0, SUBJECTS_AT_ONCE);
    this.subjects.push(...more);
    more.forEach((fact) => this.reveal(fact, this.subjects.length > 2 ? 1 : FIRST_SOURCES));
  }

  learn({ facts, links }) {
    const into = Map.groupBy(links, (link) => link.target);
    for (const fact of facts) {
      const known = this.facts.get(fact.fact) ?? { links: [], open: 0 }, found = into.get(fact.fact) ?? [];
      const isNew = (link) => !known.links.some((old) => old.source === link.source && old.rule === link.rule);
      known.links.push(...found.filter(isNew));
      this.facts.set(fact.fact, Object.assign(known, fact, { total: found.length + fact.more_sources }));
    }
  }

  /** A fact's first link is on its shortest path, so following those ends at a seed. */
  reveal(fact, count, room = LONGEST_CHAIN) {
    fact.open = Math.max(fact.open, Math.min(count, fact.links.length));
    const onward = fact.total === 1 ? count : 1;  // so that the first fork is shown
    for (const source of this.sources(fact)) if (!source.open && room) this.reveal(source, onward, room - 1);
  }

  sources(fact) {
    const keys = fact.links.slice(0, fact.open).flatMap((link) => [link.source, link.installed_by?.fact]);
    return keys.map((key) => this.facts.get(key)).filter(Boolean);
  }

  async expand(fact) {
    const wanted = fact.open + MORE_SOURCES;
    if (fact.links.length < Math.min(wanted, fact.total)) this.learn(await get("why", { id: fact.id, limit: Math.min(wanted, 1000) }));
    this.reveal(fact, Math.min(wanted, fact.total));
  }

  visible() {
    const found = new Set(this.subjects);
    for (const fact of found) this.sources(fact).forEach((source) => found.add(source));
    return [...found];
  }
}

const isSeed = (fact) => fact.links.some((link) => link.rule === "seed");

async function showStored(id) {
  const response = await get("response", { id });
  dialog(
    t("why.stored"),
    h("p.muted", {}, `${response.method} `, shown(response.url), ` · ${response.status} · ${time(response.fetched)}`),
    h("details", {}, h("summary", {}, t("why.headers")), pairs(Object.entries(response.headers))),
    response.body && response.method === "GET" && h("p", {}, h("a.button", { href: place("teach", { response: id }) }, t("why.teach"))),
    response.body
      ? h("iframe", { src: address("stored", { id }), sandbox: "allow-popups allow-popups-to-escape-sandbox", title: t("why.stored") })
      : empty("why.noBody"),
  ).classList.add("large");
}

function linkDetails(link) {
  const note = link.note?.["page-text"] ? null : link.note?.text ?? link.note;
  return h(
    ".derivation",
    {},
    pairs([
      [t("rule"), link.rule === "seed" ? t("why.seed") : h("a", { href: place("rules", { rule: link.rule }) }, link.rule)],
      [t("why.note"), brief(asText(note))],
      [t("why.request"), link.url && shown(link.url)],
      [t("why.first"), time(link.first_seen)],
      link.last_seen !== link.first_seen && [t("why.last"), time(link.last_seen)],
      link.retired && [t("retired"), time(link.retired)],
      link.installed_by && [t("why.installed"), link.installed_by.rule],
    ]),
    link.response && h("button", { onclick: () => showStored(link.response) }, t("why.showStored")),
  );
}

const factDetails = (fact) => [
  h("h2", {}, chip(fact.type, "accent"), h("a.muted", { href: place("why", { id: fact.id }) }, `#${fact.id}`), h("span.grow"), rowLink(fact.id, fact.type)),
  whole(fact.data, fact.id),
  pairs([[t("interest"), number(fact.interest, 2)], [t("depth"), fact.depth], fact.retired && [t("retired"), time(fact.retired)]]),
  isSeed(fact) && !fact.retired && h("p", {}, h("button.small", {
    onclick: async () => (await removeSeed({ type: fact.type, value: fact.data }, headline(fact.data))) && (location.hash = place("findings", { type: fact.type })),
  }, t("seed.remove"))),
  h("h3", {}, t("why.sources", { count: fact.total })),
  fact.links.slice(0, Math.max(fact.open, 1)).map(linkDetails),
];

function explore(body, derivation) {
  const frame = h(".graph.card"), panel = h("aside.card", { "aria-live": "polite", "aria-label": t("why.details"), tabindex: 0 });
  const rest = h("p.note.tools");
  let chosen = derivation.subjects[0];
  const choose = (item) => () => {
    chosen = item;
    draw();
    panel.scrollIntoView({ block: "nearest" });
  };
  const factNode = (fact) => h(
    `.node.fact${derivation.subjects.includes(fact) ? ".subject" : ""}${isSeed(fact) ? ".seed" : ""}${fact.retired ? ".retired" : ""}`,
    {},
    h(
      "button.choose",
      { onclick: choose(fact), "aria-pressed": chosen === fact, "data-key": `fact ${fact.fact}`, title: headline(fact.data) },
      h("small", {}, fact.type, isSeed(fact) && ` · ${t("why.seed")}`, fact.retired && ` · ${t("retired")}`),
      h("span", {}, headline(fact.data).replace(/^https?:\/\/(?:\S{14,}(\/[^/\s]+\/?)$)?/, (_, end) => (end ? `…${end}` : ""))),
    ),
    fact.total > fact.open && h("button.more", {
      "aria-label": t("why.more", { count: fact.total - fact.open }), title: t("why.more", { count: fact.total - fact.open }), "data-key": `more ${fact.fact}`,
      onclick: () => derivation.expand(fact).then(draw),
    }, `+${number(fact.total - fact.open)}`),
  );
  function draw() {
    const items = [], links = [];
    for (const fact of derivation.visible()) {
      items.push({ key: fact.fact, element: factNode(fact) });
      for (const link of fact.links.slice(0, fact.open).filter((link) => link.rule !== "seed")) {
        const key = `${link.source} ${link.rule} ${link.target}`;
        const element = h("button.node.step", { onclick: choose(link), "aria-pressed": chosen === link, "data-key": key, title: time(link.last_seen) }, link.rule);
        items.push({ key, element });
        links.push({ upper: fact.fact, lower: key, upward: true, arrow: true });
        for (const source of [link.source, link.installed_by?.fact]) if (derivation.facts.has(source)) links.push({ upper: key, lower: source });
      }
    }
    drawGraph(frame, items, links);
    const count = derivation.waiting.length, onclick = () => (derivation.showMoreSubjects(), draw());
    fill(rest, count > 0 && [t("why.shown", { shown: derivation.subjects.length, total: derivation.subjects.length + count }), h("button.small", { onclick, "data-key": "records" }, t("why.moreRecords"))]);
    fill(panel, chosen.links ? factDetails(chosen) : [h("h2", {}, chosen.rule), linkDetails(chosen)]);
  }
  fill(body, rest, frame, panel);
  draw();
}

/** Draws the graph of a value or an id, and returns the types that it has. */
export async function drawDerivation(body, subject) {
  const derivation = new Derivation(await get("why", { ...subject, limit: FIRST_SOURCES }));
  explore(body, derivation);
  return derivation.subjects.map((fact) => fact.type);
}

export default function why(root, { id, value }) {
  const body = h(".evidence"), note = h(".notes");
  let type;
  const drawNote = live(() => get("completeness", { type }), (state) => fill(note, incompleteNote(state)));
  const box = h("input.search", { type: "search", value, required: true, placeholder: t("why.value"), "aria-label": t("why.value") });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = place("why", /^#\d+$/.test(box.value.trim()) ? { id: box.value.trim().slice(1) } : { value: box.value.trim() });
  };
  fill(root, heading("why", h("form.tools", { onsubmit }, box, h("button", {}, t("why.ask")))), note, body);
  return {
    async refresh() {  // once: the graph must not move while it is explored
      if (type) return drawNote();
      if (!(id || value)) return fill(body, empty("why.nothing", {}, h("a.button.primary", { href: place("findings") }, t("findings"))));
      try {
        [type] = await drawDerivation(body, { id, value });
        await drawNote();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        fill(body, empty("why.unknown", {}, h("p", {}, error.message)));
      }
    },
  };
}
