import pytest
from support import data, failures, ifish, service

from ifish_lang import Fish

RECORD = {"n": 0, "no": False, "items": [3, 1], "text": " Ab c ", "people": [{"name": "x"}, {}]}


def evaluate(template, value=RECORD):
    with Fish("t.fish") as fish:
        output = {"type": "out", "fields": {"v": {"value": template}, "kept": {"value": 1}}}
        fish.define({"rules": {"r": {"input": "in", "output": output}}})
        fish.run(seeds=[("in", value)])
        return [row.data["v"] for row in fish.show("out")] or [row["error"] for row in fish.failures()]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ input.items }}", [3, 1]),
        ("{{ input.n }}", 0),
        ("{{ input.n }}/{{ input.no }}/{{ input.items }}", "0/false/[3,1]"),
        ("{{ input.a.b[3].c }}", None),
        ("{{ input.a | trim | lower | replace('a', 'b') | split(',') | first }}", None),
        ("id {{ input.a }}", None),
        ("{{ 'id ' ~ input.a }}", None),
        ("{{ input.a + 1 }}", None),
        ("{{ input.a >= 2020 }}", False),
        ("{{ input.a | default('none') }}", "none"),
        ("{{ input.a is defined or input.n is not none }}", True),
        ("{{ input.text | trim | lower | split(' ') }}", ["ab", "c"]),
        ("{{ input.text | regex('([A-Z])b') }}", "A"),
        ("{{ input.text | regex('z') }}", None),
        (r"{{ 'Doe, J' | regex_replace('\b(\w+), (\w+)', '\2 \1') }}", "J Doe"),
        ("{{ input.people | map(attribute='name') | join(', ') }}", "x"),
        ("{{ input.people | selectattr('name') | list | length }}", 1),
        ("{{ input.items | sort | map('string') | join('+') }}", "1+3"),
        (r"{{ '\ud83d\udc1f' | urlencode }}", "%F0%9F%90%9F"),
        ("{{ input.people | map(attribute='name', default='?') }}", ["x", "?"]),
        ("{{ 'a' if 3 in input.items else 'b' }}", "a"),
        ("{{ input.items[-1:] + [2 ** 3, 7 // 2, -input.n] }}", [1, 8, 3, 0]),
        ("{{ '%05d' | format('42' | int) }} {#x}", "00042 {#x}"),
    ],
)
def test_values(template, expected):
    assert evaluate(template) == [expected]


@pytest.mark.parametrize(
    "template",
    [
        "{{ 'x' * 10 ** 12 }}",
        "{{ ('x' * 20000000 + 'x' * 20000000) | length }}",
        "{{ (['x'] * 40) | map('replace', 'x', 'x' * 1000000) | length }}",
        "{{ 'x'" + " | tojson" * 25 + " | length }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ [[0] * 100000] * 100000 }}",
        "{{ '%0999999999d' | format(1) }}",
        "{{ ('x' * 100000) | replace('x', 'y' * 100000) }}",
        "{{ ('x' * 100000) | regex_replace('x', 'y' * 100000) }}",
    ],
)
def test_huge_values_are_refused(template):
    [error] = evaluate(template)
    assert "at most" in error or "too large" in error or "up to" in error


def test_a_failing_template_names_its_place():
    assert "{{ input.text + 1 }} failed" in evaluate("{{ input.text + 1 }}")[0]


X = {"type": "x", "json": "x"}


@pytest.mark.parametrize(
    ("template", "seed", "target"),
    [
        ("/a/{{ input }}?q={{ input }}", "C# & R+", "/a/C%23%20%26%20R%2B?q=C%23%20%26%20R%2B"),
        ("/a/{{ input | int }}/{{ input == 'x' }}", "0", "/a/0/false"),
        ("/a/{{ input }}", "../b/é", "/a/..%2Fb%2F%C3%A9"),
        ("/a/{{ input | path }}", "b c/d?e", "/a/b%20c/d%3Fe"),
        ("/a/{{ input | urlencode }}", "b c", "/a/b%20c"),
        ("/a/{{ input }}", "%2e%2e", "/a/%252e%252e"),
        ("/a?q={{ input }}", "..", "/a?q=.."),
        ("/p?/topic/7&sig=a%20b&flag&b=%E9", "x", "/p?/topic/7&sig=a%20b&flag&b=%E9"),
    ],
)
def test_values_in_a_url_are_encoded(server, template, seed, target):
    service(server, X, request=server.url + template, seed=seed)
    assert server.targets == [target]


@pytest.mark.parametrize(
    ("template", "seed"), [("{{ input }}/b", ".."), ("{{ input }}", "."), ("{{ input | path }}", "b/../../c")]
)
def test_a_value_never_climbs_the_path(server, template, seed):
    service(server, X, request=f"{server.url}/a/{template}", seed=seed, status=1)
    assert not server.log and "segment" in failures()[0]["error"]


def test_a_query_is_added_to_the_urls_own_and_null_is_left_out(server):
    query = {
        "page": 2,
        "zero": "{{ 0 }}",
        "no": "{{ false }}",
        "none": "{{ input.a }}",
        "empty": "",
        "tag": ["a", "b"],
    }
    service(
        server,
        X,
        request={"url": f"{server.url}/s?q=x", "query": query, "headers": {"X-No": "k {{ input.a }}"}},
    )
    assert server.targets == ["/s?q=x&page=2&zero=0&no=false&tag=a&tag=b"]
    assert "x-no" not in server.log[0].headers


def test_a_null_url_skips_the_application(server):
    assert "0 requests" in service(server, X, request=server.url + "/{{ input.missing }}").err
    assert not failures()


def test_values_stay_values_in_headers_json_and_forms(server):
    server["/r"] = {"x": 1}
    tricky = 'a", "b": {{ 7 * 7 }}&c=d'
    service(server, X, request={"url": f"{server.url}/r", "json": {"q": ["{{ input }}"]}}, seed=tricky)
    service(server, X, request={"url": f"{server.url}/r", "form": {"q": "{{ input }}"}}, seed=tricky)
    assert [seen.method for seen in server.log] == ["POST", "POST"]
    assert server.log[0].json() == {"q": [tricky]} and b"&" not in server.log[1].body
    request = {"url": f"{server.url}/r", "headers": {"X-Q": "{{ input }}"}}
    service(server, X, "--fish", "h.fish", request=request, seed="a\r\nX-Evil: 1", status=1)
    assert len(server.log) == 2 and "line break" in ifish("failures", "--fish", "h.fish").out
    assert data("x", "--fish", "s.fish") == [1]
