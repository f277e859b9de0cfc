// The reasons for exclusion that are offered. A new one goes last, so that the others keep their keys.

import { listIn } from "/static/api.js";
import { t } from "/static/words.js";

const STORED = `screening reasons ${location.search}`;
const used = listIn(sessionStorage[STORED]);
let listed = [];

const distinct = (texts) => texts.filter((text, place) => texts.findIndex((other) => other.toLowerCase() === text.toLowerCase()) === place);

export const reasons = () => distinct([...(listed.length ? listed : t("screening.usualReasons").split("|")), ...used]);

/** Takes the review's own list, which stands in place of the usual reasons. */
export function listReasons(own) {
  listed = own;
}

export function learnReasons(given) {
  used.push(...given.filter((reason, place) => reason && !used.includes(reason) && given.indexOf(reason) === place));
  sessionStorage[STORED] = JSON.stringify(used);
}
