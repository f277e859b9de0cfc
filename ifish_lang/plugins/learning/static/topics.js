import { get, place, remember } from "/static/api.js";
import { incompleteNote } from "/static/completeness.js";
import { fill, h, live } from "/static/dom.js";
import { Pager } from "/static/pager.js";
import { act, card, chip, empty, field, heading, toast, whyLink } from "/static/parts.js";
import { asText, titled } from "/static/values.js";
import { number, percent, t } from "/static/words.js";
import { opinionButtons } from "/static/views/findings.js";
import { failuresTable } from "/static/views/rules.js";

const JUNK = "/junk";  // no topic's path starts with a slash
const STATUSES = { "approve-feature": "approved", "ban-feature": "banned", "reset-feature": null };

function lighthouse(house, fingerprints, filter) {
  const features = (list, kind) => list.map((each) => chip(asText(each.feature).replace(/^the word /, ""), kind));
  return h(
    "li.card",
    {},
    h("h3", {}, titled(house)),
    h("p.muted", {}, t("topics.lighthouse", { count: house.pages ?? 0, hittage: number(house.hittage ?? 0, 1) })),
    h("h4", {}, t("topics.ferrets")),
    h("p", {}, fingerprints.length ? features(fingerprints, "accent") : h("span.muted", {}, t("topics.noFerrets"))),
    filter && [
      h("h4", {}, t("topics.filter")),
      h("p", {}, features(filter.features ?? [])),
      h("p.muted", {}, t("topics.reliability", { ...filter, reliability: percent(filter.reliability ?? 0) })),
    ],
  );
}

