(describe "A polite crawl: from a url to its response, its page, and the urls that the page links to.")
(use url)
(import re
        functools [lru-cache]
        ifish-lang.content [urls]
        ifish-lang.content.documents [links-in-text]
        ifish-lang.lang.api.crawling [can-open changes-login emit-urls has-own-handler is-named-file
                                      keep-if-unchanged markdown-of read-ahead size-to-read])

(defvars
  :scope "origin"      ; origin, domain or any
  :under ""            ; a path such as /v2/, or several, that the crawl stays under
  :include ""          ; regular expressions, searched for in each URL
  :exclude ""
  :follow-links True   ; false leaves the choice of URLs to other rules
  :max-links 10000     ; taken from one page
  :max-url-length 2000
  :frontier 1000000
  :bodies True
  :head False
  :render False        ; true loads each page in a browser
  :markdown False      ; true makes Markdown of each page, also where it is not wanted
  :every "none"        ; how often to fetch each page again, as in 7d
  :login ""            ; the page that has the site's login form
  :user ""
  :password ""         ; the name of a secret
  :keep-types [])      ; media types to keep as responses, though nothing reads them as pages

(deftype-info response :document True :internal True)
(deftype-info wanted-url :internal True)
(deftype-info page :document True :key url)
(deftype-info markdown :key url)

(setv MAX-REDIRECTS 20
      MAX-REPEATS 8      ; of one segment in a path
      REDIRECT-DELAY 10  ; seconds; a page that waits longer before its refresh is meant to be read
      OFF-WEB "not on the web"
      SMALL-BODY 1000000
      ANY-SIZE 1000000000)

(defn paths-in [under]
  (cond (isinstance under list) under
        (isinstance under str) (lfor path (.split under ",") :if (.strip path) (.strip path))
        True [under]))

