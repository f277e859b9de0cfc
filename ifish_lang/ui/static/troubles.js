// What stands in a rule's way, each with the means to mend it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { act, actAndRun, busyButton, chip, confirmed, toast, withCode } from "./parts.js";
import { offerRepair } from "./repair.js";
import { t, time } from "./words.js";

const TONES = { failed: "bad", suspect: "bad" };

export async function retry(rule) {
  const result = await actAndRun("retry", { rule });
  if (result) toast(t(["paused", "spent"].includes((await get("status")).state) ? "run.whenResumed" : "troubles.retrying", result));
}

async function retract(rule) {
  if (await confirmed(t("troubles.retract"), t("troubles.retract.ask", { rule }), t("troubles.retract"))) await act("retract", { rule });
}

async function accept(rule) {
  if (await confirmed(t("troubles.accept"), t("troubles.accept.ask", { rule }), t("troubles.accept"))) await act("accept", { rule });
}

export const repair = (rule) => offerRepair(rule, { retry, accept });

const REMEDIES = {
  failed: { retry },
  resting: { retry },
  suspect: { repair, accept, retry },
  unloaded: { retract },
};

export const troubleText = (trouble) => withCode(t(`troubles.${trouble.kind}.text`, { ...trouble, until: trouble.until && time(trouble.until) }));

/** Leaves out the advice for the terminal, since the page has buttons for it. */
export const withoutAdvice = (error) => error?.replace(/ After a redesign, try .*/, "");

export const troubleList = (troubles) => troubles.length > 0 && h("ul.troubles.card", {}, troubles.map((trouble) => h(
  "li",
  {},
  h(
    ".grow",
    {},
    h("p", {}, chip(t(`troubles.${trouble.kind}`), TONES[trouble.kind] ?? "warning"), h("strong", {}, trouble.rule), " ",
      troubleText(trouble)),
    trouble.kind !== "secret" && trouble.example && h("p.muted", {}, withoutAdvice(trouble.example)),
  ),
  h(".tools", {}, Object.entries(REMEDIES[trouble.kind] ?? {}).map(([name, action]) =>
    busyButton("button", { "data-key": `${name} ${trouble.kind} ${trouble.rule}` }, () => action(trouble.rule), t(`troubles.${name}`)))),
)));
