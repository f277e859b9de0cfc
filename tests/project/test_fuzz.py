"""Any spec, template or reply gives a result or an error in the product's own words, and in good time."""

import _thread
import contextlib
import copy
import functools
import itertools
import json
import re
import shutil
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, ifish

from ifish_lang.core.errors import FishError
from ifish_lang.core.values import plain
from ifish_lang.lang.compile.parsing import parse
from ifish_lang.lang.spec.model import Node, Source, Spec
from ifish_lang.lang.spec.schema import for_editors
from ifish_lang.lang.templates.filters import CHECKS, FUNCTIONS
from ifish_lang.lang.templates.template import Templates

pytestmark = pytest.mark.usefixtures("replayed_only", "quick_retries")
LEAK = re.compile(r"Traceback|\b\w*(Error|Exception|Iteration): ")
BUNDLED = [
    path for path in sorted(ROOT.glob("s*/*.yaml")) if re.search("^(services|types):", path.read_text(), re.M)
]
SCHEMA = for_editors()


@pytest.fixture
def replayed_only(monkeypatch):
    """Made-up specs name any host, so nothing here may get as far as the wire."""
    sent = []

    async def send(self, request, *_):
        sent.append(request.url)
        raise FishError("not sent")

    monkeypatch.setattr("ifish_lang.net.transport.HttpTransport.send", send)
    yield
    assert not sent


@contextlib.contextmanager
def no_hang():
    alarm = threading.Timer(30, _thread.interrupt_main)
    alarm.start()
    try:
        yield
        assert not alarm.finished.is_set(), "it hung"
    finally:
        alarm.cancel()


def try_spec(content, replay=True):
    Path("s.yaml").write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
    with no_hang():
        result = ifish("check", "s.yaml", status=None)
        if result.status:
            assert result.status == 2 and re.search(
                r"^(\S+\.(yaml|hy):\d+:\d+: |ifish: s\.yaml)", result.err, re.M
            )
        elif replay:
            result = ifish("test", "s.yaml", status=None)
    assert not LEAK.search(result.out + result.err)
    return result


# Values

KEYS = st.sampled_from(["a", "b", "items", "next", "a.b", "", "0", "é", "status", "json", "type"])
TEXTS = st.text(max_size=6) | st.sampled_from(
    [
        *(
            "a",
            "b",
            "items",
            "1",
            "-1",
            "1e999",
            "nan",
            "inf",
            "²",
            " ",
            "\0",
            "\ud800",
            "a\r\nb",
            "%s",
            "%d %c",
            "(",
            "\\9",
        ),
        *(
            "(a)|(b)",
            "/p?n=2",
            "//",
            "http://[",
            "http://h.test/p",
            "http://h.test:99999",
            "mailto:a@h.test",
            "..",
            "?",
        ),
        *(
            "<a href='/n'>é</a>",
            "<?xml version='1.0'?><a><b>1</b></a>",
            "a,b\n1,2",
            "{",
            "[1]",
            "a{99999999999}",
        ),
    ]
)
NUMBERS = st.integers(-2, 4) | st.sampled_from([0.5, -1.5, 1e308, 1e-320, 2**63, -(2**64), 10**12, 10**400])
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


# Templates


