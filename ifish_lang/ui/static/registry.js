// The page's views by name, with those that plug-ins add.
//
// A view's `draw` fills a root element, and may return {refresh, onstatus}.
// `refresh` is called first, and whenever the fish changes.

import { get } from "./api.js";
import { fill, h } from "./dom.js";

export const views = new Map();
let loadedSpecs = [];

const stem = (name) => name.split(/[/:]/).at(-1).replace(/\.\w+$/, "");
const isOffered = ({ specs = [] }) => !specs.length || specs.some((name) => loadedSpecs.includes(name));

/** Lists the views that this fish has a use for. */
export const offered = () => [...views.values()].filter(isOffered);

export const hasSpecs = () => loadedSpecs.length > 0;

/** Asks which specs are loaded, and tells whether that has changed. An edited copy of a spec counts as that spec. */
export async function readSpecs() {
  const before = String(loadedSpecs);
  loadedSpecs = (await get("specs")).map(({ name }) => stem(name));
  return String(loadedSpecs) !== before;
}

const addStyle = (href) => new Promise((done) => document.head.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done })));

/** Loads a plug-in's view. One whose script is broken shows the error, and leaves the other views working. */
export async function loaded(view) {
  const broken = (error) => ({ default: (root) => fill(root, h("p.problem", { role: "alert" }, `${view.script}: ${error}`)) });
  const [script] = await Promise.all([import(view.script).catch(broken), view.style && addStyle(view.style)]);
  return { ...view, draw: script.default };
}

/** Appends the views that belong inside `host` to its root, and returns what they return. */
export const drawInside = (host, root, parameters) => offered().filter((view) => view.inside === host).map((view) =>
  view.draw(root.appendChild(h(".added")), parameters) ?? {});
