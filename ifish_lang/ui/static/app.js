// The frame around the views: navigation, settings, and keeping the open view current.

import { get, here, place } from "./api.js";
import { controls } from "./controls.js";
import { fill, h, icon } from "./dom.js";
import { reason, select, toast, toasts } from "./parts.js";
import changes from "./views/changes.js";
import findings from "./views/findings.js";
import list from "./views/list.js";
import overview from "./views/overview.js";
import questions from "./views/questions.js";
import rules from "./views/rules.js";
import screening from "./views/screening.js";
import sql from "./views/sql.js";
import teach from "./views/teach.js";
import topics from "./views/topics.js";
import why from "./views/why.js";
import workbench from "./views/workbench.js";
import { number, speak, t } from "./words.js";

// A view fills its root, and gives {refresh, onstatus}. `refresh` is called first, and whenever the fish changes.
const VIEWS = { overview, findings, why, questions, screening, changes, rules, workbench, topics, list, sql, teach };
const PART_OF = { list: "findings", sql: "findings", teach: "workbench" };
const POLL_MILLISECONDS = 1000;
const REST_FACTOR = 30;  // a view waits so many times as long as its last refresh took, which spares a crawl

document.documentElement.dataset.theme = localStorage.theme ?? "auto";
const about = await get("about");
const nav = h("nav.views"), bar = h(".controls"), main = h("main", { tabindex: -1 }), banner = h("p.banner", { role: "alert" });
const badge = h("span.badge");
let view, status, shownVersion, restUntil = 0;

function drawFrame() {
  const setting = (name, options, chosen) => select({
    "aria-label": t(`settings.${name}`),
    "data-key": name,
    onchange: async ({ target }) => {
      localStorage[name] = target.value;
      if (name === "theme") document.documentElement.dataset.theme = target.value;
      else await begin();
    },
  }, options, chosen);
  fill(nav, Object.keys(VIEWS).filter((name) => !PART_OF[name]).map((name) => h("a", { href: place(name), "data-key": name }, icon(name), t(name), name === "questions" && badge)));
  fill(
    document.body,
    h("button.skip", { onclick: () => main.focus() }, t("skip")),
    h("a.brand", { href: place("overview") }, h("img", { src: "/static/icon.svg", alt: "ifish" }), h("strong", {}, about.name)),
    bar,
    nav,
    h(".page", {}, banner, main),
    h(
      "footer.settings",
      {},
      setting("language", Object.entries(about.languages), document.documentElement.lang),
      setting("theme", ["auto", "light", "dark"].map((name) => [name, t(`theme.${name}`)]), document.documentElement.dataset.theme),
    ),
    toasts,
  );
}

async function refresh() {
  const began = performance.now(), refreshed = view;
  shownVersion = status.version;
  restUntil = Infinity;
  try {
    await view.refresh?.();
  } catch (error) {
    if (refreshed === view) fill(banner, reason(error));
    if (!error.problems) shownVersion = null;  // no refusal, so it may work the next time
  }
  restUntil = performance.now() + (status.state === "running" ? REST_FACTOR : 2) * (performance.now() - began);
}

async function open() {
  const [asked, parameters] = here();
  const name = Object.hasOwn(VIEWS, asked) ? asked : "overview", root = h(`.view.${name}`, { "aria-busy": true });
  for (const link of nav.children) link.ariaCurrent = link.dataset.key === (PART_OF[name] ?? name) ? "page" : null;
  nav.querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
  document.title = `${t(name)} · ${about.name} · ifish`;
  document.querySelector("dialog")?.close();
  fill(banner);
  fill(main, root);
  scrollTo(0, 0);
  view = VIEWS[name](root, parameters);
  view.onstatus?.(status);
  await refresh();
  root.ariaBusy = false;
}

async function poll(atOnce) {
  const before = status;
  try {
    status = await get("status");
  } catch (error) {
    shownVersion = null;
    return fill(banner, reason(error));
  }
  if (shownVersion === null) fill(banner);
  if (status.state !== before?.state || !bar.firstChild) fill(bar, controls(status.state, about.attached));
  fill(badge, status.questions > 0 && number(status.questions));
  view?.onstatus?.(status);
  const isDue = atOnce || status.state !== before?.state || performance.now() > restUntil;
  if (view && status.version !== shownVersion && isDue) refresh();
}

async function begin() {
  await speak(Object.keys(about.languages));
  view = null;
  fill(bar);
  drawFrame();
  await poll();
  await open();
}

addEventListener("hashchange", () => {
  if (!view) return;  // `begin` has yet to read the address
  main.focus({ preventScroll: true });
  open();
});
addEventListener("fishchange", () => poll(true));
addEventListener("unhandledrejection", ({ reason: error }) => toast(reason(error), "bad"));
await begin();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  if (!document.hidden) await poll();
}
