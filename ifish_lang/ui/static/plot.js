import { h, svg } from "./dom.js";

/** A line through `points` of [x, y], which rise in x. `axis` has the labels below it, and `steps` holds each value until the next. */
export function plot(points, { name, figure, label, axis, low = 0, end, steps, kind = "plain" }) {
  const first = points[0][0], width = (end ?? points.at(-1)[0]) - first || 1;
  const height = points.reduce((top, [, y]) => Math.max(top, y), low) - low || 1;
  const corners = points.flatMap(([x, y], index) => (steps && index ? [[x, points[index - 1][1]], [x, y]] : [[x, y]]));
  const line = [...corners, [first + width, points.at(-1)[1]]].map(([x, y]) => `${((x - first) / width) * 100},${100 - ((y - low) / height) * 98}`).join(" ");
  return h(
    `figure.chart.${kind}`,
    {},
    h("figcaption", {}, name, h("strong", {}, figure)),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
      svg("path", { class: "grid", d: "M0 2H100M0 51H100M0 100H100" }),
      svg("polygon", { points: `0,100 ${line} 100,100` }),
      svg("polyline", { points: line }),
    ),
    h(".axis", {}, axis.map((text) => h("span", {}, text))),
  );
}
