// Each service: when it was last read, whether it is complete, and the one thing to do if it is not.

import { get, place } from "../api.js";
import { reasonText } from "../completeness.js";
import { noRules, refreshAll } from "../controls.js";
import { fill, h, live } from "../dom.js";
import { act, busyButton, chip, dialog, empty, heading, withCode } from "../parts.js";
import { repair, retry, troubleText, withoutAdvice } from "../troubles.js";
import { t, time } from "../words.js";

const RUN_GOES_ON = ["waiting", "doubted", "untried"];
const FAILURES = ["failed", "suspect"];  // These are both reasons and troubles, and are told once.

const explainSecret = (variable) => dialog(
  t("sources.secret"),
  h("p", {}, withCode(t("sources.secret.text", { variable }))),
  h("pre", { tabindex: 0 }, `export ${variable}=…\nifish serve`),
);

/** Returns the button for the gravest thing that a source lacks. */
function remedy({ rule, spec, where, reasons, troubles }, state) {
  const button = (label, action) => busyButton("button.primary", { "data-key": `remedy ${rule}` }, async () => action(), t(label));
  const link = (label, href) => h("a.button.primary", { href, "data-key": `remedy ${rule}` }, t(label));
  const secret = troubles.find(({ kind }) => kind === "secret"), kind = reasons[0]?.kind;
  if (secret) return button("sources.secret", () => explainSecret(secret.example));
  if (["suspect", "lost"].includes(kind)) return button("troubles.repair", () => repair(rule));
  const goesOn = reasons.some((each) => RUN_GOES_ON.includes(each.kind));
  if (goesOn && ["paused", "spent"].includes(state)) return button("sources.goOn", () => act("resume"));
  if (kind === "failed" || troubles.some((each) => each.kind === "resting")) return button("troubles.retry", () => retry(rule));
  if (kind === "stopped") return button("run.refresh", refreshAll);
  if (kind === "questions") return link("questions.answer", place("questions"));
  if (!RUN_GOES_ON.includes(kind)) return kind && link("sources.edit", place("workbench", { spec, line: where?.split(":").at(-1) }));
  return state === "resting" && button("sources.goOn", () => act("start"));
}

function stateChip({ complete, reasons, last_read: lastRead }) {
  if (complete) return lastRead ? chip(t("sources.complete"), "good") : chip(t("sources.unused"));
  return chip(t("sources.incomplete"), FAILURES.includes(reasons[0].kind) ? "bad" : "warning");
}

const sourceCard = (source, state) => h(
  "li.card",
  {},
  h(
    ".grow",
    {},
    h("h2", {}, h("a", { href: place("rules", { rule: source.rule }), "data-key": source.rule }, source.rule), stateChip(source)),
    h(
      "p.muted",
      {},
      source.service && (source.last_read ? t("sources.read", { time: time(source.last_read), count: source.inputs_read }) : t("sources.never")),
      source.outputs.length > 0 && ` ${t("sources.gives", { types: source.outputs.join(", ") })}`,
    ),
    source.troubles.map((trouble) => [h("p", {}, `${source.rule} `, troubleText(trouble)), FAILURES.includes(trouble.kind) && h("p.muted", {}, withoutAdvice(trouble.example))]),
    source.reasons.filter(({ kind }) => !FAILURES.includes(kind)).map((reason) => h("p", {}, `${source.rule} `, reasonText(reason))),
  ),
  remedy(source, state),
);

export default function sources(root) {
  const body = h("div");
  let state;
  const refresh = live(() => Promise.all([get("sources"), get("specs"), state]), ([all, specs]) => {
    if (all.length) fill(body, h("ul.source-list", {}, all.map((source) => sourceCard(source, state))));
    else fill(body, specs.length ? empty("sources.none") : noRules());
  });
  fill(root, heading("sources"), body);
  return {
    refresh,
    onstatus(status) {
      const before = state;
      state = status.state;
      if (before && before !== state) refresh();
    },
  };
}