def expressions(*variables):
    literals = (NUMBERS | TEXTS | st.booleans() | st.none()).map(json.dumps)

    def larger(inner):
        named = st.sampled_from("attribute default reverse start length method case_sensitive".split())
        argument = inner | st.sampled_from([*FUNCTIONS, *CHECKS]).map(repr)
        arguments = st.builds(
            lambda given, keyed: ", ".join([*given, *map("=".join, keyed.items())]),
            st.lists(argument, max_size=2),
            st.dictionaries(named, inner, max_size=1),
        )
        operators = st.sampled_from([*"+ - * / // % ** ~ < <= == != and or in".split(), "not in"])
        tests = st.sampled_from([name for name in CHECKS if name.isidentifier()])
        filters = st.sampled_from(list(FUNCTIONS))
        return st.one_of(
            st.builds("({} | {})".format, inner, filters),
            st.builds("({} | {}({}))".format, inner, filters, arguments),
            st.builds("({} is {}({}))".format, inner, tests, arguments),
            st.builds("({} {} {})".format, inner, operators, inner),
            st.builds("({}{})".format, st.sampled_from(["-", "+", "not "]), inner),
            st.builds("({} if {} else {})".format, inner, inner, inner),
            st.builds("({})[{}]".format, inner, inner),
            st.builds("({})[{}:{}:{}]".format, inner, inner, inner, inner),
            st.builds("[{}, {}]".format, inner, inner),
            st.builds("{{{}: {} }}".format, inner, inner),
        )

    names = st.sampled_from([name + key for name in variables for key in ("", ".a", "[0]")])
    return st.recursive(names | literals, larger, max_leaves=4).map("{{{{ {} }}}}".format)


TEMPLATES = expressions("input")


def evaluate(template, value):
    """As a value and as part of a URL. Whatever it makes must be JSON, or refused as not being so."""
    for compile, text in [
        (Templates.value, template),
        (lambda *given: Templates.url(*given)[0], f"http://h.test/{template}"),
    ]:
        node = Node(Spec(Source("s", "yaml", "", "s.yaml")), (), text, [])
        with no_hang():
            function = compile(Templates({}, []), node, ["input"])
            if not node.problems:
                with contextlib.suppress(FishError):
                    plain(function({"input": plain(value)}))
        assert all(problem.fix for problem in node.problems)


@pytest.mark.soak
@settings(max_examples=settings().max_examples * 5)
@given(TEMPLATES, VALUES)
def test_any_expression_on_any_value(template, value):
    evaluate(template, value)


