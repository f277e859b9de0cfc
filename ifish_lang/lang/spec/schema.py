"""Defines the JSON Schema that every spec must meet, whatever it was written in.

The type "function" is for Hy and Python, which YAML cannot produce. Editors get the schema without it.
"""

from __future__ import annotations

from typing import Any

from ...core.errors import PluginError
from ...core.likeness import COMPARISONS
from ...core.plugins import provided

Schema = dict[str, Any]
SELECTORS = ("json", "css", "xpath", "regex")
FORMATS = ("json", "html", "xml", "csv", "jsonl", "text", "pdf")


def _is(types: str, description: str, **more: Any) -> Schema:
    return {"type": types.split(), "description": description, **more}


def _mapping(description: str, keys: Schema, types: str = "object", **more: Any) -> Schema:
    return _is(types, description, properties=keys, additionalProperties=False, **more)


def _table(description: str, values: Schema | bool, types: str = "object null") -> Schema:
    return _is(types, description, additionalProperties=values)


def _choice(description: str, *values: str) -> Schema:
    return {"description": description, "enum": list(values)}


def _names(description: str) -> Schema:
    return _is("string array", description, items={"type": "string", "minLength": 1}, minLength=1)


def _ref(name: str, description: str) -> Schema:
    return {"$ref": f"#/$defs/{name}", "description": description}


def _one_or_more(name: str, description: str, types: str = "object array") -> Schema:
    item = {"$ref": f"#/$defs/{name}"}
    return _is(types, description, **{"items": item, "if": {"type": "object"}, "then": item})


def _condition(description: str) -> Schema:
    return _is("string boolean function", description)


