(describe "Screens papers for a review. It asks about each, learns which to ask first, and says when you can stop.")
(use scholarly)
(import ifish-lang.plugins.review.screen.papers [validate-vars question-about])

(defvars
  :topic ""  ; words for what you look for; they order the papers until you include one
  :semantic False
  :model "Xenova/all-MiniLM-L6-v2")

(check-vars validate-vars)

;; Each is the row of one paper. They are no subtypes of `paper`, or they would be asked about again.
(deftype-info included :description "A paper that you have included." :key [doi arxiv pmid])
(deftype-info excluded :description "A paper that you have excluded." :key [doi arxiv pmid])
(deftype-info screening :description "records, duplicates, read, included, and the p of the stopping test.")
(deftype-info paper-count :internal True)
(deftype-info paper-meaning :internal True)
(deftype-info paper-index :internal True)

(defrule screen/ask [paper paper] :revision 1 :merged True :at-once True
  (match (ask (question-about paper) ["include" "exclude"] :each True)
    "include" (emit included paper)
    "exclude" (emit excluded paper)))

(defrule screen/embed [paper paper] :revision 1 :merged True :when (var "semantic") :gives "paper-meaning"
  :thread True :timeout "1h"
  (hy.I.ifish-lang/plugins/review/screen/rules.embed paper (var "model")))

(defobserver screen/count :revision 1 :watch paper :replace True :at-once True
  (emit paper-count (record-counts "paper")))

(defobserver screen/index :revision 1 :watch [paper question paper-meaning] :replace True :gives "paper-index"
  :at-once True :thread True :timeout "1h"
  (hy.I.ifish-lang/plugins/review/screen/rules.index (var "topic") (when (var "semantic") (var "model"))))

;; These two run after every answer, also while services are at work.
(defobserver screen/tally :revision 1 :every "change" :watch [paper-count included excluded] :replace True
  :gives "screening" :at-once True
  (hy.I.ifish-lang/plugins/review/screen/rules.tally))

(defobserver screen/rank :revision 1 :every "change" :watch [paper-index included excluded]
  :at-once True :thread True :timeout "1h"
  (hy.I.ifish-lang/plugins/review/screen/rules.rank))
