import { here, remember } from "./api.js";
import { h } from "./dom.js";
import { t } from "./words.js";

/** Where the pages before this one started: the API only tells the way forward. The address keeps them, for Back. */
export class Pager {
  constructor(onturn, size = 50, name = "pages") {
    Object.assign(this, { onturn, size, name, view: here()[0] });
    this.starts = [0, ...(here()[1][name]?.match(/\d+/g) ?? []).map(Number)];
  }

  /** The number of rows on the pages before. */
  get before() {
    return (this.starts.length - 1) * this.size;
  }

  go(starts) {
    const [view, parameters] = here();
    this.starts = starts;
    if (view === this.view) remember(view, { ...parameters, [this.name]: starts.slice(1).join(".") });
  }

  reset() {
    this.go([0]);
  }

  /** Turns back from a page that has emptied. */
  async load(fetchPage) {
    const starts = this.starts, page = await fetchPage({ start: starts.at(-1), limit: this.size });
    if (starts !== this.starts) return this.load(fetchPage);
    if (page.rows.length || page.unindexed || starts.length === 1) return { ...page, before: this.before };
    this.go(starts.slice(0, -1));
    return this.load(fetchPage);
  }

  draw({ rows, next }, total) {
    const turn = (starts) => () => {
      this.go(starts);
      this.onturn().then(() => this.name === "pages" && scrollTo(0, 0));
    };
    const range = { first: this.before + 1, last: this.before + rows.length, total };
    return (this.before > 0 || next != null) && h(
      "nav.pager",
      { "aria-label": t("pages") },
      h("span.muted", {}, t(total ? "pages.rangeOf" : "pages.range", range)),
      h("button", { disabled: !this.before, onclick: turn(this.starts.slice(0, -1)), "data-key": `previous ${this.name}` }, t("pages.previous")),
      h("button", { disabled: next == null, onclick: turn([...this.starts, next]), "data-key": `next ${this.name}` }, t("pages.next")),
    );
  }
}
