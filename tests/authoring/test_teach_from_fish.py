"""`teach --input TYPE --fish FISH` recognises what the fish knows in the replies of a new source."""

import csv
from pathlib import Path
from urllib.parse import parse_qsl, unquote

import pytest
from support import data, ifish, reply, write

NAMES = ["Ann Lee", "Bo Marsh", "Cy Okafor", "Di Novak", "Ed Ruiz", "Flo Weber", "Gus Tran", "Hal Berg"]
PEOPLE = {
    name: {
        "name": name,
        "phone": f"617-555-01{n:02}",
        "address": f"{n + 1} Pond Street",
        "job": f"Trade {name[0]}",
    }
    for n, name in enumerate([*NAMES, "Ivy Stone"], 1)
}
# The new source lacks two of them, has another number for Ed, and knows Ivy, of whom the fish has found nothing.
LISTED = {name: dict(person) for name, person in PEOPLE.items() if name not in ("Ann Lee", "Di Novak")}
LISTED["Ed Ruiz"]["phone"] = "617-555-0999"
LISTED["Bo Marshall"] = {
    "name": "Bo Marshall",
    "phone": "212-555-0777",
    "address": "9 Far Street",
    "job": "Spy",
}
CHAIN = """
    services:
      phones: {input: name, request: "$url/old/phone/{{ input }}", output: {type: phone, json: phone}}
      addresses: {input: phone, request: "$url/old/address/{{ input }}", output: {type: address, json: address}}
"""
RECORDS = """
    types: {person: {key: phone}}
    services:
      people:
        input: name
        request: "$url/old/phone/{{ input }}"
        output: {type: person, json: "@", fields: {who: name, phone: phone, home: address}}
"""


def make_fish(server, spec=CHAIN):
    known = [PEOPLE[name] for name in NAMES]
    server["/old/*"] = lambda seen: next(
        (person for person in known if unquote(seen.last) in person.values()), reply("", 404)
    )
    seeds = [f"--seed=name={name}" for name in PEOPLE]
    ifish("run", write("old.yaml", spec, url=server.url), *seeds, "--fish", "people.fish")
    server.log.clear()


def teach(server, path, kind="name", status=0):
    before = Path("people.fish").read_bytes()
    said = ifish(
        "teach", server.url + path, "--input", kind, "--fish", "people.fish", "-o", "new.yaml", status=status
    )
    assert len(server.log) <= 20 and Path("people.fish").read_bytes() == before
    if not status:
        assert "1 passed" in ifish("test", "new.yaml").out
        ifish("run", "new.yaml", "--fish", "people.fish")
    return said.err


def matching(query):
    return [person for name, person in reversed(LISTED.items()) if query and query.lower() in name.lower()]


def bracketed(person):
    return "({}) {}-{}".format(*person["phone"].split("-"))


def table(query):
    rows = "".join(
        f"<tr><td>{', '.join(reversed(p['name'].upper().split()))}<td>{bracketed(p)}"
        f"<td>{p['address'].replace('Street', 'St.')}<td>{p['job']}"
        for p in matching(query)
    )
    head = "<tr><th>Who<th>Call<th>Where<th>Job"
    return f"<h1>Results for <b>{query}</b></h1><table>{head}{rows}</table><footer>Call us: 617-555-0102</footer>"


def cards(seen):
    found = "".join(
        f"<div class=card><h3>{p['name']}</h3><p>Tel: +1 {p['phone'].replace('-', '.')} · {p['address']}</p>"
        f"<span class=job>{p['job']}</span></div>"
        for p in matching(seen.query["who"])
    )
    return f"<form><input name=who value='{seen.query['who']}'></form><main>{found or 'Nobody'}</main>"


def api(seen):
    hits = [
        {"n": p["name"], "tel": [p["phone"].replace("-", "")], "at": {"line": p["address"]}, "job": p["job"]}
        for p in matching(seen.query["q"])
    ]
    return {"query": seen.query["q"], "hits": hits}


def profile(seen):
    if not (p := LISTED.get(unquote(seen.last))):
        return reply("Not here", 404)
    return f"<h1>{p['name']}</h1><dl><dt>Job<dd>{p['job']}<dt>Phone<dd>{bracketed(p)}<dt>Home<dd>{p['address']}</dl>"


def serve(server):
    server["/table"] = lambda seen: table(seen.query.get("q"))
    server["/cards"] = cards
    server["/api"] = api
    server["/people/*"] = profile


@pytest.mark.parametrize(
    "path",
    [
        "/cards?lang=en&who=Ann+Lee",
        "/api?q=anyone",
        *(pytest.param(path, marks=pytest.mark.soak) for path in ("/table?q=", "/people/{}")),
    ],
)
def test_a_directory_gives_the_types_and_spellings_of_the_fish(server, path):
    make_fish(server)
    serve(server)
    said = teach(server, path)
    assert "phone: it agreed with the fish on 5 of 6; for Ed Ruiz" in said and "6 of 6" in said
    assert sorted(data("phone")) == [*(person["phone"] for person in PEOPLE.values()), "617-555-0999"]
    assert sorted(data("address")) == sorted(person["address"] for person in PEOPLE.values())
    entries = {entry["name"]: entry["job"] for entry in data("name-entry")}
    assert entries == {name: person["job"] for name, person in LISTED.items() if name in PEOPLE}


