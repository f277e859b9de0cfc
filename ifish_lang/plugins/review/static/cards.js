// Papers and answers, as they are shown.

import { h } from "/static/dom.js";
import { chip, whyLink } from "/static/parts.js";
import { asText, headline, isRecord, webLink } from "/static/values.js";
import { t } from "/static/words.js";

const TONES = { include: "good", exclude: "bad", maybe: "warning" };
const COMPARED = ["title", "authors", "year", "venue", "volume", "issue", "pages", "doi", "pmid", "arxiv", "abstract"];
const WORD = /([\p{L}\p{M}\p{N}]+)/u;

export const isPair = ({ about }) => Array.isArray(about?.records);
export const titleOf = (row) => (isPair(row) ? asText(row.about.records[0].title) : asText(row.about?.title)) || headline(row.about);
export const answerChip = (value) => chip(t(`screening.${value}`), TONES[value]);

const marked = (text, isMarked) => text.split(WORD).map((part, index) => (index % 2 && isMarked(part.toLowerCase()) ? h("mark", {}, part) : part));
const namesIn = (authors) => [authors ?? []].flat().map((author) => (isRecord(author) ? author.family ?? author.name : author));
const doiAddress = (doi) => `https://doi.org/${asText(doi).split("/").map(encodeURIComponent).join("/")}`;

function fullTextLinks({ open_access: free, doi, arxiv, pmid }) {
  const links = [
    [free, t("screening.openAccess")],
    [arxiv && `https://arxiv.org/abs/${encodeURI(arxiv)}`, "arXiv"],
    [doi && doiAddress(doi), t("screening.publisher")],
    [pmid && `https://pubmed.ncbi.nlm.nih.gov/${encodeURIComponent(pmid)}/`, "PubMed"],
  ].map(([address, label]) => webLink(address, label)).filter((link) => link instanceof Element);
  for (const link of links) link.classList.add("button");
  links[0]?.prepend(h("kbd.wide", { "aria-hidden": true }, "o"));
  links[0]?.setAttribute("aria-keyshortcuts", "o");
  return h("p.tools.full-text", {}, links.length ? links : h("span.muted", {}, t("screening.noLink")));
}

/** The row has no answers until every reviewer has given one. */
export const answersOf = ({ answers }) => answers.length > 0 && h("ul.answers", {}, answers.map(({ by, value, reason, note, final }) => h(
  "li",
  {},
  h("strong", {}, final ? t("screening.final") : by ?? t("screening.you")),
  h("div", {}, answerChip(value)),
  reason && h("p", {}, reason),
  note && h("p.muted", {}, note),
)));

function paperCard(row) {
  const paper = isRecord(row.about) ? row.about : { title: row.about };
  const telling = new Set(Array.isArray(row.note) ? row.note : []), isTelling = (word) => telling.has(word);
  const authors = namesIn(paper.authors);
  const source = [authors.slice(0, 6).join("; ") + (authors.length > 6 ? " …" : ""), paper.venue, paper.year].filter(Boolean).join(" · ");
  return [
    h("h2", {}, h("span", {}, marked(asText(paper.title) || headline(row.about), isTelling))),
    h(
      "p.muted",
      {},
      row.stage && chip(t("screening.fullText"), "accent"),
      paper.retracted && chip(t("screening.retracted"), "bad"),
      source,
      " ",
      paper.doi && webLink(doiAddress(paper.doi), asText(paper.doi)),
      whyLink(row.id),
    ),
    row.stage && fullTextLinks(paper),
    row.status === "conflict" && answersOf(row),
    paper.abstract ? h("p.abstract", {}, marked(asText(paper.abstract), isTelling)) : h("p.muted", {}, t("screening.noAbstract")),
    paper.keywords && h("p.muted", {}, [paper.keywords].flat().map(asText).join(" · ")),
  ];
}

/** Shows a field of both records, with the words marked that the other lacks. */
function compared(name, records) {
  const texts = records.map((record) => (name === "authors" ? namesIn(record.authors).join("; ") : asText(record[name] ?? "")));
  const words = texts.map((text) => new Set(text.toLowerCase().split(WORD)));
  const cell = (text, side) => h("dd", {}, text ? marked(text, (word) => texts[1 - side] && !words[1 - side].has(word)) : "–");
  return texts.some(Boolean) && [h("dt", {}, t(`screening.field.${name}`)), texts.map(cell)];
}

const pairCard = ({ about: { records } }) => [
  h("h2", {}, t("screening.pair")),
  h("p.muted", {}, t("screening.pair.hint")),
  h("dl.pair", {}, COMPARED.map((name) => compared(name, records))),
];

export const cardOf = (row) => (isPair(row) ? pairCard(row) : paperCard(row));
