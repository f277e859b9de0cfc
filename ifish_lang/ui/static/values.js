// Found data, shown as text. `webLink` is the only way from data to a link.

import { post } from "./api.js";
import { h } from "./dom.js";
import { t } from "./words.js";

const LONGEST = 400;
const MOST_ITEMS = 5;
export const WHOLE = 20000;  // Where a text may be so long, a list has all its items.

export const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

const isWeb = (value) => typeof value === "string" && /^https?:\/\/\S+$/i.test(value) && URL.canParse(value);

export function asText(value) {
  if (Array.isArray(value) && !value.some((item) => typeof item === "object")) return value.join(", ");
  return value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
}

export const brief = (text, length = LONGEST) => (text.length > length ? `${text.slice(0, length)}…` : text);

export function headline(data) {
  const named = isRecord(data) && (data.title || data.name || data.text || data.summary || data.url);
  if (named) return headline(named);
  if (data === null || typeof data !== "object") return brief(asText(data), 200);
  // Figures alone say nothing without their names.
  const hasOnlyFigures = isRecord(data) && !Object.values(data).some((held) => typeof held === "string");
  if (hasOnlyFigures) return brief(Object.entries(data).filter(([, held]) => !isBlank(held)).map(([name, held]) => `${name}: ${headline(held)}`).join(" · "), 200);
  return brief(Object.values(data).map(headline).filter(Boolean).join(isRecord(data) ? " · " : ", "), 200);
}

export const urlOf = (data) => [data, data?.url].find(isWeb);

/** Opening it counts as a visit to the chunk `id`. Anything but an http(s) URL stays text. */
export function webLink(url, text, id) {
  if (!isWeb(url)) return text;
  const count = (event) => id != null && event.button < 2 && post("visit", { id }).catch(() => {});
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer", onclick: count, onauxclick: count }, text);
}

export const titled = (data, id) => webLink(urlOf(data), headline(data), id);

export const isBlank = (value) => value == null || value === "" || (typeof value === "object" && Object.values(value).every(isBlank));

/** `total` counts the items of a list that has come cut short. */
export function itemList(items, length, total = items.length) {
  const first = length >= WHOLE ? items : items.slice(0, MOST_ITEMS);
  return h(
    "ul.items",
    {},
    first.map((item) => h("li", {}, isBlank(item) ? "–" : shown(item, null, length))),
    total > first.length && h("li.muted", {}, t("more", { count: total - first.length })),
  );
}

/** Shows a list as a list, a record as its named fields, and a URL as a link. */
export function shown(value, id, length) {
  if (isBlank(value)) return "";
  if (Array.isArray(value)) return value.length === 1 ? shown(value[0], id, length) : itemList(value, length);
  if (!isRecord(value)) return webLink(value, brief(asText(value), length), id);
  const filled = Object.entries(value).filter(([, held]) => !isBlank(held));
  return h(".record", {}, filled.map(([name, held]) => h("div", {}, h("span.muted", {}, `${name}: `), shown(held, null, length))));
}

export const cell = (value, content = shown(value)) =>
  h(typeof value === "number" ? "td.figure" : asText(value).length > 40 ? "td.long" : "td", {}, content);

export const withLinks = (text) =>
  text.split(/(https?:\/\/\S*[^\s.,;:!?"'])/).map((part, index) => (index % 2 ? webLink(part, part) : part));

/** Lines that begin with `+` or `-`, as in a diff. */
export const differingLines = (lines) =>
  h("pre.diff", { tabindex: 0 }, lines.map((line) => h({ "+": "ins", "-": "del" }[line[0]] ?? "span", {}, line, "\n")));

export const pairs = (entries) =>
  h("dl.pairs", {}, entries.filter((pair) => pair && pair[1] != null && pair[1] !== "").map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

export const whole = (data, id) =>
  isRecord(data)
    ? pairs(Object.entries(data).map(([name, value]) => [name, shown(value, name === "url" ? id : null, WHOLE)]))
    : h(".value", {}, shown(data, id, WHOLE));
