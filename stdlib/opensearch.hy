(describe "Installs a service, keyword to url, for each site that describes its own search with OpenSearch.")
(use web)
(import ifish-lang.content.opensearch [descriptions-linked-by search-engine-in])

(defrule opensearch/discover [_ page] :revision 1
  (for [response chunk.responses
        address (descriptions-linked-by response)]
    (emit url address :note {"text" "OpenSearch description"})))

(defrule opensearch/read [_ response] :revision 1
  (for [response chunk.responses]
    (emit search-engine (search-engine-in response))))

(setv RESULTS {"rss" "//item/link"
               "atom" "//entry/link[not(@rel) or @rel = 'alternate']/@href"
               "html" "//a[not(ancestor::nav or ancestor::header or ancestor::footer)]/@href[not(starts-with(., 'javascript:'))]"})

(defrule opensearch/install [engine search-engine] :revision 1
  (setv #(template results) #((get engine "template") (get engine "results"))
        name (+ "search/" (get (.partition (get (.partition template "://") 2) "?") 0)))
  (setv name (.replace name "{searchTerms}" "*"))
  (install name {:services {name {:input "keyword"
                                  :request (.replace template "{searchTerms}" "{{ input }}")
                                  :format (if (= results "html") "html" "xml")
                                  :output {:type "url" :xpath (get RESULTS results)}}}}))
