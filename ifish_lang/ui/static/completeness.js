// Says that the rows of a view are not all that there should be, and why.

import { place } from "./api.js";
import { h } from "./dom.js";
import { withCode } from "./parts.js";
import { language, t } from "./words.js";

const MOST_TYPES = 5;
const MOST_REASONS = 3;
const CUTS = ["capped", "unpaged", "stopped"];  // Only the service can say what cut these, and what helps.

function subject(types) {
  if (!types.length) return t("incomplete.fish");
  const names = types.length > MOST_TYPES ? [...types.slice(0, MOST_TYPES), t("incomplete.more", { count: types.length - MOST_TYPES })] : types;
  return t("incomplete.types", { count: types.length, types: new Intl.ListFormat(language).format(names) });
}

export const reasonText = ({ kind, count, detail, remedy }) => [
  withCode(t(`incomplete.${kind}`, { count })),
  CUTS.includes(kind) && h("span.muted", {}, " ", withCode([...detail.split(": ").slice(1), ""].join(": ").replace(/: $/, "; ") + remedy)),
];

const line = (reason) => h(
  "li",
  {},
  h("a", { href: place("rules", { rule: reason.rule }), "data-key": `incomplete ${reason.kind} ${reason.rule}` }, reason.rule), " ",
  reasonText(reason),
);

export function incompleteNote({ complete, types, reasons }, most = MOST_REASONS) {
  return !complete && h(
    ".note.incomplete",
    {},
    h("p", {}, h("strong", {}, subject(types)), " ", h("a", { href: place("sources"), "data-key": "to sources" }, t("incomplete.remedies"))),
    h("ul", {}, reasons.slice(0, most).map(line), reasons.length > most && h("li", {}, h("a", { href: place("sources") }, t("incomplete.more", { count: reasons.length - most })))),
  );
}
