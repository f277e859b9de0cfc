import { get, remember } from "../api.js";
import { incompleteNote } from "../completeness.js";
import { runButton } from "../controls.js";
import { fill, h, leisurely, live } from "../dom.js";
import { Pager } from "../pager.js";
import { card, chip, empty, field, heading, rowLink, select, table, whyLink } from "../parts.js";
import { actionsHead } from "../table.js";
import { differingLines, titled } from "../values.js";
import { t, time } from "../words.js";
import { historyButton } from "./history.js";

const KINDS = { new: "good", changed: "warning", gone: "bad" };
const SPANS = ["work", "1h", "1d", "7d", "30d"];
const HALTS = ["resting", "paused", "spent"];
const MOST_LINES = 40;
const pastTotals = new Map();  // A refresh that has ended keeps its totals.

function wordDifferences([name, runs]) {
  const isWhole = runs.length === 2 && runs[0][0] === "old" && runs[1][0] === "new";
  const words = runs.map(([kind, text]) => (kind === "same" ? text : h(kind === "old" ? "del" : "ins", {}, text || "–")));
  return h("p.excerpt", {}, `${name}: `, isWhole ? [words[0], " → ", words[1]] : words);
}

function lineDifferences({ id, lines }) {
  const [first, rest] = [lines.slice(0, MOST_LINES), lines.slice(MOST_LINES)];
  return [differingLines(first), rest.length > 0 && h("details", { "data-key": `lines ${id}` }, h("summary", {}, t("changes.moreLines", { count: rest.length })), differingLines(rest))];
}

function changesTable(rows) {
  const names = [t("changes.change"), t("type"), t("value"), t("time")];
  return table(names, [...names.map((name) => h("th", {}, name)), actionsHead()], rows.map((row) => [
    h("td", {}, chip(t(`changes.${row.change}`), KINDS[row.change])),
    h("td.whole", {}, row.type),
    h("td.long", {}, titled(row.data, row.change === "gone" ? null : row.id), Object.entries(row.differences ?? {}).map(wordDifferences), row.lines && lineDifferences(row)),
    h("td.muted", {}, time(row.time)),
    h("td.actions", {}, row.differences && historyButton(row), whyLink(row.id), rowLink(row.id, row.type)),
  ]));
}

const totalChips = (totals) =>
  Object.keys(KINDS).filter((kind) => totals[kind]).map((kind) => chip(t(`changes.total.${kind}`, { count: totals[kind] }), KINDS[kind]));

function outcomeOf({ totals, has_failures: hasFailures }) {
  const chips = [...totalChips(totals), ...(hasFailures ? [chip(t("changes.total.failed"), "bad")] : [])];
  return chips.length ? chips : h("span.muted", {}, t("changes.total.none"));
}

/** Says that there are no changes. Unless all has been read, that does not mean that nothing has changed. */
function noChanges({ reasons }) {
  if (reasons.some(({ kind }) => ["failed", "suspect"].includes(kind))) return empty("changes.failed");
  return empty(reasons.some(({ kind }) => kind !== "questions") ? "changes.unknown" : "changes.none");
}

async function totalsOf(asked) {
  const key = JSON.stringify([asked.type, asked.since, asked.until]), totals = pastTotals.get(key) ?? (await get("change-totals", asked));
  if (asked.until) pastTotals.set(key, totals);
  return totals;
}

export default function changes(root, { type = "", since = SPANS[0], until }) {
  const asked = { type, since, until }, tools = h(".tools"), totals = h("p.totals"), body = h("div"), past = h("div"), earlier = h(".notes.earlier");
  let types = [], rounds = [];
  const ask = (changes) => {
    remember("changes", Object.assign(asked, changes));
    fill(totals);
    pager.reset();
    drawTools();
    drawPast();
    drawRows().then(count);
  };

  function drawTools() {
    const spans = SPANS.map((span) => [span, t(`changes.since.${span}`)]);
    if (!SPANS.includes(asked.since)) spans.push([asked.since, Number(asked.since) ? time(Number(asked.since)) : asked.since]);
    fill(
      tools,
      field(t("type"), select({ "data-key": "type", onchange: ({ target }) => ask({ type: target.value }) }, [["", t("changes.allTypes")], ...types.map((name) => [name, name])], asked.type)),
      field(t("changes.since"), select({ "data-key": "since", onchange: ({ target }) => ask({ since: target.value, until: null }) }, spans, asked.since)),
    );
  }

  const showRound = (round) => ask({ since: String(round.since), until: round.until });
  const roundLine = (round) => h("li", {}, h(
    "button",
    { "aria-pressed": String(round.since) === asked.since, "data-key": round.since, onclick: () => showRound(round) },
    h("span", {}, time(round.since), " ", h("span.muted", {}, t(round.is_refresh ? "changes.refresh" : "changes.run"))),
    round.totals && h("span", {}, outcomeOf(round)),
  ));

  function drawPast() {
    fill(past, rounds.length > 0 && card(t("changes.past"), h("ol.rounds", {}, rounds.map(roundLine))));
    // A refresh that finds nothing must not hide what the one before has found.
    const found = asked.since === SPANS[0] && rounds.find((round) => round.totals && totalChips(round.totals).length);
    fill(earlier, found && found !== rounds[0] && found.is_refresh && h(
      "p.note.tools",
      {},
      h("span.grow", {}, t("changes.earlier", { time: time(found.since) }), " ", totalChips(found.totals)),
      h("button", { "data-key": "earlier", onclick: () => showRound(found) }, t("changes.showEarlier")),
    ));
  }

  // The rows do not wait for the totals, since counting may mean comparing every row.
  const count = leisurely(async () => {
    if (!root.isConnected) return;
    const wanted = JSON.stringify(asked), own = await totalsOf({ ...asked });
    if (wanted === JSON.stringify(asked)) fill(totals, totalChips(own));
    const listed = await get("refreshes");
    for (const round of listed) if (root.isConnected) round.totals = await totalsOf({ type: asked.type, since: round.since, until: round.until });
    return listed;
  }, (listed) => {
    if (!listed || JSON.stringify(listed) === JSON.stringify(rounds)) return;
    rounds = listed;
    drawPast();
  });
  const drawTypes = live(async () => Object.keys(await get("types")), (names) => {
    types = names;
    drawTools();
  });
  const drawRows = live(() => pager.load((span) => get("changes", { ...asked, ...span })), (page) =>
    fill(body, incompleteNote(page.completeness), page.rows.length ? changesTable(page.rows) : noChanges(page.completeness), pager.draw(page)));
  const pager = new Pager(drawRows);
  const stoppedText = h("span.grow"), stopped = h("p.note.tools.stopped", { hidden: true }, stoppedText, runButton());
  fill(root, heading("changes", tools), stopped, h(".timeline", {}, h(".stack", {}, totals, body, earlier), past));
  return {
    onstatus({ state, next_due: due }) {
      stopped.hidden = !(due && HALTS.includes(state));
      if (due) fill(stoppedText, t("changes.stopped", { time: time(due) }));
    },
    async refresh() {
      await Promise.all([drawTypes(), drawRows()]);
      count();
    },
  };
}
