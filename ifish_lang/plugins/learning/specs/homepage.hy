(describe "Finds people's home pages. From a person, and a url to start at or a search service, it gives home-pages, ranked.")
(use web)
(import ifish-lang.plugins.learning.study.reading [validate-counts])

(defvars
  :scope "any"
  :follow-links False
  :patience 100)  ; the most URLs that it tries for one person
;; Few at once, so that a search's hits are judged before they have used up the budget.
(limits :max-depth none :concurrency 4)

(check-vars (fn [values] (validate-counts values "patience")))

(deftype-info person :revision "626032a3ce95a84b"
  :normalize (fn [text] (hy.I.ifish-lang/plugins/learning/homepage/rules.normal-name text)))
(deftype-info home-page :key url)
(deftype-info outline :internal True)
(deftype-info lead :internal True)
(deftype-info person-page :internal True)

(defn plan [at-rest]
  (hy.I.ifish-lang/plugins/learning/homepage/rules.plan (var "patience") at-rest))

(defrule homepage/outline [_ page] :revision 1 :gives "outline" :hold-requests "30s"
  (hy.I.ifish-lang/plugins/learning/homepage/rules.write-outline chunk))

(defobserver homepage/plan :revision 1 :every "change" :watch [person outline url]
  :gives ["lead" "keyword" "home-page" "person-page"] :thread True :timeout "1h" :hold-requests "10s"
  (plan False))

;; A request that finds no page adds no fact, so growth alone would not wake the plan again.
(defobserver homepage/go-on :revision 1 :watch [person outline url]
  :gives ["lead" "keyword" "home-page" "person-page"] :thread True :timeout "1h"
  (plan True))

(defrule homepage/follow [lead lead] :revision 1
  (emit url (get lead "url")))
