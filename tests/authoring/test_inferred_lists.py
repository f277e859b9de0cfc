"""Lists and records that teach finds without examples. Each spec is then held against other data."""

import json
from pathlib import Path

import pytest

from ifish_lang.authoring.infer.records import propose, propose_record
from ifish_lang.authoring.writer import write_yaml
from ifish_lang.content.response import Response
from ifish_lang.core.errors import UsageError
from ifish_lang.lang.compile.outputs import Variables
from ifish_lang.lang.spec.model import YAML, Source
from ifish_lang.lang.templates.selectors import Reply
from ifish_lang.runtime.loader import Loader

SITE = "http://shop.example"
LINKS = "".join(f"<li><a href=/c/{n}>Department of things {n}</a>" for n in range(60))
FILTERS = "".join(f"<li><a href='?b={n}'>Brand {n}</a> <span>({n})</span>" for n in range(40))
WORDS = "amber birch cedar dune elm fern gorse heath iris juniper kelp larch".split()


def page(body):
    around = f"<nav><ul>{LINKS}</ul></nav><div class=filters><ul>{FILTERS}</ul></div>"
    return reply(f"<title>Shop</title>{around}<div>{body}</div><footer><ul>{LINKS}</ul></footer>")


def reply(body, media_type="text/html"):
    if not isinstance(body, str):
        return reply(json.dumps(body), "application/json")
    return Reply(
        Response(f"{SITE}/list", 200, {"content-type": f"{media_type}; charset=utf-8"}, body.encode())
    )


def found(proposal, source):
    text = write_yaml({"services": {"s": {"request": SITE, "output": proposal.output}}})
    program = Loader(Path.cwd()).build([], {}, [Source("./s.yaml", YAML, text, "s.yaml")]).program
    output = program.definitions["s"].outputs[0]
    scope = Variables()
    scope.reply = source
    matches = output.matches(source, scope)
    if output.has_value:
        matches = [each for match in matches for each in output.transform(match, scope)]
    return [record for match in matches if (record := output.finish(match, scope, None, []))]


def things(first, count):
    """Every third has no maker."""
    return [
        {
            "name": f"Kettle {WORDS[n % 12]} {WORDS[n // 12 % 12]}",
            "link": f"/p/{n}",
            "maker": "" if n % 3 == 0 else f"{WORDS[n * 5 % 12].title()} Works",
            "price": n + 0.25,
        }
        for n in range(first, first + count)
    ]


def each(template, rows, maker="{}"):
    return "".join(
        template.format(**row | {"maker": row["maker"] and maker.format(row["maker"])}) for row in rows
    )


def in_threes(wrapper, template, rows, maker="{}"):
    return "".join(wrapper.format(each(template, rows[n : n + 3], maker)) for n in range(0, len(rows), 3))


