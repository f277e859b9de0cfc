(describe "Screens papers for a review. It asks about each, learns which to ask first, and says when you can stop.")
(use scholarly)
(import ifish-lang.plugins.review.screen.papers [validate-vars])
(import ifish-lang.plugins.review.screen.asking [ask-about])

(defvars
  :topic ""  ; words for what you look for; they order the papers until you include one
  :reviewers ""  ; names with commas between; each of them answers every question
  :full-text False  ; ask again about each included paper
  :reasons ""  ; reasons for exclusion with semicolons between; the page gives them the keys 1 to 9
  :semantic False
  :model "Xenova/all-MiniLM-L6-v2")

(check-vars validate-vars)

;; Each is the row of one paper. They are no subtypes of `paper`, or they would be asked about again.
;; They have no key, which would unite two papers that share a DOI and are to stay apart.
(deftype-info included :known-by [doi arxiv pmid title]
  :description "A paper that you have included.")
(deftype-info excluded :known-by [doi arxiv pmid title]
  :description "A paper that you have excluded.")
(deftype-info conflict :known-by [doi arxiv pmid title]
  :description "A paper whose answers differ or say maybe, with its `answers`.")
(deftype-info sought :known-by [doi arxiv pmid title]
  :description "A paper that has passed on to the full-text stage.")
(deftype-info not-retrieved :known-by [doi arxiv pmid title]
  :description "A paper whose full text could not be had.")
(deftype-info unknown-id :description "A DOI, PubMed id or arXiv id for which no service has given a paper.")
(deftype-info screening :description "The counts of the PRISMA diagram, conflicts, kappa and the stopping test's p.")
(deftype-info paper-answered :internal True)
(deftype-info paper-count :internal True)
(deftype-info paper-meaning :internal True)
(deftype-info paper-index :internal True)

(defrule screen/ask [paper paper] :revision 2 :merged True :at-once True
  :gives ["question" "included" "excluded" "conflict" "sought" "not-retrieved" "paper-answered"]
  (ask-about paper (var "reviewers") (var "full-text")))

(defrule screen/embed [paper paper] :revision 1 :merged True :when (var "semantic") :gives "paper-meaning"
  :thread True :timeout "1h"
  (hy.I.ifish-lang/plugins/review/screen/rules.embed paper (var "model")))

(defobserver screen/count :revision 4 :watch [paper question doi pmid arxiv] :replace True
  :gives ["paper-count" "unknown-id"] :at-once True
  (hy.I.ifish-lang/plugins/review/screen/sources.count (var "snowball")))

(defobserver screen/index :revision 1 :watch [paper question paper-meaning] :replace True :gives "paper-index"
  :at-once True :thread True :timeout "1h"
  (hy.I.ifish-lang/plugins/review/screen/rules.index (var "topic") (when (var "semantic") (var "model"))))

;; These two run after every answer, also while services are at work.
(defobserver screen/tally :revision 2 :every "change" :watch [paper-count paper-answered included excluded conflict]
  :replace True :gives "screening" :at-once True
  (hy.I.ifish-lang/plugins/review/screen/tally.tally (var "reviewers") (var "full-text")))

(defobserver screen/rank :revision 2 :every "change" :watch [paper-index paper-answered included excluded]
  :gives [] :at-once True :thread True :timeout "1h"
  (hy.I.ifish-lang/plugins/review/screen/rules.rank (var "reviewers")))
