"The macros. Each turns its form into the spec data that YAML would give, and hands that to `define`."

(import difflib [get-close-matches]
        hy.models [Dict Expression Keyword List Sequence String Symbol]
        hy.scoping [ScopeGlobal]
        ifish-lang.core.plugins [provided]
        ifish-lang.lang.hy.outline [form-text])

;; Under these keys a bare symbol is a name. Anywhere else it is a variable.
(setv _NAMING #{"input" "type" "is" "key" "prefer" "alike" "distinct" "known-by" "by" "do" "in" "format" "method" "watch" "every" "changes"})

(defn _name [form]
  (cond
    (isinstance form Keyword) (String form.name)
    (and (isinstance form Symbol) (not-in (str form) ["None" "True" "False"])) (String form)
    True form))

(defn _naming? [key path]
  "Also for a misspelt key, so that the spelling is reported and not the symbol."
  (or (in key _NAMING) (and (not path) (get-close-matches key _NAMING 1 0.8))))

(defn _place [places path form is-key]
  (when (hasattr form "_start_line")  ; a form that a macro made stands nowhere
    (.append places [path form.start-line form.start-column is-key])))

(defn _data [form path places [naming False]]
  "The form that evaluates to the data. Notes in `places` where each part stands."
  (_place places path form False)
  (cond
    (isinstance form Dict) (_mapping form path places (and naming (= (cut path -1 None) ["alike"])))
    (isinstance form List) (List (gfor #(i item) (enumerate form) (_data item [#* path i] places naming)))
    (or naming (isinstance form Keyword)) (_name form)
    True form))

(defn _mapping [forms path places [naming False]]
  (when (% (len forms) 2)
    (raise (ValueError f"{(.lstrip (hy.repr (get forms -1)) "'")} stands alone; write pairs, as in :input doi")))
  (setv pairs [])
  (for [#(key value) (zip (cut forms None None 2) (cut forms 1 None 2))]
    (setv name (_name key)
          inner [#* path (str name)])
    (_place places inner key True)
    (+= pairs [name (_data value inner places (or naming (_naming? (str name) path)))]))
  (Dict pairs))

(defn _define [compiler section name value [places #()]]
  (setv form compiler.this
        top (and compiler.source (isinstance compiler.scope ScopeGlobal))
        places [[[] form.start-line form.start-column False] #* places])
  `(hy.I.ifish-lang/lang/spec/staging.define
     ~section ~name ~value ~places ~(when top (form-text compiler.source form))))

(defn _section [compiler section name forms]
  (setv places []
        pairs (if (and (= (len forms) 1) (isinstance (get forms 0) Dict)) (get forms 0) forms)
        value (_mapping pairs [] places))
  (_define compiler section (_name name) value places))

(defn _described [forms]
  "A text before the keys is the description."
  (if (and (> (len forms) 1) (isinstance (get forms 0) String)) [:description #* forms] (list forms)))

(defn _split-options [forms]
  (setv body (_described forms)
        options [])
  (while (and (> (len body) 1) (isinstance (get body 0) Keyword))
    (+= options (cut body 2))
    (setv body (cut body 2 None)))
  #(options body))

(defn _awaits? [form]
  (and (isinstance form Sequence)
       (not (and (isinstance form Expression) form (in (get form 0) ['fn 'defn])))
       (any (gfor part form (or (in part ['await :async]) (_awaits? part))))))

(defn _emitted [form]
  (when (isinstance form Sequence)
    (when (and (isinstance form Expression) (> (len form) 1) (= (get form 0) 'emit) (isinstance (get form 1) #(Symbol String)))
      (yield (str (get form 1))))
    (for [part form]
      (yield :from (_emitted part)))))

(defn _rule [compiler name binding forms [wrap None]]
  (when (not (and (isinstance binding List) (in (len binding) [0 2])))
    (raise (ValueError "a rule needs a binding after its name; write [VARIABLE TYPE], or [] for no input")))
  (setv #(options body) (_split-options forms)
        bind (if binding [`(setv ~(get binding 0) chunk.data)] [])
        body (if wrap [(wrap body)] body)
        emitted (sorted (set (_emitted (List body))))
        pairs [])
  (for [#(key value) (zip (cut options None None 2) (cut options 1 None 2))]
    ;; These are expressions over the same names as the body.
    (+= pairs (cond (= key :when) [:precondition `(fn [chunk] ~@bind ~value)]
                    (= key :host) [key `(fn [chunk] ~@bind ~value)]
                    True [key value])))
  (_section compiler "rules" name
            [#* (if binding [:input (get binding 1)] [])
             #* (if emitted [:gives (List (map String emitted))] [])
             #* pairs
             :run `(fn ~@(if (_awaits? (List body)) [:async] []) [chunk] ~@bind ~@body None)]))

(defmacro defservice [_hy-compiler name #* forms]
  "A service, with the keys of YAML's `services`."
  (_section _hy-compiler "services" name (_described forms)))

(defmacro defrule [_hy-compiler name #* forms]
  "(defrule NAME [VARIABLE TYPE] OPTIONS… BODY…), or NAME and the keys of YAML's `rules`."
  (when (and (> (len forms) 1) (isinstance (get forms 0) String) (isinstance (get forms 1) List))
    (setv forms [(get forms 1) (get forms 0) #* (cut forms 2 None)]))
  (if (and forms (isinstance (get forms 0) #(Keyword String)))
    (_section _hy-compiler "rules" name (_described forms))
    (_rule _hy-compiler name (when forms (get forms 0)) (cut forms 1 None))))

(defmacro defobserver [_hy-compiler name #* forms]
  "(defobserver NAME :every \"10%\" :watch TYPE BODY…): a rule on the whole fish. By default it runs when idle."
  (setv #(options body) (_split-options forms))
  (_rule _hy-compiler name (List []) [#* (if (in :every options) [] [:every '"idle"]) #* options #* body]))

(defmacro definterest [_hy-compiler name binding #* forms]
  "(definterest NAME [VARIABLE TYPE] BODY…): the body's value becomes the chunk's interest."
  (_rule _hy-compiler name binding forms (fn [body] `(set-interest chunk (do ~@body)))))

(defmacro deftype-info [_hy-compiler name #* forms]
  "A type, with the keys of YAML's `types`."
  (_section _hy-compiler "types" name (_described forms)))

(defn _entry-macro [key]
  "Returns the macro for an entry under a top-level key that a plug-in has added."
  (fn [_hy-compiler name #* forms]
    "(defKEY NAME OPTIONS…): an entry, with the keys that it has in YAML."
    (_section _hy-compiler key name (_described forms))))

(for [_key (provided "spec_keys")]
  ((hy.macros.macro f"def{_key}") (_entry-macro _key)))

(defmacro defvars [_hy-compiler #* forms]
  (_section _hy-compiler "vars" None forms))

(defmacro limits [_hy-compiler #* forms]
  (_section _hy-compiler "limits" None (lfor form forms (if (= form 'none) '"none" form))))

(defmacro describe [_hy-compiler text]
  "What the spec is for."
  (_define _hy-compiler "description" None text))

(defmacro use [_hy-compiler #* specs]
  (_define _hy-compiler "use" None (List (map _name specs))))

(defmacro seed [_hy-compiler type #* values]
  (_define _hy-compiler "seeds" None `[{~(_name type) [~@values]}]))

(defn _extension [compiler kind key forms]
  (_section compiler "extensions" None [:kind (String kind) :key (_name key) #* (cut forms -1) :function (get forms -1)]))

(defmacro defmedia [_hy-compiler type #* forms]
  "(defmedia \"text/calendar\" :max-size \"1MB\" (fn [response] {:title … :text … :links … :language …}))"
  (_extension _hy-compiler "media" type forms))

(defmacro defscheme [_hy-compiler scheme function]
  "(defscheme gopher (fn [url] …))"
  (_extension _hy-compiler "scheme" scheme [function]))

(defmacro defsetting [_hy-compiler name function]
  "(defsetting NAME (fn […] …)): a function that a plug-in lets you define for the whole fish."
  (_extension _hy-compiler (str (_name name)) (String "") [function]))

(defmacro check-vars [_hy-compiler function]
  "(check-vars (fn [vars] …)): the function gives a sentence that says what is wrong with the vars, or None."
  (_extension _hy-compiler "vars" (String "") [function]))

(defmacro defclassifier [_hy-compiler function]
  "(defclassifier (fn [features labels weights] (fn [features] scores)))"
  (_extension _hy-compiler "classifier" (String "topics") [function]))

(defmacro listen [_hy-compiler event function]
  (_extension _hy-compiler "listener" event [function]))

(defmacro emit [type value #* options]
  "A bare symbol is the type's name. For a type in a variable, write (emit (str kind) …)."
  `((do emit) ~(_name type) ~value ~@options))

(defmacro define-transducer [name function]
  `(setv ~name ~function))

(defmacro define-rule [_hy-compiler name #* parts]
  "(define-rule 'NAME PRECONDITION TRANSDUCER ERROR-HANDLER OPTIONS…)"
  (_define _hy-compiler "rules" name `(hy.I.ifish-lang/lang/api/primitives.rule-data ~@parts)))
