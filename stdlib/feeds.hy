(describe "Adds sitemaps, RSS, Atom and JSON Feed to a crawl. Seed a url, a feed or a sitemap; gives feed-item too.")
(use web)
(import ifish-lang.content [urls]
        ifish-lang.content.feeds [advertised-feeds validate-feed feed-items sitemap-entries]
        ifish-lang.lang.api.crawling [require-reply sitemaps-of])

(deftype-info feed :is url)
(deftype-info sitemap :is url)
;; Items that a fish stored without an id join the one that has their link.
(deftype-info feed-item :key id :alike {"url" "text"} :distinct [id])

(defrule feeds/robots [address url]
  "The sitemaps that robots.txt names, for the site of each seed."
  :revision 1
  :when (and (= chunk.type "url") (= chunk.depth 0) (urls.is-web address))
  :host address :depth 0
  (for [found (await (sitemaps-of address))]
    (emit sitemap found)))

(defrule feeds/sitemap [_ response] :revision 1
  (for [response chunk.responses
        #(kind address) (sitemap-entries response)]
    (emit (str kind) address)))

(defrule feeds/discover [_ page] :revision 1
  (for [response chunk.responses
        address (advertised-feeds response)]
    (emit feed address)))

(defrule feeds/items [_ response]
  "A feed shows only its latest items, so those that drop out of it are kept."
  :revision 1
  :keep True
  (setv items (lfor response chunk.responses item (feed-items response) item)
        ;; They hang on the feed's address, which stays when its response changes or fails.
        addresses (if items chunk.links-in []))
  (for [item items
        link addresses]
    (emit feed-item item :source link.source :depth 1)
    (when (get item "url")
      (emit url (get item "url") :note {"text" (get item "title")} :source link.source :depth 1))))

(defrule feeds/check [_ response]
  "Fails where a feed or sitemap was expected, and what came lists nothing."
  :revision 1
  (when (any (gfor link chunk.links-in (in link.source.type #("feed" "sitemap"))))
    (for [response chunk.responses]
      (when (setx complaint (validate-feed response))
        (raise (Failure complaint))))))

(defrule feeds/seed [address [feed sitemap]]
  "A crawl passes over a missing page, but a seed that is missing is a failure. It shares the crawl's request."
  :revision 1
  :when (and (= chunk.depth 0) (= chunk.lookups 0) (urls.is-web address))
  :host address :depth 0 :every "{{ vars.every }}"
  (await (require-reply address)))
