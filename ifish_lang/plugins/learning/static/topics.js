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
  const said = new Map(JSON.parse(sessionStorage.said ?? "[]"));  // shown until a run has taken it in
  let isResting = false, latestRun, shown;

  function onstatus({ state, run }) {
    [isResting, latestRun] = [state === "resting", String(run?.started)];
    if (latestRun !== sessionStorage.saidAfter && state !== "running") {
      said.clear();
      delete sessionStorage.said;
    }
  }

  async function say(type, value, key, meaning) {
    if (!(await act("seed", { type, value }))) return;
    if (isResting) toast(t("done.resting"));
    said.set(key, meaning);
    Object.assign(sessionStorage, { said: isResting ? JSON.stringify([...said]) : "[]", saidAfter: latestRun });
    draw(shown);
  }

  const review = (feature, status) => say(
    { approved: "approve-feature", banned: "ban-feature" }[status] ?? "reset-feature", { topic: chosen, feature }, `${chosen} ${feature}`, { status },
  );

  function featureLine({ data: { feature, status: stored } }) {
    const { status } = said.get(`${chosen} ${feature}`) ?? { status: stored };
    const button = (wanted) => h(
      `button.small.${wanted}`,
      { "aria-pressed": status === wanted, "data-key": `${wanted} ${feature}`, onclick: () => review(feature, status === wanted ? null : wanted) },
      t(`topics.${wanted}`),
    );
    return h("li", {}, h(status === "banned" ? "del.grow" : "span.grow", {}, asText(feature)), button("approved"), button("banned"));
  }

  function pageLine(row) {
    const url = row.data.url, isJunk = said.get(url) ?? chosen === JUNK;
    const onclick = () => say(isJunk ? "not-junk" : "junk", url, url, !isJunk);
    return h(
      "li",
      {},
      h(isJunk && chosen !== JUNK ? "del.grow" : "span.grow", {}, titled(row.data, row.id)),
      chosen !== JUNK && [h("span.muted", {}, number(row.interest, 2)), opinionButtons(row)[0]],
      whyLink(row.id),
      h("button.small", { onclick, "data-key": `junk ${row.id}` }, t(isJunk ? "topics.notJunk" : "topics.junk")),
    );
  }

  function featureReview(node, features) {
    const onchange = ({ target }) => target.reportValidity() && say("min-approved", { topic: chosen, minimum: Number(target.value) }, `${chosen}\n`, Number(target.value));
    const onsubmit = (event) => {
      event.preventDefault();
      review(words.value.trim(), event.submitter.value);
      words.value = "";
    };
    return card(
      t("topics.features"),
      h("p.muted", {}, t("topics.features.about")),
      h("ol.lines", {}, features.rows.map(featureLine)),
      h("form.tools", { onsubmit }, words, ["approved", "banned"].map((value) => h("button.small", { value }, t(`topics.${value}`)))),
      field(t("topics.minimum"), h("input", { type: "number", min: 0, required: true, value: said.get(`${chosen}\n`) ?? node["min-approved"] ?? 0, onchange, "data-key": "minimum" })),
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
    const { topics: tree, lighthouses, fingerprints, filters, pages, features, junk, problems } = (shown = data);
    const node = tree.find((each) => each.topic === chosen);
    fill(
      body,
      problems.length > 0 && [h("h2", {}, t("topics.problems")), failuresTable(problems)],
      tree.length > 0 && h(
        ".forest",
        {},
        card(t("topics.tree"), h("ol.tree", {}, tree.map(({ topic, total }) => branch(topic, topic.split("/").at(-1), topic.split("/").length - 1, total)), branch(JUNK, t("topics.junk"), 0, junk))),
        card(node ? chosen.replaceAll("/", " › ") : t("topics.junk"), [
          node?.total > node?.pages && h("p.muted", {}, t("topics.below", { count: node.total - node.pages })),
          node?.unread?.length > 0 && h("p.problem", {}, t("topics.unread", { urls: node.unread.join(", ") })),
          pages.rows.length ? h("ol.lines", {}, pages.rows.map(pageLine)) : !node?.total && empty(node ? "topics.noPages" : "topics.noJunk"),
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
  return { refresh, onstatus };
}
