(describe "The type url: absolute, in the form that a browser gives it, and without its fragment.")
(import ifish-lang.lang.api.crawling [normal-url])

(deftype-info url :revision "7b8170f1c0eca502" :normalize (fn [text] (normal-url text)))