@pytest.mark.soak
def test_a_form_with_a_token_and_results_on_two_pages(server):
    def search(seen):
        if seen.method == "GET":
            fields = (
                "<input type=hidden name=token value=t0><input type=search name=who><button>Search</button>"
            )
            return f"<form method=post>{fields}</form>"
        sent = dict(parse_qsl(seen.body.decode()))
        assert sent["token"] == "t0"
        # The stranger's row fills the first page for Ivy.
        if sent["who"] == "Ivy Stone":
            return table("Bo Marshall") + "<a href='/more?who=Ivy+Stone&page=2'>Next</a>"
        return table(sent["who"])

    make_fish(server)
    server["/"] = search
    server["/more"] = lambda seen: table(seen.query["who"])
    assert "phone: it agreed" in teach(server, "/")
    assert "617-555-0109" in data("phone") and "212-555-0777" not in data("phone")


@pytest.mark.soak
def test_rows_that_are_arrays(server):
    make_fish(server)
    server["/rows"] = lambda seen: {
        "query": seen.query["q"],
        "rows": [list(person.values()) for person in matching(seen.query["q"])[-1:]],
    }
    teach(server, "/rows?q=")
    assert "10 Pond Street" in data("address") and len(data("name-entry")) == 7
    assert 'json: "rows[*]"' in Path("new.yaml").read_text()


def test_arrays_are_named_by_their_columns_and_the_export_can_be_repeated(server):
    make_fish(server)
    server["/rows"] = lambda seen: {
        "columns": ["name", "phone", "address", "job"],
        "rows": [list(person.values()) for person in matching(seen.query["q"])],
    }
    for _ in range(2):
        said = ifish("teach", f"{server.url}/rows?q=", "--input=name", "--fish=people.fish", "--export=o.csv")
        assert "0 of 0" not in said.err
        assert PEOPLE["Ivy Stone"] in csv.DictReader(Path("o.csv").read_text("utf-8-sig").splitlines())
    assert "job:" in Path("o.yaml").read_text()


def test_the_only_row_of_a_table_is_taken_for_one_of_several(server):
    make_fish(server)
    server["/table"] = lambda seen: (
        f"<div class=results>{table(seen.query['q'].replace('Marsh', 'Marshall'))}</div>"
    )
    teach(server, "/table?q=")
    assert "//tr[column(" in Path("new.yaml").read_text()


def test_records_get_the_fields_of_the_fish_and_merge(server):
    make_fish(server, RECORDS)
    serve(server)
    teach(server, "/table?q=")
    people = {person["phone"]: person for person in data("person")}
    assert len(people) == 10
    assert people["617-555-0102"] == {
        "who": "Bo Marsh",
        "phone": "617-555-0102",
        "home": "3 Pond Street",
        "job": "Trade B",
    }


@pytest.mark.soak
def test_a_record_without_a_key_gets_no_further_field(server):
    make_fish(server, RECORDS.replace("{key: phone}", "{}"))
    serve(server)
    teach(server, "/cards?who=")
    assert len(data("person")) == 10 and all(len(person) == 3 for person in data("person"))


@pytest.mark.soak
def test_a_record_can_be_the_input(server):
    make_fish(server, RECORDS.replace("who:", "name:"))
    serve(server)
    teach(server, "/api?q=", "person")
    assert sum("job" in person for person in data("person")) == 6


@pytest.mark.soak
def test_what_led_to_a_value_is_recognised_too(server):
    make_fish(server)
    server["/reverse"] = lambda seen: {
        "owners": [n for n, p in LISTED.items() if p["phone"] == seen.query["phone"]]
    }
    assert "name: it agreed with the fish on 5 of 5" in teach(server, "/reverse?phone=", "phone")
    assert sorted(data("name")) == sorted(PEOPLE) and len(data("phone-entry")) == 5


@pytest.mark.soak
def test_a_name_among_other_words_still_tells_whose_row_it_is(server):
    make_fish(server)
    server["/list"] = lambda seen: [
        {"n": f"Dr {p['name']}", "t": p["phone"]} for p in matching(seen.query["q"])
    ]
    teach(server, "/list?q=")
    assert "617-555-0109" in data("phone") and "212-555-0777" not in data("phone")


@pytest.mark.parametrize(
    "page",
    [
        lambda seen: f"<h1>{seen.query['q']}</h1><p class=sign>Leo</p>",
        lambda seen: f"<h1>{seen.query['q']}</h1><footer><b>617-555-0102</b></footer>",
        "<ul>" + "".join(f"<li>{person['phone']}" for person in PEOPLE.values()),
    ],
    ids=["echo", "one number for all", "all numbers for all"],
)
def test_a_source_that_only_seems_to_agree_is_refused(server, page):
    make_fish(server)
    server["/other"] = page
    assert "recognised nothing" in teach(server, "/other?q=", status=1)
    assert not Path("new.yaml").exists()


def test_a_fish_without_findings_for_the_type_says_so(server):
    ifish("run", write("old.yaml", "seeds: [{name: Ann}]"), "--fish", "people.fish")
    assert "nothing to recognise" in teach(server, "/?q=", status=2)
    assert not server.log
