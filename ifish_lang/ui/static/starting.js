// What the views that start a job share: uploads, the choice of a sheet's column, and the run at the end.

import { get, place, post, send } from "./api.js";
import { fill, h } from "./dom.js";
import { change, field, reason, select, setBusy, table, withCode } from "./parts.js";
import { cell, shown } from "./values.js";
import { t } from "./words.js";

const ENCODINGS = [["", "UTF-8"], ["cp1252", "Windows-1252"], ["cp1250", "Windows-1250"], ["cp1251", "Windows-1251"], ["utf-16", "UTF-16"], ["mac-roman", "Mac Roman"], ["shift_jis", "Shift JIS"], ["gb18030", "GB 18030"]];
const CELL_LENGTH = 60;
const NO_TITLE = /^[+(]?\d.*\d.*\d.*\d.*\d|^https?:\/\/|\S@\S+\./;  // a long number, an address or a mail address
const about = await get("about");
const MEGABYTES = about.upload_bytes / 2 ** 20;

/** A form whose action shows its refusal below it, and cannot be sent twice at once. */
export function actionForm(action, ...content) {
  const complaint = h("p.problem", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const button = event.submitter ?? form;
    if (form.querySelector("[aria-busy]")) return;
    fill(complaint);
    setBusy(button, true);
    try {
      await action(event);
    } catch (error) {
      fill(complaint, reason(error));
    }
    setBusy(button, false);
  };
  const form = h("form.stack", { onsubmit }, content, complaint);
  return form;
}

export const textBox = (attributes) => h("input", { autocapitalize: "off", spellcheck: "false", ...attributes });

let bundled;

/** Gives the bundled specs. They are asked for once, since the server takes long to read them for the first time. */
export const bundledSpecs = () => (bundled ??= post("bundled").then(({ specs }) => specs, (error) => {
  bundled = null;
  throw error;
}));

export const named = (names) => names.map((name) => [name, name]);

export const encodingBox = (chosen, onchange) => select({ onchange }, ENCODINGS, chosen ?? "");

export function rowsTable(names, rows) {
  const head = (name, index) => h(rows.some((row) => typeof row[index] === "number") ? "th.figure" : "th", {}, name);
  return table(names, names.map(head), rows.map((row) => row.map((value) => cell(value, shown(value, null, CELL_LENGTH)))));
}

/** A box for files, which it uploads. `onupload` gets the names under which they are stored. */
export function fileBox(label, onupload, multiple = false) {
  const status = h("p.muted", { role: "status" }, t("upload.limit", { megabytes: MEGABYTES })), complaint = h("p.problem", { role: "alert" });
  async function onchange({ target }) {
    const files = [...target.files], large = files.find((file) => file.size > about.upload_bytes), stored = [];
    target.value = "";  // A browser tells of no change if the same file is chosen again, as after it was mended.
    fill(complaint, large && t("upload.large", { name: large.name, megabytes: MEGABYTES }));
    if (large || !files.length) return;
    fill(status, t("working"));
    for (const file of files) {
      try {
        stored.push((await send(`upload?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file })).file);
      } catch (error) {
        complaint.append(`${reason(error)}\n`);
      }
    }
    fill(status, stored.length > 0 && t("upload.stored", { names: stored.map((name) => `uploads/${name}`).join(", ") }));
    if (stored.length) await onupload(stored);
  }
  return h(".upload", {}, field(label, h("input", { type: "file", multiple, onchange })), status, complaint);
}

/** Lets the user upload a table and choose a column. `onchoice` gets {file, encoding, column, headless, title, value}, or null. */
export function sheetChooser(before, onchoice) {
  const body = h(".stack");
  async function open({ file, encoding, column, headless: said }) {
    const encodings = !/\.(xlsx?|ods)$/i.test(file) && field(t("sheet.encoding"), encodingBox(encoding, ({ target }) => open({ file, encoding: target.value })));
    let sheet;
    try {
      sheet = await get("sheet", { file, encoding });
    } catch (error) {
      onchoice(null);
      return fill(body, h("p.problem", { role: "alert" }, reason(error)), encodings);
    }
    const names = sheet.columns.length ? sheet.columns : [t("value")], preview = h(".stack");
    const chosen = select({ onchange: choose }, names.map((name, index) => [String(index), name]), String(Math.max(0, names.indexOf(column))));
    const isHeadless = column ? Boolean(said) : sheet.columns.some((name, index) => NO_TITLE.test(name) && NO_TITLE.test(sheet.rows[0][index]));
    const headless = h("input", { type: "checkbox", checked: isHeadless, onchange: choose });
    function choose() {
      const index = Number(chosen.value), rows = headless.checked ? [names, ...sheet.rows] : sheet.rows;
      fill(
        preview,
        h("p", {}, h("strong", {}, file), " · ", t("sheet.rows", { count: sheet.count + Number(headless.checked) })),
        sheet.doubt && h("p.note", {}, sheet.doubt),
        rowsTable(headless.checked ? names.map((_, place) => String(place + 1)) : names, rows),
      );
      const value = rows.map((row) => row[index]).find(Boolean) ?? "", title = headless.checked ? "value" : names[index];
      onchoice({ file, encoding, column: sheet.columns[index], headless: headless.checked || null, title, value });
    }
    fill(body, preview, h(".tools", {}, field(t("sheet.column"), chosen), encodings, sheet.columns.length > 0 && h("label.check", {}, headless, t("sheet.headless"))));
    choose();
  }
  if (before.file) open(before);
  return h(".stack", {}, fileBox(t("sheet.file"), ([file]) => open({ file })), body);
}

export const addSheet = ({ file, column, headless, encoding }, type, want) =>
  change("add-list", { file, column, headless: Boolean(headless), encoding, type, want });

export const secretsNote = (key, variables) => variables.length > 0 &&
  h("p.note", {}, withCode(t(key, { count: variables.length, names: variables.map((name) => `\`${name}\``).join(", ") })));

/** Has the fish run, and opens a view. With `anew`, a run of the page starts again, so that it gets new secrets. */
export async function runAndShow(view, parameters, anew = false) {
  const { state } = await get("status"), restarts = anew && state !== "resting" && !about.attached;
  if (restarts) await post("stop");
  if (restarts || state === "resting") await change("start");
  location.hash = place(view, parameters);
}