_VALUE = "string number boolean null array object function"
_CURRENT = _is("boolean", "Where a price is struck out, take the one that holds.")
_SELECTOR_KEYS = {
    "json": _is("string function", "A JMESPath expression, such as `items[].name`."),
    "css": _is("string function", "A CSS selector. Add `::attr(href)` for an attribute."),
    "xpath": _is("string function", "An XPath 1.0 expression."),
    "regex": _is("string function", "A regular expression. Gives group 1, or else the whole match."),
    "value": _is(_VALUE, "A template. Beside a selector, it sees each match as `item`."),
}
_LOST = _is(
    "boolean", "Set by `repair`: the selector no longer fits. It gives nothing, and each run says so."
)
_FIELDS = _table("Makes each match a record: a selector for each field.", {"$ref": "#/$defs/field"}, "object")
_FIELD = _mapping(
    "A selector in its parent's language, or a mapping.",
    {
        **_SELECTOR_KEYS,
        "current": _CURRENT,
        "or-sale": _is("boolean", "As `current`; and without a match, take the price of a sale in the row."),
        "lost": _LOST,
        "all": _is("boolean", "Take every match as a list, not only the first."),
        "then": _is(_VALUE, "A template that sees the finished list or record as `item`."),
        "type": _is("string", "Normalise the field as this type, and emit it as a chunk too.", minLength=1),
        "fields": _FIELDS,
    },
    "string object function",
)
_OUTPUT = _mapping(
    "One kind of chunk that the rule gives.",
    {
        "type": _is("string", "The type of the chunks.", minLength=1),
        **_SELECTOR_KEYS,
        "current": _CURRENT,
        "lost": _LOST,
        "first": _is("boolean", "Take only the first match."),
        "fields": _FIELDS,
        "when": _condition("Emit only where this template is true. It sees the result as `item`."),
        "interest": _is("number string function", "The chunk's interest, in place of what it would inherit."),
        "note": _is(_VALUE, "A template for a note on the link to the chunk."),
    },
    required=["type"],
)
_REQUEST = _mapping(
    "A URL template, or a mapping.",
    {
        "url": _is("string function", "A template. Values in it are percent-encoded, unless they start it."),
        "method": _is("string", "GET by default, or POST where there is a body.", pattern="^[A-Za-z]+$"),
        "query": _table(
            "Added to the URL's query. Null and empty values are left out.", True, "object function"
        ),
        "headers": _table("Request headers. Null and empty values are left out.", True, "object function"),
        "json": _is(_VALUE, "A JSON body, with templates at any depth."),
        "form": _table("A form body.", True, "object function"),
        "body": _is("string function", "A body sent as it is."),
        "submit": _table(
            "Fills in the page's form that has these fields, and sends it.", True, "object function"
        ),
    },
    "string object function",
    required=["url"],
)
_ERROR = _mapping(
    "What to do about a reply. The first entry that matches decides.",
    {
        "status": _is(
            "integer string array",
            "A status such as 404, a class such as 5xx, or a list.",
            pattern="^[1-5]([xX]{2}|[0-9]{2})$",
            items={"type": ["integer", "string"], "pattern": "^[1-5]([xX]{2}|[0-9]{2})$"},
        ),
        "when": _condition("A template over `response` and `body`."),
        "do": _choice(
            "Complete with nothing, try again later, record a failure, or read the reply.",
            *("skip", "retry", "fail", "ok"),
        ),
        "say": _is("string", "A template over `response` and `body`, for what the run is to tell the user."),
        "pause": _is("string number", "With `retry`, how long to leave the host alone if it names no time."),
    },
    required=["do"],
)
_PAGINATE = _mapping(
    "How to get the next page. `auto` follows one that a reply plainly has, and `none` reads the first only.",
    {
        "by": _choice(
            "What changes from page to page.",
            "page",
            "offset",
            "cursor",
            "next",
            "form",
            "link-header",
            "auto",
        ),
        **_SELECTOR_KEYS,
        "param": _is("string", "Where the page, offset or cursor goes. In JSON, `a.b` is inside `a`."),
        "start": _is(_VALUE, "The first value: 1 for `page`, 0 for `offset`, none for `cursor`."),
        "in": _choice(
            "The part of the request that has `param`; the query by default.",
            "query",
            "json",
            "form",
            "header",
        ),
        "while": _condition("Go on only while this template is true. It sees `body`, `response` and `page`."),
        "max-pages": _is(
            "integer string", "Stop after so many pages: a number, or a template over `vars`.", minimum=1
        ),
        "total": _mapping(
            "Where a reply says how many rows the list has: a selector, a header's name, or `none`.",
            _SELECTOR_KEYS,
            "string object function",
        ),
    },
    "object string function",
    required=["by"],
    pattern="^(auto|none)$",
)
_QUOTA = _mapping(
    "For a kind of request that its host limits apart from the others. A pause holds for that kind alone.",
    {
        "name": _is("string", "Requests with the same name share it.", pattern="^[A-Za-z0-9 _-]+$"),
        "rate": _is("string number", "The most of these requests, as in `1/s`, or a template over `vars`."),
    },
    required=["name"],
)
_BATCH = _mapping(
    "How to ask for many values in one request. The selector splits the reply into parts.",
    {
        "size": _is(
            "integer string",
            "The most values in one request: a number, or a template over `vars`.",
            minimum=1,
        ),
        "request": _ref("request", "The request. Its templates see the values as `inputs`."),
        "each": _is(_VALUE, "A template over `input` for what stands in `inputs` for one value."),
        **_SELECTOR_KEYS,
        "match": _mapping(
            "A selector for the value that a part is about. Without it, parts go by position.",
            _SELECTOR_KEYS,
            "string object function",
        ),
        "when": _condition("A value for which this is false is asked alone."),
        "missing": _choice(
            "What a value without a part does: complete with nothing, or ask alone.", "skip", "ask"
        ),
        "empty": _condition(
            "A template over `response` and `body` that tells a reply which knows none of the values."
        ),
        "quota": _QUOTA,
    },
    required=["size", "request"],
)
_CREDENTIALS = {
    "bearer": _is("string function", "A token, as in `{{ secrets.github }}`."),
    "basic": _is("array function", "A user and a password.", minItems=2, maxItems=2),
}
_TOKEN = _mapping(
    "A bearer token that is fetched once, and renewed on 401.",
    {
        "request": _ref("request", "How to ask for the token."),
        "auth": _mapping("How that request authenticates.", _CREDENTIALS),
        "encode": _is("boolean", "If false, a `basic` id and secret are not form-encoded first."),
        **_SELECTOR_KEYS,
    },
    required=["request"],
)
_LOGIN = _mapping(
    "A login whose cookies are kept. Services with the same one share it.",
    {
        "url": _is("string", "The page with the form, or where the JSON is posted."),
        "form": _table("The fields to fill in. The form's hidden ones are kept.", True, "object"),
        "json": _is("object", "A body to post, in place of a form."),
        "expired": _condition(
            "A template over `response` and `body` that tells a login page. A 401 is always one."
        ),
    },
    required=["url"],
)
_RENDER = _mapping(
    "Load the page in a browser, and read the HTML that its scripts make.",
    {
        "wait": _is("string", "A CSS selector that must appear.", minLength=1),
        "click": _is("string", "A CSS selector that is clicked for as long as it is there.", minLength=1),
        "max-clicks": _is(
            "integer", "The most clicks, or steps of `scroll: true`; 100.", minimum=0, maximum=10_000
        ),
        "scroll": _is(
            "integer boolean",
            "How often to scroll to the end of the page; `true` until it stops growing.",
            minimum=0,
            maximum=10_000,
        ),
    },
    "boolean object",
)
_REPLY = _is(
    _VALUE, "The body; the name of a file beside the spec; or `status`, `headers`, and `body` or `file`."
)
_EXAMPLE = _mapping(
    "An input, the reply to it, and what must come of that.",
    {
        "input": _is(_VALUE, "The value that the rule is applied to."),
        "vars": _table("Vars for this example.", True),
        "response": _REPLY,
        "responses": _is("array", "Several replies in turn, as for paging."),
        "expect": _table(
            "For each type, the values that are emitted. A record may list only some fields.", True
        ),
        "fails": _is("boolean", "The application must fail."),
    },
)
_JOIN = _mapping(
    "Which facts match.",
    {
        "type": _is("string", "Their type.", minLength=1),
        "where": _is("string number object function", "A template for each field; or one, for plain values."),
        "all": _is("boolean", "Give the list of all matches, not only the most interesting."),
    },
    required=["type"],
)
_RULE_KEYS = {
    "description": _is("string", "What it does, for people."),
    "input": _names("The type that it takes, or a list. Without one it runs once."),
    "merged": _is("boolean", "Apply it once to each entity, on the row that `show` gives."),
    "with": _table("Other facts that it needs. Templates see each as `with.NAME`.", _JOIN, "object"),
    "when": _condition("Apply it only where this template is true."),
    "output": _one_or_more("output", "What it gives: one output or a list."),
    "namespaces": _table("Further XML prefixes for selectors.", {"type": "string"}),
    "every": _is(
        "string number",
        "Run again after this long, as in `7d`; when `idle`; on any `change`; or after growth, as in `10%`.",
    ),
    "watch": _names(
        "With `every: idle`, `change` or growth, the types whose changes count; by default, all."
    ),
    "interest": _is(
        "number string function", "Sets the interest of the input itself: a number or a template."
    ),
    "ask": _mapping(
        "A question for the user, in place of a request. The answer is the outputs' `body`.",
        {
            "text": _is("string function", "A template for the question."),
            "choices": _is("array string function", "The answers that are allowed."),
            "each": _is("boolean", "Every entity has a question of its own, which stays with it."),
            "optional": _is("boolean", "The results count as complete while the question is open."),
        },
        "object string",
        required=["text"],
    ),
    "at-once": _is("boolean", "Run it right after an answer, even if the fish is not running."),
    "on-demand": _is(
        "boolean string", "Run it only where `get` or `--want` asks for a type that it leads to."
    ),
    "min-matches": _is("integer", "Fewer matches than this are suspect. 0 believes any reply.", minimum=0),
    "keep": _is("boolean", "Keep findings that a refresh no longer gives, as for a feed."),
    "replace": _is(
        "boolean", "For a rule without an input: each run replaces all that the last one emitted."
    ),
    "timeout": _is("string number", "How long its own code may take, not counting requests."),
    "thread": _is("boolean", "Run it on a thread, so that it holds up nothing while it blocks."),
    "hold-requests": _is(
        "string number", "While it has work, services wait, for at most this long at a time."
    ),
    "examples": _is("array", "Examples for `ifish test`.", items=_EXAMPLE),
    "gives": _names("The types that its code emits, for `ifish check`."),
    "revision": _is("integer", "For a bundled rule: it runs again only when this changes.", minimum=1),
    "run": _is("function", "The transducer."),
    "precondition": _is("function", "Which chunks it applies to."),
    "on-error": _is("function", "The error handler."),
}
_SERVICE_KEYS = {
    **_RULE_KEYS,
    "request": _ref("request", "How to ask: a URL template, or a mapping."),
    "paginate": _PAGINATE,
    "batch": _BATCH,
    "quota": _QUOTA,
    "resync": _is("string number", "How often a service that uses `last_run` reads everything; 7d, or none."),
    "render": _RENDER,
    "auth": _mapping(
        "How to authenticate. Null leaves it out.",
        {**_CREDENTIALS, "token": _TOKEN, "login": _LOGIN},
        "object function",
    ),
    "format": _choice("How to read the reply, whatever its media type says.", *FORMATS),
    "errors": _one_or_more("error", "What to do about unusual replies.", "array object function"),
    "idempotent": _is("boolean", "Its POST only reads, so it may be sent again after a fault."),
    "rate": _is("string number", "The most requests to its host, as in `5/s` or `1/3s`. The strictest wins."),
    "per-host": _is("integer", "The most requests to its host at one time. The strictest wins.", minimum=1),
    "cost": _is(
        "number string", "The price of one request, in any unit (1). `--first` tries cheap ones first."
    ),
    "depth": _is("integer", "0 for a look-up that stays on the same thing.", minimum=0, maximum=1),
    "frontier": _is("integer string", "The most applications that may wait; the least interesting go first."),
    "host": _is("function", "The URL that it will ask first, so that it queues at that host."),
}
_TYPE = _mapping(
    "What is known of a type. Types need no declaration.",
    {
        "description": _is("string", "What it means, for people."),
        "is": _is("string", "Its parent type. `integer` and `number` turn text into numbers."),
        "normalize": _is("string function", "A template that brings `input` into normal form."),
        "pattern": _is("string", "A regular expression that the normal form must contain."),
        "example": _is(
            "string", "A valid value, which is shown in place of the `pattern` that another fails."
        ),
        "schema": _is("object", "A JSON Schema that the normal form must meet."),
        "key": _names("Records that share one of these fields are one entity."),
        "scope": _is(
            "string",
            "This spec's key holds only here, so its records never merge with those of another scope.",
        ),
        "prefer": _names(
            "The rules whose values win, in this order, where the records of an entity disagree."
        ),
        "alike": _table(
            "Records without a shared key are one entity if all these fields agree.",
            _choice("How the field is compared.", *COMPARISONS),
            "object",
        ),
        "distinct": _names("Records that differ in one of these fields are never merged for being alike."),
        "known-by": _names(
            "Fields by which `changes` knows a changed row. Unlike a key, they merge nothing."
        ),
        "internal": _is("boolean", "Its facts are a pack's working data, and no results."),
        "document": _is("boolean", "Rules on it select from its stored response, not from its data."),
    },
    "object null",
)
_COUNT: Schema = {"minimum": 0, "pattern": r"^[Nn]one$|\{\{"}
_LIMITS = _mapping(
    "The budgets of a run. Flags override them.",
    {
        "max-requests": _is(
            "integer string null", "Requests in one run; 1,000 by default. Or `none`.", **_COUNT
        ),
        "max-depth": _is(
            "integer string null", "Services run on facts up to this depth; 10. Or `none`.", **_COUNT
        ),
        "max-steps": _is("integer string null", "Local derivations in a row; 100. Or `none`.", **_COUNT),
        "for": _is("string number", "Stop after this long."),
        "concurrency": _is("integer", "Requests at one time; 32.", minimum=1),
        "per-host": _is("integer", "Requests to one host at one time; 4.", minimum=1),
        "rate": _is("string number", "Requests to each host; 5/s, and `none` on loopback."),
        "timeout": _is("string number", "The deadline of a whole request; 30s."),
        "max-size": _is("string integer", "The most bytes of a decoded reply; 32MB."),
    },
    "object null",
)

