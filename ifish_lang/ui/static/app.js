// The frame around the views: navigation, settings, and keeping the open view current.

import { get, here, place } from "./api.js";
import { controls } from "./controls.js";
import { fill, h, icon, unpressed } from "./dom.js";
import { reason, select, toast, toasts } from "./parts.js";
import { drawInside, hasSpecs, loaded, offered, readSpecs, views } from "./registry.js";
import { saveSetting, setting } from "./settings.js";
import ask from "./views/ask.js";
import bundled from "./views/bundled.js";
import changes from "./views/changes.js";
import fillIn from "./views/fill.js";
import findings from "./views/findings.js";
import list from "./views/list.js";
import overview from "./views/overview.js";
import questions from "./views/questions.js";
import rules from "./views/rules.js";
import row from "./views/row.js";
import sources from "./views/sources.js";
import start from "./views/start.js";
import teach from "./views/teach.js";
import why from "./views/why.js";
import workbench from "./views/workbench.js";
import { number, speak, t } from "./words.js";

const SHORTEST_POLL_MILLISECONDS = 100, LONGEST_POLL_MILLISECONDS = 1000, POLL_GROWTH = 1.2;
const REST_FACTOR = 30;  // a view waits so many times as long as its last refresh took, which spares a crawl

document.documentElement.dataset.theme = setting("theme") ?? "auto";
const about = await get("about");
const PART_OF = { list: "findings", row: "findings", teach: "workbench", fill: "start", bundled: "start" };
const own = (group) => Object.entries(group).map(([name, draw]) => ({ name, draw, part_of: PART_OF[name] }));
const added = await Promise.all(about.views.map(loaded));
for (const each of [...own({ overview, findings, list, row, why, questions }), ...added, ...own({ changes, sources, rules, workbench, teach, ask, start, fill: fillIn, bundled })]) views.set(each.name, each);

const nav = h("nav.views"), bar = h(".controls"), main = h("main", { tabindex: -1 }), banner = h("p.banner", { role: "alert" });
const badge = h("span.badge");
let showStatus, view, status, shownVersion, specsVersion, restUntil = 0, pollTimer;

function openName() {
  const [asked] = here();
  return views.has(asked) && !views.get(asked).inside ? asked : "overview";
}

function drawMenu() {
  const current = views.get(openName()).part_of ?? openName();
  fill(nav, offered().filter((each) => !each.part_of && !each.inside).map(({ name, icon: outline }) =>
    h("a", { href: place(name), "data-key": name, "aria-current": name === current ? "page" : null }, icon(name, outline), t(name), name === "questions" && badge)));
}

function drawFrame() {
  const chooser = (name, options, chosen) => select({
    "aria-label": t(`settings.${name}`),
    "data-key": name,
    onchange: async ({ target }) => {
      saveSetting(name, target.value);
      if (name === "theme") document.documentElement.dataset.theme = target.value;
      else await begin();
    },
  }, options, chosen);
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
      chooser("language", Object.entries(about.languages), document.documentElement.lang),
      chooser("theme", ["auto", "light", "dark"].map((name) => [name, t(`theme.${name}`)]), document.documentElement.dataset.theme),
    ),
    toasts,
  );
}

/** A run can begin, end or be killed without a write, so its state counts too. */
const versionOf = ({ version, state }) => `${version} ${state}`;

async function refresh() {
  const began = performance.now(), refreshed = view;
  shownVersion = versionOf(status);
  restUntil = Infinity;
  try {
    await view.refresh();
    if (refreshed === view && shownVersion !== null) fill(banner);
  } catch (error) {
    if (refreshed === view) fill(banner, reason(error));
    if (!error.problems) shownVersion = null;  // no refusal, so it may work the next time
  }
  restUntil = performance.now() + (status.state === "running" ? REST_FACTOR : 2) * (performance.now() - began);
}

async function open() {
  const [, parameters] = here();
  const name = openName(), root = h(`.view.${name}`, { "aria-busy": true });
  drawMenu();
  nav.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  document.title = `${t(name)} · ${about.name} · ifish`;
  fill(banner);
  fill(main, root);
  scrollTo(0, 0);
  const drawn = [views.get(name).draw(root, parameters) ?? {}, ...drawInside(name, root, parameters)];
  view = {
    refresh: () => Promise.all(drawn.map((each) => each.refresh?.())),
    onstatus: (latest) => drawn.forEach((each) => each.onstatus?.(latest)),
  };
  view.onstatus(status);
  await refresh();
  root.ariaBusy = false;
}

async function poll(atOnce) {
  const before = status;
  try {
    status = await get("status");
    const { version } = status, hasOtherSpecs = version !== specsVersion && (await readSpecs());
    specsVersion = version;
    await unpressed();
    if (hasOtherSpecs) drawMenu();
  } catch (error) {
    shownVersion = null;
    return fill(banner, reason(error));
  }
  if (shownVersion === null) fill(banner);
  showStatus(status);
  fill(badge, status.questions > 0 && number(status.questions));
  view?.onstatus(status);
  const isDue = status.state !== before?.state || performance.now() > restUntil;
  if (view && (atOnce || (versionOf(status) !== shownVersion && isDue))) refresh();
}

/** Polls again and again. The waits begin short and grow, since what the user has just asked for is often soon done. */
function pollSoon(milliseconds = SHORTEST_POLL_MILLISECONDS) {
  clearTimeout(pollTimer);
  const own = (pollTimer = setTimeout(async () => {
    try {
      if (!document.hidden) await poll();
    } finally {
      if (own === pollTimer) pollSoon(Math.min(milliseconds * POLL_GROWTH, LONGEST_POLL_MILLISECONDS));
    }
  }, milliseconds));
}

async function begin() {
  await speak(Object.keys(about.languages), added.map((each) => each.messages));
  view = null;
  showStatus = controls(bar, about.attached);
  drawFrame();
  await poll();
  if (!here()[0] && !hasSpecs()) history.replaceState(null, "", place("start"));
  await open();
}

addEventListener("hashchange", () => {
  document.querySelector("dialog")?.close();
  if (!view) return;  // `begin` has yet to read the address
  main.focus({ preventScroll: true });
  open();
});
addEventListener("fishchange", () => {
  pollSoon();
  poll(true);
});
addEventListener("focus", () => view && poll(true));  // The user may have edited a spec, which the fish does not know of.
addEventListener("unhandledrejection", ({ reason: error }) => toast(reason(error), "bad"));
await begin();
pollSoon(LONGEST_POLL_MILLISECONDS);
