// Starts a review from the user's citation files.

import { fill, h } from "/static/dom.js";
import { card, change, chip, field, heading, iconButton, reason } from "/static/parts.js";
import { actionForm, encodingBox, fileBox, runAndShow, textBox } from "/static/starting.js";
import { t } from "/static/words.js";

export default function review(root) {
  const problems = new Map(), added = new Set(), list = h("ul.lines"), topic = textBox(), reviewers = textBox(), encoding = encodingBox();
  const start = h("button.primary", { disabled: true }, t("review.start"));

  function drawFiles() {
    const remove = (file) => {
      problems.delete(file);
      drawFiles();
    };
    fill(list, [...problems].map(([file, problem]) => h(
      "li",
      {},
      h(".grow", {}, file, h("p.problem", { role: "alert" }, problem)),
      added.has(file) ? chip(t("review.added"), "good") : iconButton("close", t("review.remove", { file }), { type: "button", onclick: () => remove(file) }),
    )));
    start.disabled = !problems.size;
  }

  function onupload(files) {
    for (const file of files) problems.set(file, null);
    drawFiles();
  }

  async function begin() {
    const given = Object.entries({ topic: topic.value.trim(), reviewers: reviewers.value.trim() }).filter(([, value]) => value);
    await change("use", { spec: "screen", vars: Object.fromEntries(given) });
    for (const file of [...problems.keys()].filter((each) => !added.has(each))) {
      problems.set(file, await change("add-list", { type: "paper", file, encoding: encoding.value }).then(() => null, reason));
      if (!problems.get(file)) added.add(file);
    }
    drawFiles();
    if (![...problems.values()].some(Boolean)) await runAndShow("screening");
  }

  fill(root, heading("review"), card(t("review.files"), actionForm(
    begin,
    fileBox(t("review.files.about"), onupload, true),
    list,
    h(".fields", {}, field(t("review.topic"), topic), field(t("review.reviewers"), reviewers), field(t("sheet.encoding"), encoding)),
    h(".tools", {}, start),
  )));
}
