(describe "More of the same. From an example URL, a keyword or your bookmarks, it gives related pages, ranked.")
(use study)
(import ifish-lang.plugin.rules [normal-url]
        ifish-lang.plugins.learning.study.reading [validate-counts])

(defvars
  :scope "any"
  :max-keywords 20   ; that it draws from good pages
  :max-questions 5)  ; open at one time
(limits :max-depth none)

(check-vars (fn [values] (validate-counts values "max-keywords" "max-questions")))

(deftype-info example :revision "fdcaffd9e747fbf5" :normalize (fn [text] (normal-url text)))
(deftype-info related :key url)
(deftype-info verdict :internal True)
(deftype-info unsure-page :internal True)

(defn retrain [at-rest]
  (hy.I.ifish-lang/plugins/learning/finder/rules.retrain at-rest (var "max-keywords") (var "max-questions")))

(defrule finder/example [address example] :revision 1
  (emit url address))

(defrule finder/judge [_ profile] :revision 1 :gives "related" :thread True :timeout "1h" :hold-requests "30s"
  (hy.I.ifish-lang/plugins/learning/finder/rules.judge chunk))

(defobserver finder/learn :revision 1 :every "10%" :watch profile :gives ["keyword" "unsure-page"]
  :thread True :timeout "1h" :hold-requests "1s"
  (retrain False))

(defobserver finder/heed :revision 1 :every "change" :watch [example keyword like dislike verdict] :gives ["keyword" "unsure-page"]
  :thread True :timeout "1h" :hold-requests "1s"
  (retrain False))

(defobserver finder/conclude :revision 1 :watch [profile example keyword like dislike verdict] :gives ["keyword" "unsure-page"]
  :thread True :timeout "1h"
  (retrain True))

(defrule finder/ask
  :revision 1
  :input unsure-page
  :ask {:text "Is this what you are looking for? {{ input.title or 'No title' }} {{ input.url }}"
        :choices ["yes" "no"]
        :optional True}  ; The answers only steer the crawl, which is whole without them.
  :output {:type verdict :fields {:url {:value "{{ input.url }}"} :wanted {:value "{{ body == 'yes' }}"}}})