export default function topics(root, { topic: chosen }) {
  const body = h(".stack"), words = h("input", { required: true, "aria-label": t("topics.word"), placeholder: t("topics.word"), "data-key": "word" });
  let isResting = false, feedback = [];

  // The fish has the feedback at once, but the tree follows only in a run. Until then it is laid over the tree.
  const latest = (types, test) => feedback.findLast(([type, value]) => types.includes(type) && test(value));
  const isAboutChosen = ({ topic }) => !topic || `/${chosen}`.toLowerCase().endsWith(`/${topic}`.toLowerCase());
  const junkVerdict = (url) => latest(["junk", "not-junk"], (value) => value === url)?.[0];

  /** Returns the stored junk, after the pages that have been marked since. */
  function withNewJunk(rows) {
    const urls = new Set(feedback.filter(([, url]) => junkVerdict(url) === "junk").map(([, url]) => url));
    for (const row of rows) urls.delete(row.data.url);
    return [...[...urls].map((url) => ({ data: { url } })), ...rows];
  }

  /** Returns the stored features, after the words that have been typed since. */
  function withNewFeatures(rows) {
    const words = new Set(feedback.filter(([type, value]) => STATUSES[type] && isAboutChosen(value)).flatMap(([, value]) => value.feature.split(" ")));
    for (const row of rows) words.delete(row.data.feature);
    return [...[...words].map((feature) => ({ data: { feature } })), ...rows];
  }

  async function say(type, value) {
    if ((await act("seed", { type, value })) && isResting) toast(t("done.resting"));
  }

  const review = (feature, status) => say(Object.keys(STATUSES).find((type) => STATUSES[type] === status), { topic: chosen, feature });

  function featureLine({ data: { feature, status: stored } }) {
    const said = latest(Object.keys(STATUSES), (value) => isAboutChosen(value) && value.feature.split(" ").includes(feature));
    const status = said ? STATUSES[said[0]] : stored;
    const button = (wanted) => h(
      `button.small.${wanted}`,
      { "aria-pressed": status === wanted, "data-key": `${wanted} ${feature}`, onclick: () => review(feature, status === wanted ? null : wanted) },
      t(`topics.${wanted}`),
    );
    return h("li", {}, h(status === "banned" ? "del.grow" : "span.grow", {}, asText(feature)), button("approved"), button("banned"));
  }

  function pageLine(row) {
    const url = row.data.url, isJunk = junkVerdict(url) ? junkVerdict(url) === "junk" : chosen === JUNK;
    const onclick = () => say(isJunk ? "not-junk" : "junk", url);
    return h(
      "li",
      {},
      h(isJunk !== (chosen === JUNK) ? "del.grow" : "span.grow", {}, titled(row.data, row.id)),
      chosen !== JUNK && [h("span.muted", {}, number(row.interest, 2)), opinionButtons(row)[0]],
      row.id && whyLink(row.id),
      h("button.small", { onclick, "data-key": `junk ${url}` }, t(isJunk ? "topics.notJunk" : "topics.junk")),
    );
  }

  function featureReview(node, features) {
    const onchange = ({ target }) => target.reportValidity() && say("min-approved", { topic: chosen, minimum: Number(target.value) });
    const onsubmit = (event) => {
      event.preventDefault();
      review(words.value.trim(), event.submitter.value);
      words.value = "";
    };
    return card(
      t("topics.features"),
      h("p.muted", {}, t("topics.features.about")),
      h("ol.lines", {}, withNewFeatures(features.rows).map(featureLine)),
      h("form.tools", { onsubmit }, words, ["approved", "banned"].map((value) => h("button.small", { value }, t(`topics.${value}`)))),
      field(t("topics.minimum"), h("input", { type: "number", min: 0, required: true, value: latest(["min-approved"], isAboutChosen)?.[1].minimum ?? node["min-approved"] ?? 0, onchange, "data-key": "minimum" })),
    );
  }

  function branch(topic, name, level, count) {
    const onclick = () => {
      chosen = topic;
      remember("topics", { topic });
      pager.reset();
      refresh();
    };
    return h("li", {}, h("button", { style: { "--level": level }, "aria-pressed": topic === chosen, "data-key": topic, onclick }, h("span.grow", {}, name), h("span.muted", {}, number(count))));
  }

  function draw(data) {
    const { topics: tree, lighthouses, fingerprints, filters, pages, features, junk, problems } = data;
    feedback = data.feedback;
    const rows = chosen === JUNK && !pages?.before ? withNewJunk(pages?.rows ?? []) : pages?.rows;
    const node = tree.find((each) => each.topic === chosen);
    fill(
      body,
      problems.length > 0 && [h("h2", {}, t("topics.problems")), failuresTable(problems)],
      tree.length > 0 && h(
        ".forest",
        {},
        card(t("topics.tree"), h("ol.tree", {}, tree.map(({ topic, total }) => branch(topic, topic.split("/").at(-1), topic.split("/").length - 1, total)), branch(JUNK, t("topics.junk"), 0, junk + withNewJunk([]).length))),
        card(node ? chosen.replaceAll("/", " › ") : t("topics.junk"), [
          node?.total > node?.pages && h("p.muted", {}, t("topics.below", { count: node.total - node.pages })),
          node?.unread?.length > 0 && h("p.problem", {}, t("topics.unread", { urls: node.unread.join(", ") })),
          rows.length ? h("ol.lines", {}, rows.map(pageLine)) : !node?.total && empty(node ? "topics.noPages" : "topics.noJunk"),
          pager.draw(pages, node?.pages),
        ]),
        node && featureReview(node, features),
      ),
      lighthouses.length > 0 && [
        h("h2", {}, t("topics.lighthouses"), h("a.muted", { href: place("findings", { type: "collected" }) }, t("topics.collection"))),
        h("ul.lighthouses", {}, lighthouses.map((house) => lighthouse(house, fingerprints.filter((each) => each.lighthouse === house.url), filters.find((each) => each.lighthouse === house.url)))),
      ],
      !tree.length && !lighthouses.length && [empty("topics.none"), empty("topics.noLighthouses")],
    );
  }

  async function load() {
    const [all, counts] = await Promise.all([get("topics"), get("counts")]);
    if (!all.topics.length) return all;
    if (chosen !== JUNK && !all.topics.some((node) => node.topic === chosen)) chosen = all.topics.toSorted((a, b) => b.pages - a.pages)[0].topic;
    const within = { field: "topic", is: chosen };
    const [pages, features] = await Promise.all([
      pager.load((span) => get("findings", { ...(chosen === JUNK ? { type: "junk-page" } : { type: "topic-page", ...within }), ...span })),
      get("findings", { type: "topic-feature", ...within, limit: 200 }),
    ]);
    return { ...all, pages, features, chosen, junk: counts["junk-page"] ?? 0 };
  }

  const note = h(".notes");
  const refresh = live(load, (data) => {
    fill(note, incompleteNote(data.completeness));
    draw(data);
  });
  const pager = new Pager(refresh, 25);
  fill(root, heading("topics"), note, body);
  return { refresh, onstatus: ({ state }) => (isResting = state === "resting") };
}
