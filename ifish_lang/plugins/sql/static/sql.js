import { get, remember } from "/static/api.js";
import { incompleteNote } from "/static/completeness.js";
import { fill, h } from "/static/dom.js";
import { exportLinks, TABLES } from "/static/exports.js";
import { Pager } from "/static/pager.js";
import { chip, heading, partLinks, reason, table } from "/static/parts.js";
import { cell } from "/static/values.js";
import { t } from "/static/words.js";

const quoted = (name) => (/^[a-z_][a-z\d_]*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`);

/** Returns what the user has typed last, unless the address asks for another query than the one that was run last. */
const draftOr = (query) => (!query || query === sessionStorage.sqlRun ? sessionStorage.sqlDraft ?? query : query);

export default function sql(root, { query = "" }) {
  const tables = h("p.muted"), result = h(".stack", { "aria-live": "polite" });
  const box = h("textarea.query", {
    required: true, rows: 4, spellcheck: "false", autocapitalize: "off", "aria-label": t("sql.query"),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && box.form.requestSubmit(),
    oninput: () => (sessionStorage.sqlDraft = box.value),
  }, draftOr(query));
  const outdated = h("p.note.outdated", { hidden: true }, t("sql.outdated"));
  let calls = 0, version, answeredVersion;

  async function answer() {
    const call = ++calls;
    answeredVersion = version;
    outdated.hidden = true;
    fill(result, h("p.muted", {}, t("working")));
    const content = await pager.load((span) => get("sql", { query, ...span })).then((page) => [incompleteNote(page.completeness), page.rows.length ? [
      table(page.columns, page.columns.map((name) => h(typeof page.rows[0][name] === "number" ? "th.figure" : "th", {}, name)), page.rows.map((row) => page.columns.map((name) => cell(row[name])))),
      pager.draw(page),
      exportLinks(TABLES, { query }),
    ] : h("p.note", {}, t("sql.none"))], (error) => h("pre.problem", { role: "alert", tabindex: 0 }, reason(error)));
    if (call === calls) fill(result, content);
  }

  function onsubmit(event) {
    event.preventDefault();
    query = sessionStorage.sqlRun = sessionStorage.sqlDraft = box.value;
    remember("sql", { query });
    pager.reset();
    answer();
  }

  const pager = new Pager(answer);
  fill(root, heading("sql"), partLinks("sql"), h("form.stack", { onsubmit }, box, h(".tools", {}, h("button.primary", {}, t("sql.run")), tables)), outdated, result);
  return {
    onstatus(status) {
      version = status.version;
      outdated.hidden = !calls || version === answeredVersion;
    },
    async refresh() {  // a query may be costly, so it runs only when it is asked for
      const names = await get("sql-tables");
      fill(tables, `${t("sql.tables")} `, names.map((name) => chip(quoted(name))));
      if (names.length) box.placeholder = `SELECT * FROM ${quoted(names[0])} LIMIT 10`;
      if (query && !calls) await answer();
    },
  };
}
