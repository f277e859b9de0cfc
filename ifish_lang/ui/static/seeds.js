// Reads a value that the user has typed.

import { exactJson, Refusal } from "./api.js";
import { t } from "./words.js";

/** Gives a record or a list if the text is JSON for one, and else the text. A record with a mistake is refused. */
export function typedSeed(typed) {
  const text = typed.trim();
  try {
    return /^[[{]/.test(text) ? exactJson(text) : text;
  } catch (error) {
    if (/^\{.*:/s.test(text)) throw new Refusal(t("seed.badRecord", { error: error.message }));
    return text;
  }
}