(defn validate-vars [values]
  (when (not-in (.lower (str (get values "scope"))) #("origin" "domain" "any"))
    (return f"the var scope is origin, domain or any, not '{(get values "scope")}'"))
  (when (not (all (gfor path (paths-in (get values "under")) (isinstance path str))))
    (return f"the var under is a path such as /v2/, or a list of them, not '{(get values "under")}'"))
  (for [name #("include" "exclude")]
    (try (re.compile (get values name))
      (except [error [re.error TypeError]]
        (return f"the var {name} is not a regular expression: {error}"))))
  (when (and (.startswith (str (get values "login")) #("http://" "https://"))
             (or (get values "user") (get values "password"))
             (not (re.fullmatch "[a-z]+([-_][a-z]+)*" (str (get values "password")))))
    (return (+ "the var password is the name of a secret, in small letters, and not the password: "
               "put that into IFISH_SECRET_SITE, and give password=site")))
  (for [name #("max-links" "max-url-length")]
    (setv value (get values name))
    (when (not (or (and (isinstance value int) (>= value 0)) (and (is value None) (= name "max-links"))))
      (return f"the var {name} is a whole number, not '{value}'"))))

(check-vars validate-vars)

;;; Scope

(defn site-of [origin]
  "Sites move between http and https, and in and out of www, without becoming another."
  (.removeprefix (get (.partition origin "://") 2) "www."))

(defn [(lru-cache 10000)] within? [origin scope seeded]
  (setv site (site-of origin))
  (or (in origin seeded)
      (and (in "://" origin)
           (any (gfor other (map site-of seeded)
                      (or (= site other) (and (= scope "domain") (.endswith site (+ "." other)))))))))

(defn in-scope? [address chunk]
  (setv scope (.lower (var "scope")))
  (and (can-open address)
       (or (= scope "any")
           (within? (or (urls.origin address) (+ (get (.partition address ":") 0) ":")) scope
                    (seed-origins :asked (= chunk.depth 0))))
       ;; A link that logs out would end the crawl's login.
       (or (= chunk.depth 0) (not (changes-login address)))
       ;; The patterns choose among pages. Seeds, feeds and sitemaps are how those are found.
       (or (= chunk.depth 0) (!= chunk.type "url") (not (var "under"))
           (any (gfor path (paths-in (var "under")) (urls.is-under address path))))
       (or (= chunk.depth 0) (!= chunk.type "url") (re.search (var "include") address))
       (or (= chunk.depth 0) (not (var "exclude")) (not (re.search (var "exclude") address)))))

;;; url -> response

(defn size-wanted [head chunk]
  (cond
    (not (<= 200 head.status 299)) (when (not head.location) SMALL-BODY)
    (or (= chunk.type "sitemap") (in head.media-type (var "keep-types"))) ANY-SIZE
    True (size-to-read head)))

(defn redirect-of [response]
  "The target, and whether nothing else is to be had here."
  (setv page (when (and (= response.format "html") (not response.location)) (read-page response)))
  (cond
    response.location #(response.location True)
    (and page page.refresh) #((get page.refresh 1) (<= (get page.refresh 0) REDIRECT-DELAY))
    True #(None False)))

(defn led-to-by-user? [address chunk]
  "A file is read only as the user's own seed, or as a link in another file."
  (or (is-named-file address)
      (any (gfor link chunk.links-in
                 (match link.rule
                   "web/fetch" (and (.startswith link.source.data "file:") (= address (+ link.source.data "/")))
                   "web/links" (any (gfor response link.source.responses (.startswith response.url "file:"))))))))

(defn redirects-in-a-circle? [target chunk]
  (setv seen #{chunk.data}
        front [chunk])
  (while (and front (not-in target seen))
    (setv front (lfor later front
                      link later.links-in
                      :if (and (= link.rule "web/fetch") (not-in link.source.data seen))
                      link.source))
    (.update seen (gfor earlier front earlier.data)))
  (in target seen))

(defrule web/urls-in-text [text url-text] :revision 1
  (for [link (links-in-text text)]
    (emit url link.url)))

(defrule web/head [address url]
  "With head=true, asks for the headers first, and passes on only what is wanted."
  :revision 1
  :when (and (var "head") (urls.is-web address) (in-scope? address chunk))
  :host address :depth 0 :frontier "{{ vars.frontier }}"
  (setv head (await (fetch address :method "HEAD" :follow False :check False :robots True :login True))
        size (size-wanted head chunk)
        length (.get head.headers "content-length" ""))
  ;; Many servers answer HEAD badly, so only a clear no counts.
  (when (or (!= head.status 200) (and size (not (and (.isdecimal length) (> (int length) size)))))
    (emit wanted-url address)))

(defrule web/fetch [address [url wanted-url]]
  :revision 1
  :when (and (= (= chunk.type "wanted-url") (bool (and (var "head") (urls.is-web address))))
             (in-scope? address chunk))
  :host address :frontier "{{ vars.frontier }}" :every "{{ vars.every }}"
  (when (> chunk.lookups (* MAX-REDIRECTS (if (var "head") 2 1)))
    (raise (Failure f"more than {MAX-REDIRECTS} redirects lead here")))
  (when (and (.startswith address "file:") (not (led-to-by-user? address chunk)))
    (raise (Skip "skipped: only a seed on the command line, or another file, can lead to a file")))
  (for [follow #(False True)]  ; a redirect to the same address usually sets a cookie, and then answers
    (setv response (await (fetch address :follow follow :robots True :keep-body (var "bodies")
                                 :render (bool (var "render")) :login True
                                 :size-for (fn [head] (size-wanted head chunk)))))
    (when (!= response.location address) (break)))
  (when (keep-if-unchanged response) (return))
  (await (read-ahead response))
  (setv #(target only) (redirect-of response))
  (when target
    (when (redirects-in-a-circle? target chunk)
      (reject "url" address "it redirects in a circle"))
    (emit (if (= chunk.type "wanted-url") "url" chunk.type) target :depth 0
          :note (if response.location f"redirect {response.status}" "refresh")))
  (when (not (or only response.dropped (= response.status 204)))
    (emit response {"url" address "status" response.status "type" response.media-type})))

;;; response -> page -> url

(defrule web/page [_ response] :revision 1
  (setv page (read-page chunk))
  (when page
    (setv response (get chunk.responses 0))
    (emit page {"url" response.url "title" page.title}
          :note (when (has-own-handler response) {"page-text" page.text "language" page.language}))))

(defn [(lru-cache 20000)] objection [address longest]
  "Why a link is not taken as it is: it is not on the web, or looks like one of an endless series."
  (setv segments (.split (get (.partition address "?") 0) "/"))
  (cond
    (> (len address) longest) f"longer than max-url-length ({longest})"
    (> (max (map segments.count segments)) MAX-REPEATS) f"a segment of its path comes more than {MAX-REPEATS} times"
    (not (urls.is-web address)) OFF-WEB))

(defrule web/links [_ page] :revision 1 :gives "url"
  :when (or (var "follow-links") (in "web/links" chunk.applied))  ; so that an earlier crawl is not retired
  (setv page (read-page chunk))
  (when (not page) (return))
  (setv here (. chunk responses [0] url)
        longest (var "max-url-length")
        notes {})
  (for [reference page.invalid-links]
    (reject "url" reference "a link that is no URL"))
  (for [#(address text near _) page.targets]
    (when (!= address here)
      (setv reason (objection address longest))
      (cond
        (and reason (is-not reason OFF-WEB)) (reject "url" address reason)
        (or (not reason) (and (can-open address) (or (.startswith here "file:") (not (.startswith address "file:")))))
          (setv (get notes address) {"text" text "near" near}))))
  (when (is-not (var "max-links") None)
    (for [address (cut (list notes) (var "max-links") None)]
      (reject "url" address "its page has more links than max-links")
      (del (get notes address))))
  (emit-urls notes))

;;; page -> markdown

(defrule web/markdown [source page] :revision 1 :timeout 60
  :on-demand "{{ not vars.markdown }}"
  (setv page (read-page chunk))
  (when page
    (emit markdown {"url" (get source "url") "title" page.title "text" (markdown-of (get chunk.responses 0))})))