SCHEMA: Schema = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "ifish spec",
    **_mapping(
        "Services and rules for a fish. Every key is optional.",
        {
            "ifish": _choice("The version of the language.") | {"enum": [1]},
            "description": _is("string", "What the spec is for. `ifish list` shows its first line."),
            "use": _names("Specs to load with it: bundled names, or paths relative to this file."),
            "vars": _table("Values that templates read as `vars.NAME`. `--var` overrides them.", True),
            "limits": _LIMITS,
            "types": _table("Types that need more than a name.", _TYPE),
            "seeds": _is("array object null", "Where to start: `- TYPE: VALUE`.", items={"type": "object"}),
            "services": _table("Rules that make a request.", _mapping("A service.", _SERVICE_KEYS)),
            "rules": _table("Rules whose selectors read their input.", _mapping("A rule.", _RULE_KEYS)),
        },
        patternProperties={"^x-": {"description": "Ignored: a place for YAML anchors."}},
    ),
    "$defs": {"output": _OUTPUT, "field": _FIELD, "request": _REQUEST, "error": _ERROR},
}


def full_schema() -> Schema:
    """Returns the schema with the top-level keys that plug-ins add."""
    added = {key: _table(entry.description, entry.schema) for key, entry in provided("spec_keys").items()}
    for key in added.keys() & SCHEMA["properties"].keys():
        plugin = provided("spec_keys").plugin_of[key]
        raise PluginError(
            f"the plug-in '{plugin}' adds the key '{key}', which specs have already; uninstall it"
        )
    return SCHEMA | {"properties": SCHEMA["properties"] | added}


def for_editors() -> Schema:
    """Returns the full schema without what only a function can be."""
    schema: Schema = without_functions(full_schema())
    return schema


def without_functions(schema: Any) -> Any:
    """Returns a part of the schema without the type "function", and without the keys that take nothing else."""
    if isinstance(schema, list):
        return [without_functions(item) for item in schema if item != "function"]
    if isinstance(schema, dict):
        return {
            key: without_functions(value)
            for key, value in schema.items()
            if not (isinstance(value, dict) and value.get("type") == ["function"])
        }
    return schema
