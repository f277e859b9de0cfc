(describe "Fills a tree of topics. From each topic's example URLs, or your bookmark folders, it gives topic-pages, ranked.")
(use study)
(import ifish-lang.plugins.learning.topics.seeds [validate-topic-vars normal-feature normal-minimum normal-page
                                          normal-topic own-classifier topics-in])

(defvars
  :scope "any"
  :threshold 0.05        ; of the mean training score
  :even-share 0.6        ; of the requests, divided evenly among the topics
  :topic-frontier 1000   ; waiting links for each topic
  :max-promoted 60)      ; for each topic
(limits :max-depth none)

(check-vars validate-topic-vars)

(deftype-info topic :revision "f1c4f9f6dd2ba64f" :normalize (fn [value] (normal-topic value)))
(deftype-info junk :revision "fe3501358a17eda0" :normalize (fn [value] (normal-page value)))
(deftype-info not-junk :revision "903e6c4d2117b254" :normalize (fn [value] (normal-page value)))
(deftype-info ban-feature :revision "a93f1af5810b81d9" :normalize (fn [value] (normal-feature value)))
(deftype-info approve-feature :revision "3205bc4182484bb9" :normalize (fn [value] (normal-feature value)))
(deftype-info reset-feature :revision "1b5f582ec0c6fbda" :normalize (fn [value] (normal-feature value)))
(deftype-info min-approved :revision "354bcf0e6c9eba6d" :normalize (fn [value] (normal-minimum value)))
(deftype-info topic-page :key url)
(deftype-info topic-node :internal True)
(deftype-info topic-feature :internal True)
(deftype-info topic-example :internal True)
(deftype-info junk-page :internal True)
(deftype-info seed-page :internal True)

(defn options []
  (hy.I.ifish-lang/plugins/learning/topics/rules.Options (var "threshold") (var "max-promoted") (var "random-seed") (own-classifier)
    (var "even-share") (var "topic-frontier")))

(defn retrain [occasion]
  (hy.I.ifish-lang/plugins/learning/topics/rules.retrain (options) occasion))

(defrule topics/example [given topic] :revision 1
  (setv addresses (lfor topic (topics-in given) address (get topic "examples") address))
  (for [address addresses]
    (emit url address))
  ;; The crawl may have met them before, and thought little of them.
  (set-interests "url" (lfor address addresses #(address 1))))

(defrule topics/junk [address junk] :revision 1
  (emit url address))

(defrule topics/start [profile profile]
  "Tells topics/heed that an example has come."
  :revision 1
  :when (<= chunk.depth 1)
  (emit seed-page (get profile "url")))

(defrule topics/file [_ profile] :revision 1 :gives "topic-page" :thread True :timeout "1h" :hold-requests "30s"
  (hy.I.ifish-lang/plugins/learning/topics/rules.file-page chunk (options)))

(defrule topics/review [] :revision 1 :gives ["topic-node" "topic-feature" "topic-example" "junk-page"] :thread True :timeout "10m"
  (for [#(kind value interest) (state "topics review" [])]
    (emit (str kind) value :interest interest)))

(defobserver topics/learn :revision 1 :every "25%" :watch profile :thread True :timeout "1h" :hold-requests "1s"
  (retrain "growth"))

(defobserver topics/heed :revision 1 :every "change"
  :watch [topic seed-page like dislike junk not-junk ban-feature approve-feature reset-feature min-approved]
  :thread True :timeout "1h" :hold-requests "1s"
  (retrain "word"))

(defobserver topics/conclude
  :revision 1
  :watch [profile topic like dislike junk not-junk ban-feature approve-feature reset-feature min-approved]
  :thread True :timeout "1h"
  (retrain "rest"))