@pytest.mark.parametrize("name", FUNCTIONS)
@settings(max_examples=settings().max_examples // 4)
@given(value=VALUES, arguments=st.lists(VALUES, max_size=3))
def test_each_filter_on_any_value(name, value, arguments):
    listed = ", ".join(f"input[{n + 1}]" for n in range(len(arguments)))
    evaluate(f"{{{{ input[0] | {name}({listed}) }}}}", [value, *arguments])


@given(
    st.lists(
        st.sampled_from([*"{}[]()'\"\\|.,:%#-*~ 1e\n\0", "{{", "}}", "{%", "input", " is ", " if "]),
        max_size=12,
    )
)
def test_any_text_as_a_template(pieces):
    evaluate("{{" + "".join(pieces) + "}}", {})


# Specs

YAML_PIECES = st.sampled_from(
    [
        *"\n\t\r\0\ufeff\x85\u2028:-?,[]{}#&*!|>'\"%@`\\~ ",
        *(
            "\n  ",
            ": ",
            "- ",
            "&a ",
            "*a",
            "<<: ",
            "!!set ",
            "!!int ",
            "!!null ",
            "!<%ff> ",
            "---\n",
            "%YAML 1.",
            "%TAG ",
        ),
        *(
            "services",
            "rules",
            "seeds",
            "use",
            "vars",
            "types",
            "{{",
            "}}",
            '"\\ud800"',
            '"\\U00110000"',
            "1e999",
            "|9",
        ),
    ]
)


@given(st.binary(max_size=30) | st.lists(YAML_PIECES, max_size=15).map("".join))
def test_any_text_as_a_spec(content):
    try_spec(content)


@pytest.fixture
def bundled_examples():
    shutil.copytree(
        ROOT / "specs", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.yaml", "*.hy", "*.py")
    )


@settings(max_examples=settings().max_examples // 4)
@given(
    st.sampled_from(BUNDLED), st.randoms(use_true_random=True), st.lists(YAML_PIECES, min_size=1, max_size=3)
)
def test_a_bundled_spec_with_slips_of_the_hand(path, random, pieces):
    text = path.read_text()
    for piece in pieces:
        at = random.randrange(len(text))
        text = text[:at] + piece + text[at + random.choice([0, 1, 20]) :]
    try_spec(text, replay=False)


def places(value):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@functools.cache
def data_of(path):
    return parse(Source("./s.yaml", "yaml", path.read_text(), "s.yaml")).data


@settings(max_examples=settings().max_examples // 4)
@given(
    st.sampled_from(BUNDLED),
    st.randoms(use_true_random=True),
    st.lists(VALUES | TEMPLATES, min_size=1, max_size=2),
)
def test_a_bundled_spec_with_other_values(bundled_examples, path, random, values):
    spec = copy.deepcopy(data_of(path))
    if services := spec.get("services"):  # each example takes its time, so one service keeps one
        chosen = random.choice(list(services))
        for name, service in services.items():
            service["examples"] = service.get("examples", [])[: name == chosen]
    for value in values:
        holder, key = random.choice(list(places(spec)))
        holder[key] = copy.deepcopy(value)
    try_spec(json.dumps(spec))


PLAUSIBLE = {
    "json": [
        "@",
        "a",
        "items[]",
        "a.b",
        "[0]",
        "sum(@)",
        "sort(@)",
        "to_number(@)",
        "[::0]",
        "abs(a)",
        "max_by(@, &a)",
    ],
    "css": ["a", "a::attr(href)", "*::text", "a:nth-child(2)", "x|a", "a:contains('é')"],
    "xpath": [
        "//a",
        "//@href",
        "count(//a)",
        "1 div 0",
        "//x:a",
        "$v",
        "/",
        "//comment()",
        "//namespace::*",
        "f()",
    ],
    "regex": [".", "(a)|(b)", "", "(?P<n>.)"],
    "url": ["http://h.test/", "http://h.test/{{ input }}", "{{ input }}", "{{ vars.a }}"],
    "method": ["get", "POST", "HEAD"],
    "pattern": [".", "^a"],
    "status": ["200", "4xx"],
    "rate": ["5/s", "0/s", "1/0s", "none"],
    **{
        key: ["1s", "idle", "10%", "0%", "9" * 400 + "d"]
        for key in ("every", "timeout", "for", "hold-requests")
    },
    **{
        key: ["a", "b", "integer", "url"] for key in ("type", "input", "is", "key", "watch", "gives", "param")
    },
    "use": ["identifiers", "s.yaml"],
}
PLAUSIBLE["request"] = PLAUSIBLE["url"]


@st.composite
def fitting(draw, schema, key="", room=6):
    """A value that the schema allows, mostly with the kind of text that its key calls for."""
    if schema is True:
        return draw(VALUES | TEMPLATES)
    if "$ref" in schema:
        return draw(fitting(SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]], key, room))
    if "enum" in schema:
        return draw(st.sampled_from(schema["enum"]))
    kind = draw(st.sampled_from(schema["type"] if isinstance(schema["type"], list) else [schema["type"]]))
    if kind == "object" and "then" in schema:
        return draw(fitting(schema["then"], key, room))
    if kind == "object" and "properties" in schema:
        optional = st.lists(st.sampled_from(list(schema["properties"])), max_size=min(room, 3))
        names = [*schema.get("required", ()), *draw(optional)]
        return {name: draw(fitting(schema["properties"][name], name, max(0, room - 1))) for name in names}
    if kind == "object":
        return draw(
            st.dictionaries(KEYS, fitting(schema.get("additionalProperties", True), "", room), max_size=2)
        )
    if kind == "array":
        return draw(st.lists(fitting(schema.get("items", True), key, room), max_size=2))
    if kind == "string" and key in PLAUSIBLE and draw(st.integers(0, 9)) < 9:
        return draw(st.sampled_from(PLAUSIBLE[key]))
    return draw({"string": TEMPLATES | TEXTS, "boolean": st.booleans(), "null": st.none()}.get(kind, NUMBERS))


SERVICE = SCHEMA["properties"]["services"]["additionalProperties"]


@given(fitting(SCHEMA))
def test_any_spec_that_the_schema_allows(spec):
    try_spec(json.dumps(spec))


@given(
    fitting(
        SERVICE
        | {"required": ["request"], "properties": SERVICE["properties"] | {"examples": {"enum": [[]]}}}
    ),
    fitting(SCHEMA["$defs"]["output"]),
    fitting(SCHEMA["properties"]["types"]["additionalProperties"]),
    VALUES,
    VALUES,
)
def test_any_service_on_any_reply(service, output, kind, value, body):
    examples = [{"input": value, "response": {"body": body}}]
    service = {"input": "q", "output": output} | service | {"examples": examples}
    try_spec(json.dumps({"types": {"a": kind}, "services": {"s": service}}))


@pytest.mark.parametrize(
    ("keys", "body"),
    [
        ({"paginate": {"by": "page", "max-pages": "{{ 1e308 * 10 }}"}}, "1"),
        ({"paginate": {"by": "cursor", "value": 1, "param": "p", "start": "{{ {1: 2, 'a': 1} }}"}}, "1"),
        ({"paginate": {"by": "cursor", "json": "@", "param": "p"}}, r'"\ud800"'),
        ({"output": {"type": "a", "json": "ceil(@)"}}, "1e999"),
        ({"output": {"type": "a", "json": "[::0]"}}, "[1]"),
        ({"output": {"type": "a", "json": "@", "interest": "{{ item }}"}}, "9" * 400),
        ({"output": {"type": "a", "xpath": "//p"}, "namespaces": {"": "a"}}, "<p>"),
        ({"every": "{{ 1 / 0 }}"}, "1"),
        ({"request": "http://h.test/{{ (-1) ** 0.5 }}"}, "1"),
        ({"request": "http://h.test/{{ '%c' | format(55296) }}"}, "1"),
    ],
    ids=itertools.count(),
)
def test_rare_cases(keys, body):
    service = {"request": "http://h.test/", "output": {"type": "a", "json": "@"}} | keys
    try_spec(json.dumps({"services": {"s": service | {"examples": [{"responses": [body, body]}]}}}))


def test_a_schema_with_a_pattern_that_cannot_be_compiled():
    assert try_spec(json.dumps({"types": {"a": {"schema": {"pattern": "a{99999999999}"}}}})).status == 2


# Paging

LINKS = st.builds("<{}>; rel={}".format, TEXTS, st.sampled_from(["next", '"prev next"', '"', ""])) | TEXTS
PAGES = st.fixed_dictionaries(
    {
        "status": st.sampled_from([200] * 8 + [204, 302, 400, 404]),
        "headers": st.fixed_dictionaries({"link": LINKS}),
        "body": st.fixed_dictionaries({"items": st.lists(VALUES, max_size=2), "next": VALUES | TEXTS})
        | VALUES,
    }
)


@pytest.mark.soak
@pytest.mark.parametrize("by", ["page", "offset", "cursor", "next", "link-header"])
@settings(max_examples=settings().max_examples // 4)
@given(
    options=st.fixed_dictionaries(
        {},
        optional={
            "in": st.sampled_from(["query", "json", "form", "header"]),
            "param": KEYS,
            "start": VALUES,
            "while": expressions("body", "page"),
            "max-pages": st.integers(1, 3) | expressions("vars"),
        },
    ),
    body=st.sampled_from([{}, {"json": {"a": 1}}, {"json": [1]}, {"form": {"a": "1"}}, {"body": "a"}]),
    pages=st.lists(PAGES, min_size=1, max_size=4),
)
def test_any_pages(by, options, body, pages):
    service = {
        "request": {"url": "http://h.test/p"} | body,
        "paginate": {"by": by} | options | ({"json": "next"} if by in ("cursor", "next") else {}),
        "output": {"type": "x", "json": "items"},
        "examples": [{"responses": pages}],
    }
    try_spec(json.dumps({"services": {"s": service}}))
