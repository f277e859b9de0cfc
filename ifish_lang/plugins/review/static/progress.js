// How far the review has come, and its exports.

import { address, get } from "/static/api.js";
import { h, icon } from "/static/dom.js";
import { exportLinks, TABLES } from "/static/exports.js";
import { busyButton, card, dialog } from "/static/parts.js";
import { plot } from "/static/plot.js";
import { number, t } from "/static/words.js";
import { CITATIONS } from "./citations.js";
import { allSent } from "./outbox.js";

const LEVEL = 0.05;

async function showPrisma() {
  await allSent();
  const { tally, unsure } = await get("screening", { limit: 1 });
  // A browser would show its old copy of a picture with the same address.
  const file = `${address("export", { format: "prisma" })}#${Date.now()}`;
  const box = dialog(
    t("prisma"),
    tally.unread + tally.conflicts + tally.unassessed + unsure > 0 && h("p.note", {}, t("prisma.open")),
    tally.included > 0 && !tally.full_text && h("p.note", {}, t("prisma.noFullText")),
    h(".scroller", { tabindex: 0 }, h("img.prisma", { src: file, alt: t("prisma.summary", tally) })),
    h("p.tools", {}, h("a.button.primary", { href: file, download: true }, icon("download"), t("prisma.download"))),
  );
  box.classList.add("diagram");
}

function stopping(read, isDone, tally) {
  const p = tally?.read === read ? tally.p : null;  // an older figure would mislead
  const isAhead = tally?.reviewers?.length > 1 && tally.read < read;
  const verdict = isDone ? "done" : isAhead ? "ahead" : p == null ? "pending" : p < LEVEL ? "stop" : "goOn";
  return h(`p.stopping.${verdict}`, { role: "status" }, t(`screening.${verdict}`, { p: p != null && (p < 0.001 ? `< ${number(0.001, 3)}` : `= ${number(p, 3)}`) }));
}

function ownProgress({ read, includes, tally, queue }, stage) {
  const total = Math.max(read, (stage ? tally?.sought : tally?.read + tally?.unread) || 0), figures = { read, total, included: includes.length };
  // The tally comes after the questions, and until then the total is too small.
  if (!stage && (!total || total < read + queue.length)) return h("p.muted", {}, t("screening.uncounted"));
  return [
    h("p", {}, t("screening.read", figures)),
    !stage && plot([[0, 0], ...includes.map((place, index) => [place, index + 1])], {
      name: t("screening.curve"), figure: number(includes.length), label: t("screening.read", figures), axis: ["0", t("screening.axis", { count: read })], end: read, steps: true,
    }),
    !stage && stopping(read, read === total, tally),
  ];
}

/** `isOwn` tells whether the counts are those of the person at the desk. */
export function progress(data, { stage, isOwn }) {
  const { tally } = data, kappa = stage ? tally?.full_text_kappa : tally?.kappa;
  return [
    card(
      t("overview.progress"),
      isOwn ? ownProgress(data, stage) : tally?.databases && h("p", {}, t("prisma.summary", tally)),
      kappa != null && h("p", {}, t("screening.kappa", { kappa: number(kappa, 2) })),
    ),
    card(
      t("export"),
      h("p.tools", {}, busyButton("button", { "data-key": "prisma", disabled: !tally?.databases }, showPrisma, t("prisma"))),
      tally?.included > 0 && [h("h3", {}, t("screening.included")), exportLinks([...CITATIONS.slice(0, 2), TABLES[0]], { type: "included" })],
    ),
  ];
}
