// The messages that were sent or still wait, under the list of changes.

import { get } from "/static/api.js";
import { fill, h, live } from "/static/dom.js";
import { Pager } from "/static/pager.js";
import { card, chip } from "/static/parts.js";
import { brief } from "/static/values.js";
import { t, time } from "/static/words.js";

const details = (row) => h(
  "details",
  { "data-key": `message ${row.id}` },
  h("summary", {}, chip(t(`notifications.${row.status}`), row.sent ? "good" : "warning"), brief(row.title, 200), " ", h("span.muted", {}, time(row.sent ?? row.time))),
  h("pre", { tabindex: 0 }, row.text),
);

const message = (row) => [details(row), row.error && !row.sent && h("p.problem", {}, row.error)];

export default function notifications(root) {
  const refresh = live(() => pager.load((span) => get("notifications", span)), (page) =>
    fill(root, page.rows.length > 0 && card(t("notifications"), page.rows.map(message), pager.draw(page))));
  const pager = new Pager(refresh, 5, "messages");
  root.classList.add("notified");
  return { refresh };
}
