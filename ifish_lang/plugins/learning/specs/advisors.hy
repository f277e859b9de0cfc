(describe "Keeps a personal collection growing, from your bookmarks and the pages that you open.")
(use study)
(import ifish-lang.plugin.rules [normal-url]
        ifish-lang.plugins.learning.study.reading [validate-counts])

(defvars
  :scope "any"
  :ferrets 10
  :fingerprint-uses 3)  ; trips, after which a fingerprint is removed
(limits :max-depth none)

(defn validate-vars [values]
  (or (validate-counts values "ferrets" "fingerprint-uses")
      (when (> (get values "ferrets") 1000) "the var ferrets is 1,000 at most")
      (when (= (get values "fingerprint-uses") 0) "the var fingerprint-uses is 1 or more")))

(check-vars validate-vars)

(deftype-info example :revision "fdcaffd9e747fbf5" :normalize (fn [text] (normal-url text)))
(deftype-info collected :key url)
(deftype-info catch :key url :internal True)
(deftype-info errand :internal True)
(deftype-info advice :internal True)
(deftype-info ferret :internal True)
(deftype-info ferret-fingerprint :internal True)
(deftype-info filter :internal True)
(deftype-info admitted :internal True)
(deftype-info bookmark :internal True)

(defrule advisors/example [address example] :revision 1
  (emit url address))

(defrule advisors/bookmark [address url] :revision 1 :when (= chunk.depth 0)
  (emit bookmark address))

;;; Only `tend` changes the advisors' state, so that each of its turns commits whole. An `errand` calls it.

(defrule advisors/notice [_ [profile bookmark visit like dislike]] :revision 1 :thread True :timeout "1h" :hold-requests "30s"
  (hy.I.ifish-lang/plugins/learning/advisors/rules.notice chunk)
  (emit errand {"for" chunk.id}))

(defobserver advisors/rest :revision 1 :watch [profile bookmark visit like dislike collected] :thread True :timeout "1h"
  (emit errand {"rest" (hy.I.ifish-lang/plugins/learning/advisors/rules.come-to-rest)}))

(defobserver advisors/tend :revision 1 :every "change" :watch errand :thread True :timeout "1h" :hold-requests "2s"
  :gives ["collected" "admitted" "catch" "ferret" "ferret-fingerprint" "advice"]
  (hy.I.ifish-lang/plugins/learning/advisors/rules.tend (var "ferrets") (var "fingerprint-uses")))

(defobserver advisors/publish :revision 1 :every "change" :watch advice :thread True :timeout "1h" :gives ["lighthouse" "filter"]
  (hy.I.ifish-lang/plugins/learning/advisors/filters.publish))
