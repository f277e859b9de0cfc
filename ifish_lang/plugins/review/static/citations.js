// Offers citation files in the dialog of exports, where the rows are papers.

import { fill } from "/static/dom.js";
import { exportLinks } from "/static/exports.js";

export const CITATIONS = [["ris", "RIS"], ["bibtex", "BibTeX"], ["csl", "CSL-JSON"]];

export default function citations(root, { asked, rows }) {
  const hasPapers = rows.some(({ data }) => data?.authors || data?.doi || data?.pmid);
  fill(root, hasPapers && exportLinks(CITATIONS, asked));
}
