// The jobs that a fish can be given. An empty fish opens here.

import { place } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { heading } from "../parts.js";
import { offered } from "../registry.js";
import { bundledSpecs } from "../starting.js";
import { t } from "../words.js";

const OUTLINES = {
  teach: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 10v9",
  fill: "M4 6h6M4 12h6M4 18h6M14 6l2 2 4-4M14 12l2 2 4-4M15 18h5",
  bundled: "M4 8l8-4 8 4v8l-8 4-8-4zM4 8l8 4 8-4M12 12v8",
};

const job = (name, outline) => h("li", {}, h(
  "a.card",
  { href: place(name) },
  icon(name, outline || OUTLINES[name] || OUTLINES.bundled),
  h("strong", {}, t(`${name}.job`)),
  h("span.muted", {}, t(`${name}.job.about`)),
));

export default function start(root) {
  const added = offered().filter((view) => view.job).map((view) => job(view.name, view.icon));
  bundledSpecs().catch(() => {});  // They are read while the user chooses. The view that needs them reports an error.
  fill(
    root,
    heading("start"),
    h("ul.jobs", {}, job("teach"), job("fill"), added, job("bundled")),
    h("p.muted", {}, h("a", { href: place("workbench") }, t("start.byHand"))),
  );
}
