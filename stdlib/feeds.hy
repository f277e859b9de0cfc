(describe "Adds sitemaps, RSS and Atom to a crawl. Seed a url, a feed or a sitemap; gives feed-item too.")
(use web)
(import ifish-lang.content [urls]
        ifish-lang.content.feeds [advertised-feeds feed-items sitemap-entries]
        ifish-lang.lang.api.crawling [sitemaps-of])

(deftype-info feed :is url)
(deftype-info sitemap :is url)
(deftype-info feed-item :key url)

(defrule feeds/robots [address url]
  "The sitemaps that robots.txt names, for the site of each seed."
  :when (and (= chunk.type "url") (= chunk.depth 0) (urls.is-web address))
  :host address :depth 0
  (for [found (await (sitemaps-of address))]
    (emit sitemap found)))

(defrule feeds/sitemap [_ response]
  (for [response chunk.responses
        #(kind address) (sitemap-entries response)]
    (emit (str kind) address)))

(defrule feeds/discover [_ page]
  (for [response chunk.responses
        address (advertised-feeds response)]
    (emit feed address)))

(defrule feeds/items [_ response]
  "A feed shows only its latest items, so those that drop out of it are kept."
  :keep True
  (setv items (lfor response chunk.responses item (feed-items response) item)
        ;; They hang on the feed's address, which stays when its response changes or fails.
        addresses (if items chunk.links-in []))
  (for [item items
        link addresses]
    (emit feed-item item :source link.source)
    (emit url (get item "url") :note {"text" (get item "title")} :source link.source)))
