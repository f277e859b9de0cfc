// A text area with line numbers, which can mark lines.

import { fill, h } from "./dom.js";

export class Editor {
  constructor(label, oninput) {
    this.area = h("textarea", {
      "aria-label": label, spellcheck: "false", wrap: "off", autocapitalize: "off", autocomplete: "off",
      oninput: () => {
        this.number();
        oninput();
      },
      onscroll: () => (this.gutter.scrollTop = this.marks.scrollTop = this.area.scrollTop),
      onkeydown: (event) => this.keepIndentation(event),
    });
    this.gutter = h("pre.gutter", { "aria-hidden": true });
    this.marks = h(".marks", { "aria-hidden": true });
    this.element = h(".editor", {}, this.marks, this.gutter, this.area);
  }

  get text() {
    return this.area.value;
  }

  get line() {
    return this.text.slice(0, this.area.selectionStart).split("\n").length;
  }

  show(text, editable) {
    Object.assign(this.area, { value: text, readOnly: !editable });
    this.number();
    this.mark([]);
  }

  number() {
    const count = this.text.split("\n").length;
    fill(this.gutter, Array.from({ length: count }, (_, index) => index + 1).join("\n"));
    this.element.style.setProperty("--lines", count);
  }

  /** `lines` are {line, kind}. */
  mark(lines) {
    fill(this.marks, h("div", {}, lines.map(({ line, kind }) => h(`.mark.${kind}`, { style: { "--line": line - 1 }, "data-line": line }))));
    this.marks.scrollTop = this.area.scrollTop;
  }

  goTo(line, column = 1) {
    const at = this.text.split("\n").slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, column - 1);
    this.area.focus();
    this.area.setSelectionRange(at, at);
    this.area.scrollTop = Math.max(0, line - 4) * parseFloat(getComputedStyle(this.area).lineHeight);
  }

  keepIndentation(event) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing || this.area.readOnly) return;
    const before = this.text.slice(0, this.area.selectionStart).split("\n").at(-1);
    event.preventDefault();
    // Unlike setting the value, this can be undone.
    document.execCommand("insertText", false, `\n${before.match(/^ */)[0]}${before.endsWith(":") ? "  " : ""}`);
  }
}
