// Messages, numbers and times in the chosen language. A catalogue may leave messages out; those come in English.

import { setting } from "./settings.js";

export let language = "en";
let messages = {};

const catalogue = async (address) => (await fetch(address)).json();

/** Chooses the language. Each of `added` gives the addresses of a plug-in's catalogues by language. */
export async function speak(available, added) {
  const wishes = [setting("language"), ...navigator.languages.flatMap((tag) => [tag, tag.split("-")[0]])];
  language = document.documentElement.lang = wishes.find((code) => available.includes(code)) ?? "en";
  const addresses = [...new Set(["en", language])].flatMap((code) => [...added.map((each) => each[code]), `/static/messages/${code}.json`]);
  messages = Object.assign({}, ...(await Promise.all(addresses.filter(Boolean).map(catalogue))));
}

const formatters = new Map();

/** Makes each of Intl's objects once, since that takes far longer than to use it. */
function formatter(Kind, options = {}) {
  const key = JSON.stringify([Kind.name, language, options]);
  if (!formatters.has(key)) formatters.set(key, new Kind(language, options));
  return formatters.get(key);
}

/** A message is text, or text for each plural category of `count`. */
export function t(key, values = {}) {
  let message = messages[key] ?? key;
  if (typeof message !== "string") message = message[formatter(Intl.PluralRules).select(values.count)] ?? message.other;
  return message.replace(/\{(\w+)\}/g, (_, name) => (typeof values[name] === "number" ? number(values[name]) : values[name]));
}

export const number = (value, digits = 0) =>
  formatter(Intl.NumberFormat, { minimumFractionDigits: digits, maximumFractionDigits: digits }).format(value);

export const percent = (share) => share.toLocaleString(language, { style: "percent" });

/** From ISO text, or seconds since 1970. */
export function time(when) {
  const date = new Date(typeof when === "number" ? when * 1000 : when);
  return Number.isNaN(date.getTime()) ? String(when) : formatter(Intl.DateTimeFormat, { dateStyle: "medium", timeStyle: "medium" }).format(date);
}

export function duration(seconds) {
  const [unit, length] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, n]) => seconds >= 2 * n) ?? ["second", 1];
  return (seconds / length).toLocaleString(language, { style: "unit", unit, maximumFractionDigits: seconds < 10 ? 1 : 0 });
}
