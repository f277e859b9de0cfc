(describe "Reads each page for the packs that learn: its terms, its links, and with semantic=true its meaning.")
(use web)
(import ifish-lang.plugins.learning.study.reading [validate-vars style-of write-profile])

(defvars
  :language "auto"        ; or a code such as de, for every page
  :stop-words ["auto"]    ; auto stands for the language's own
  :stem True
  :boilerplate "auto"     ; a CSS selector for what is left out, or none
  :semantic False
  :model "Xenova/all-MiniLM-L6-v2"
  :random-seed 0)

(check-vars validate-vars)

(deftype-info profile :key url :internal True)

(defrule study/profile [_ page] :revision 1 :gives "profile" :thread True :timeout "10m" :hold-requests "30s"
  (write-profile chunk (read-page chunk)
                 (style-of (dfor name ["language" "stop-words" "stem" "boilerplate" "semantic" "model"]
                                 name (var name)))))
