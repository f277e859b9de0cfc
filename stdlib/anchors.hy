(describe "Each anchor of a crawled page as a chunk of its own: anchor {page, url, text, near, follow}.")
(use web)

(defrule anchors/split [source page] :revision 1
  (setv page (read-page chunk))
  (for [link (if page page.links [])]
    (emit anchor {"page" (get source "url") "url" link.url "text" link.text "near" link.near "follow" link.follow})))