ROW = "<tr><td><a href={link}>{name}</a><td>{maker}<td>${price}"
HEAD = "<tr><th>Name<th>Maker<th>Price"
CARD = "<h3><a href={link}>{name}</a></h3>{maker}<span class=price>${price}</span><button>Buy</button>"
GRID_HEAD = "<div><div>Model</div><div>Made by</div><div>Cost</div></div>"
MAKER = "<span class=maker>{}</span>"
LAYOUTS = {
    "table": lambda rows: f"<table>{HEAD}{each(ROW, rows)}<tfoot><tr><td>Total<td><td>$9</table>",
    "no header": lambda rows: f"<table>{each(ROW, rows)}</table>",
    "plain header under a title": lambda rows: (
        f"<table><tr><td colspan=2>May<td>2026<tr><td><b>Name</b><td><b>Maker</b><td><b>Price</b>{each(ROW, rows)}</table>"
    ),
    "layout table": lambda rows: f"<table><tr><td>Welcome<td><table>{HEAD}{each(ROW, rows)}</table></table>",
    "several tables": lambda rows: in_threes(f"<h2>More</h2><table>{HEAD}{{}}</table>", ROW, rows),
    "headings among the rows": lambda rows: "<table>{}</table>".format(in_threes("<tr><td><b>May</b><td><td>{}", ROW, rows)),
    "a table in each row": lambda rows: "<table>{}</table>".format(
        each("<tr><td><table><tr><td><a href={link}>{name}</a><td>{maker}<tr><td>${price}<td></table>", rows)
    ),
    "two rows each": lambda rows: "<table>{}</table>".format(
        each("<tr class=thing><td><a href={link}>{name}</a><tr><td>{maker} <b class=price>${price}</b>", rows, MAKER)
    ),
    "a table each": lambda rows: each(
        "<table><tr><th>Name<td><a href={link}>{name}</a>{maker}<tr><th>Price<td>${price}</table>",
        rows,
        "<tr><th>Maker<td>{}",
    ),
    "terms": lambda rows: "<dl>{}</dl>".format(
        each("<dt><a href={link}>{name}</a><dd>{maker} <i class=price>${price}</i>", rows, MAKER)
    ),
    "headings": lambda rows: each(
        "<h3><a href={link}>{name}</a></h3>{maker}<p class=price>${price}</p>", rows, "<p class=maker>{}</p>"
    ),
    "cards": lambda rows: in_threes("<div class=row>{}</div>", f"<div class=col-4>{CARD}</div>", rows, MAKER),
    "cards in cells": lambda rows: "<table>{}</table>".format(in_threes("<tr>{}", f"<td>{CARD}", rows, MAKER)),
    "grid": lambda rows: each(
        "<div><div><a href={link}>{name}</a></div><div>{maker}</div><div>${price}</div></div>", rows
    ),
    "grid with a header": lambda rows: f"<div>{GRID_HEAD}{LAYOUTS['grid'](rows)}</div>",
    "labels": lambda rows: "<ul>{}</ul>".format(
        each("<li><b>Name:</b> <a href={link}>{name}</a><br>{maker}<b>Price:</b> ${price}", rows, "<b>Maker:</b> {}<br>")
    ),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_list_is_found_and_holds_for_other_data(layout):
    proposal = propose([page(LAYOUTS[layout](things(10, 12)))])
    later = things(102, 7)
    records = found(proposal, page(LAYOUTS[layout](later)))
    expected = [{row["name"], SITE + row["link"], row["maker"] or None, row["price"]} for row in later]
    assert [set(record.values()) for record in records] == expected
    assert proposal.key == proposal.links[0] == "link"


@pytest.mark.parametrize("layout", ["table", "cards", "terms", "a table each"])
def test_examples_choose_and_name_the_fields(layout):
    wanted = {"title": [things(11, 1)[0]["name"]], "url": [f"{SITE}/p/11"]}
    proposal = propose([page(LAYOUTS[layout](things(10, 24)))], "kettle", wanted)
    later = things(102, 7)
    assert found(proposal, page(LAYOUTS[layout](later))) == [
        {"title": row["name"], "url": SITE + row["link"]} for row in later
    ]
    assert proposal.key == "url"


def test_headers_name_the_columns_and_nothing_is_lost():
    source = page(
        """<table><tr><th>#<th>Maker's "name" {{ 1 }}<th>Postcode<th>Version<th>Sum<th>Since
        <tr><td>1<td rowspan=2>Ann<td>01234<td>3.9<td>$5<td>24.12.2025
        <tr><td>2<td>11234<td>3.10<td>€6<td>25.12.2025</table>"""
    )
    proposal = propose([source])
    assert found(proposal, source)[1] == {
        "number": 2,
        "maker_s_name_1": "Ann",
        "postcode": "11234",
        "version": "3.10",
        "sum": "€6",
        "since": "2025-12-25",
    }
    assert proposal.key is None


def test_the_header_of_a_grid_names_its_fields():
    proposal = propose([page(LAYOUTS["grid with a header"](things(10, 6)))])
    assert set(proposal.output["fields"]) == {"model", "link", "made_by", "cost"}


def test_a_sale_gives_the_current_price():
    plain = LAYOUTS["cards"](things(10, 6))
    sale = page(plain.replace("$11.25", "<del>$11.25</del> <ins>$9.50</ins>"))
    for taught in (page(plain), sale):
        records = found(propose([taught]), sale)
        assert [record["price"] for record in records[:3]] == [10.25, 9.5, 12.25]
        assert list(records[0]) == ["title", "link", "maker", "price"]


@pytest.mark.parametrize("link", ["/p/1", "/p?position={n}"])
def test_a_shared_or_passing_link_is_no_key(link):
    rows = [row | {"link": link.format(n=n)} for n, row in enumerate(things(10, 6))]
    assert propose([page(LAYOUTS["table"](rows))]).key is None


@pytest.mark.parametrize("passing", ["?position={n}", "?_pos={n}&_sid=a1", "/ref=sr_1_{n}", ";jsessionid=A1"])
def test_the_key_is_a_link_without_its_passing_parts(passing):
    rows = [row | {"link": f"/p/{n}" + passing.format(n=n)} for n, row in enumerate(things(10, 6))]
    shop = page(LAYOUTS["table"](rows))
    proposal = propose([shop])
    assert [row[proposal.key] for row in found(proposal, shop)] == [f"{SITE}/p/{n}" for n in range(6)]


PEOPLE = [{"id": 7, "name": "Ann"}, {"id": 9, "name": "Bob"}, {"id": 4, "name": "Cy"}]


@pytest.mark.parametrize(
    "source",
    [
        reply(PEOPLE),
        reply({"facets": [{"a": n, "b": n, "c": n} for n in range(9)], "data": {"hits": PEOPLE}}),
        reply({"edges": [{"node": person} for person in PEOPLE]}),
        reply({"columns": ["id", "name"], "rows": [list(person.values()) for person in PEOPLE]}),
        reply([["id", "name"], *(list(person.values()) for person in PEOPLE)]),
        reply({f"p{person['id']}": person for person in PEOPLE}),
        reply("id;name\n7;Ann\n9;Bob\n4;Cy\n", "text/csv"),
        reply("<r><n>3</n>{}</r>".format("".join("<p id='{id}'><name>{name}</name></p>".format(**p) for p in PEOPLE)), "text/xml"),
        reply(f"<div id=app></div><script>window.STATE = {json.dumps({'people': PEOPLE})}</script>"),
    ],
)  # fmt: skip
def test_data_in_any_form(source):
    proposal = propose([source])
    records = found(proposal, source)
    assert [(int(record["id"]), record["name"]) for record in records] == [(7, "Ann"), (9, "Bob"), (4, "Cy")]
    assert proposal.key in ("id", "key")


def test_nested_values_are_columns_and_links_are_absolute():
    source = reply([{"by": {"name": name}, "tags": ["a", "b"], "url": f"/{name}"} for name in ("ann", "bob")])
    proposal = propose([source])
    assert found(proposal, source)[0] == {"by_name": "ann", "tags": ["a", "b"], "url": f"{SITE}/ann"}
    assert proposal.key == "url"


def test_a_feed_of_one_entry_is_a_list():
    source = reply(
        """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><id>urn:1</id><title>Hot</title>
        <link href="/1"/><category term="tea"/><summary>&lt;p&gt;Very&lt;/p&gt;</summary></entry></feed>""",
        "application/atom+xml",
    )
    proposal = propose([source])
    expected = {"id": "urn:1", "title": "Hot", "link": f"{SITE}/1", "category": ["tea"], "summary": "Very"}
    assert found(proposal, source) == [expected]
    assert proposal.is_list and proposal.key == "id"


def detail(name, facts, price):
    product = {"@type": "Product", "name": name, "offers": {"@type": "Offer", "price": price}}
    return page(
        f"<script type=application/ld+json>{json.dumps(product)}</script><h1>{name}</h1><table>{facts}</table>"
        f"<div class=related>{LAYOUTS['cards'](things(10, 6))}</div>"
    )


def test_detail_pages_give_the_union_of_their_fields():
    kettle = detail("Kettle", "<tr><th>Colour<td>blue<tr><th>Weight<td>1 kg", "24.90")
    pot = detail("Pot", "<tr><th>Weight<td>3 kg<tr><th>Lid<td>glass", "9.50")
    assert not propose([kettle]).is_list
    proposal = propose_record([kettle, pot], "product")
    assert found(proposal, pot) == [
        {"name": "Pot", "price": 9.5, "colour": None, "weight": "3 kg", "lid": "glass"}
    ]
    assert found(proposal, detail("Cup", "", "2.10"))[0]["name"] == "Cup"


def test_a_json_record_with_a_short_list_is_one_record():
    source = reply(
        {"id": 3, "name": "Pot", "reviews": [{"by": "Ann", "stars": 4}, {"by": "Bob", "stars": 5}]}
    )
    assert not propose([source]).is_list


def test_a_reply_without_records_says_what_it_is():
    with pytest.raises(UsageError, match="It is text/plain"):
        propose([reply("Hello", "text/plain")])
