// The flow diagram of a review, laid out as in PRISMA 2020, as an SVG file that needs no style sheet.

import { get } from "/static/api.js";
import { h, icon, svg } from "/static/dom.js";
import { dialog } from "/static/parts.js";
import { brief } from "/static/values.js";
import { t } from "/static/words.js";

const LEFT = 50, RIGHT = 440, WIDTH = 340, LINE = 19, PADDING = 14, GAP = 38, INK = "#17252c";

const counted = (name, count) => `${name} (n = ${count.toLocaleString(document.documentElement.lang)})`;

/** Each stage has its name, the lines of its box, and those of a box beside it for the records that leave. */
function stages(sources, read, included) {
  const total = sources.at(-1), found = sources.at(-2), files = sources.slice(0, -2), unread = total.kept - read;
  const words = (key, count) => counted(t(`prisma.${key}`), count);
  return [
    ["identification", [words("identified", total.read), ...files.map((file) => counted(brief(file.source, 32), file.read)), found.read > 0 && words("found", found.read)],
      [t("prisma.removed"), words("duplicates", total.duplicates), total.refused > 0 && words("refused", total.refused)]],
    unread > 0 && ["screening", [words("unique", total.kept)], [words("unread", unread)]],
    ["screening", [words("screened", read)], [words("excluded", read - included)]],
    ["included", [words("kept", included)], []],
  ].filter(Boolean).map(([name, ...boxes]) => [name, ...boxes.map((lines) => lines.filter(Boolean))]);
}

const box = (x, y, height, lines) => lines.length > 0 && [
  svg("rect", { x, y, width: WIDTH, height, fill: "white", stroke: INK }),
  lines.map((line, index) => svg("text", { x: x + (index ? 2 : 1) * PADDING, y: y + (height - lines.length * LINE) / 2 + index * LINE + 14 }, line)),
];

const arrow = (x, y, across, down) => svg("path", {
  d: `M${x} ${y}l${across} ${down}${across ? "l-8 -4v8l8 -4" : "l-4 -8h8l-4 8"}`, fill: INK, stroke: INK,
});

function diagram(rows) {
  let y = 10;
  const drawn = rows.map(([name, main, aside], index) => {
    const top = y, height = Math.max(96, Math.max(main.length, aside.length) * LINE + 2 * PADDING), middle = top + height / 2;
    y += height + GAP;
    return [
      svg("rect", { x: 8, y: top, width: 30, height, rx: 6, fill: "#cfe3f5" }),
      svg("text", { transform: `translate(28 ${middle}) rotate(-90)`, "text-anchor": "middle", "font-size": 12, "font-weight": "bold" }, t(`prisma.${name}`)),
      box(LEFT, top, height, main),
      box(RIGHT, top, height, aside),
      aside.length > 0 && arrow(LEFT + WIDTH, middle, RIGHT - LEFT - WIDTH, 0),
      index < rows.length - 1 && arrow(LEFT + WIDTH / 2, top + height, 0, GAP),
    ];
  });
  const [width, height] = [RIGHT + WIDTH + 10, y - GAP + 10];
  return svg(
    "svg",
    { class: "prisma", width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": t("prisma"), "font-family": "Arial, Helvetica, sans-serif", "font-size": 13, fill: INK },
    svg("rect", { width, height, fill: "white" }),
    drawn,
  );
}

export async function showPrisma() {
  const [sources, { read, includes }] = await Promise.all([get("records", { type: "paper" }), get("screening", { limit: 1 })]);
  const picture = diagram(stages(sources, read, includes.length));
  const file = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" }));
  const shown = dialog(t("prisma"), picture, h("p.tools", {}, h("a.button.primary", { href: file, download: "prisma.svg" }, icon("download"), t("prisma.download"))));
  shown.classList.add("broad");
  shown.addEventListener("close", () => URL.revokeObjectURL(file));
}
