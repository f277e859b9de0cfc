// Found data, shown as text. `webLink` is the only way from data to a link.

import { post } from "./api.js";
import { h } from "./dom.js";

const LONGEST = 400;

export const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

const isWeb = (value) => typeof value === "string" && /^https?:\/\/\S+$/i.test(value) && URL.canParse(value);

export function asText(value) {
  if (Array.isArray(value) && !value.some((item) => typeof item === "object")) return value.join(", ");
  return value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
}

export const brief = (text, length = LONGEST) => (text.length > length ? `${text.slice(0, length)}…` : text);

export function headline(data) {
  const named = isRecord(data) && (data.title || data.name || data.text || data.summary || data.url);
  const plain = isRecord(data) ? Object.values(data).map(asText).filter(Boolean).join(" · ") : asText(data);
  return brief(named ? asText(named) : plain, 200);
}

export const urlOf = (data) => [data, data?.url].find(isWeb);

/** Opening it counts as a visit to the chunk `id`. Anything but an http(s) URL stays text. */
export function webLink(url, text, id) {
  if (!isWeb(url)) return text;
  const count = (event) => id != null && event.button < 2 && post("visit", { id }).catch(() => {});
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer", onclick: count, onauxclick: count }, text);
}

export const titled = (data, id) => webLink(urlOf(data), headline(data), id);

export const shown = (value, id, length) => webLink(value, brief(asText(value), length), id);

export const cell = (value) =>
  h(typeof value === "number" ? "td.figure" : asText(value).length > 40 ? "td.long" : "td", {}, shown(value));

export const withLinks = (text) =>
  text.split(/(https?:\/\/\S*[^\s.,;:!?"'])/).map((part, index) => (index % 2 ? webLink(part, part) : part));

/** Lines that begin with `+` or `-`, as in a diff. */
export const differingLines = (lines) =>
  h("pre.diff", { tabindex: 0 }, lines.map((line) => h({ "+": "ins", "-": "del" }[line[0]] ?? "span", {}, line, "\n")));

export const pairs = (entries) =>
  h("dl.pairs", {}, entries.filter((pair) => pair && pair[1] != null && pair[1] !== "").map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

export const whole = (data, id) =>
  isRecord(data)
    ? pairs(Object.entries(data).map(([name, value]) => [name, shown(value, name === "url" ? id : null, 20000)]))
    : h("p.value", {}, shown(data, id, 20000));
