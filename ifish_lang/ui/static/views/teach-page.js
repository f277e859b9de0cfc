// The page that is taught from, as inert text, in which the user points at values and links.

import { fill, h } from "../dom.js";
import { card, field } from "../parts.js";
import { textBox } from "../starting.js";
import { t } from "../words.js";

const AIMS = ["column", "next", "list"];

/** The server names only tags that show text and structure, and they get no attribute. Gives a node for each part. */
function build(parts, frame) {
  const nodes = [];
  for (const { parent, text, tag, url } of parts) {
    nodes.push(text == null ? h(url ? `${tag}.linked` : tag) : document.createTextNode(text));
    (nodes[parent] ?? frame).append(nodes.at(-1));
  }
  return nodes;
}

const squeezed = (text) => text.replace(/\s+/g, " ").trim();

export class SamplePage {
  /** `onpoint` gets the aim, and {text, link, place}. */
  constructor(parts, onpoint) {
    const typed = textBox({ required: true });
    this.parts = parts;
    this.frame = h(".sample", { tabindex: 0, role: "group", "aria-label": t("teach.page"), onclick: (event) => event.detail < 2 && event.target !== this.frame && point(this.at(event.target)) });
    this.nodes = build(parts, this.frame);
    this.aims = AIMS.map((value, index) => h("input", { type: "radio", name: "aim", value, checked: !index }));
    this.remark = h("p.remark", { role: "status" });
    const point = (spot) => spot.text && onpoint(this.aims.find((each) => each.checked).value, spot);
    const onsubmit = (event) => {
      event.preventDefault();
      point(this.withText(squeezed(typed.value)));
      typed.value = "";
    };
    this.element = card(
      t("teach.page"),
      h("fieldset", {}, h("legend", {}, t("teach.aim")), this.aims.map((box) => h("label.check", {}, box, t(`teach.aim.${box.value}`)))),
      h("form.opening", { onsubmit }, field(t("teach.typed"), typed), h("button", {}, t("teach.point"))),
      this.remark,
      parts.length ? this.frame : h("p.muted", {}, t("teach.tooLarge")),
    );
  }

  linkOf(element) {
    return this.parts[this.nodes.indexOf(element.closest(".linked"))]?.url;
  }

  at(element) {
    const text = squeezed(String(getSelection()) || element.innerText), link = this.linkOf(element);
    const anchor = element.parentElement.closest(".linked");
    // A picture stands for its address, unless a link is wanted and the picture is in one.
    return text.startsWith("▣") ? { text: link, link: anchor ? this.linkOf(anchor) : link, element } : { text, link, element };
  }

  withText(text) {
    const has = (element) => squeezed(element.textContent).toLowerCase() === text.toLowerCase();
    const element = [...this.frame.querySelectorAll("*")].filter(has).at(-1);
    return { text, element, link: element && this.linkOf(element) };
  }

  /** Tells whether a column has its value at this spot. */
  isIn(column, { element, text }) {
    const isAround = (node) => (node.contains(element) || element.contains(node)) && squeezed(node.textContent) === text;
    return Boolean(element) && !column.is_link && column.places.some((place) => isAround(this.nodes[place]));
  }

  mark(columns) {
    for (const node of this.frame.querySelectorAll(".found")) node.classList.remove("found");
    for (const { places } of columns) for (const place of places) this.nodes[place].classList.add("found");
  }

  aimAt(aim) {
    this.aims[AIMS.indexOf(aim)].checked = true;
  }

  say(...content) {
    fill(this.remark, content);
  }
}
