import { address } from "./api.js";
import { h, icon } from "./dom.js";

export const TABLES = [["xlsx", "Excel"], ["csv", "CSV"], ["jsonl", "JSON Lines"]];
export const WHOLE_FISH = [["xlsx", "Excel"], ["sqlite", "SQLite"], ["graphml", "GraphML"], ["prov", "PROV-JSON"], ["warc.gz", "WARC"]];

export const exportLinks = (formats, parameters) => h("p.tools", {}, formats.map(([format, label]) =>
  h("a.button", { href: address("export", { ...parameters, format }), download: true }, icon("download"), label)));
