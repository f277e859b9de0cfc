import asyncio
import json
from pathlib import Path

import pytest
from support import data, ifish, redirect, reply

import ifish_lang

ITEM = """<html lang=de><title>{name} | Shop</title><nav><a href=/>Shop</a> <span>{name}</span></nav>
<main class="mt-4 css-1x9k2a"><h1 class=product-name>{name}</h1>{extra}
<table><tr><th>Weight<td>{weight} kg<tr><th>Price<td>{price}&nbsp;€<tr><th>Since<td>{since}</table>
<p>Made by {maker} since 1920.<p><b>Colour:</b> {colour}
<ul class=features>{features}</ul><ul class=links><li>Help<li>Jobs</ul><a rel=next href=/item/18>Next</a></main>"""
KETTLE = {"name": "Tom’s blue  kettle", "extra": "", "weight": "1,2", "price": "24,90", "since": "24.12.2025"}
KETTLE |= {"maker": "Hot &amp; Co", "colour": "blue", "features": "<li>Quick<li>Quiet<li>Light"}
POT = {"name": "Pot", "extra": "<p>New!</p>", "weight": "11", "price": "1.299,00", "since": "01.02.2026"}
POT |= {"maker": "Ann Lee", "colour": "dark red", "features": "<li>Deep"}


def teach(url, *words, status=0):
    result = ifish("teach", url, *words, "-o", "s.yaml", status=status)
    if status == 0:
        assert "warning" not in ifish("check", "s.yaml").err and "1 passed" in ifish("test", "s.yaml").out
    return result


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Tom's blue kettle"], ["Pot"]),
        (["24,90 €"], [1299]),
        (["24,90"], [1299]),
        (["24.12.2025"], ["2026-02-01"]),
        (["1,2 kg"], ["11 kg"]),
        (["Hot & Co"], ["Ann Lee"]),
        (["Hot &amp; Co"], ["Ann Lee"]),
        (["Quick", "Quiet"], ["Deep"]),
    ],
)
def test_what_is_taught_on_one_page_is_found_on_the_next(server, values, expected):
    server["/item/17"], server["/item/18"] = ITEM.format(**KETTLE), ITEM.format(**POT)
    teach(f"{server.url}/item/17", "--input", "item=17", *(f"x={value}" for value in values))
    ifish("run", "s.yaml", "--seed", "item=18")
    assert data("x") == expected
    assert not any(word in Path("s.yaml").read_text() for word in ("nth", "css-1x", "mt-4", "paginate"))


def test_the_spec_is_what_a_person_would_write(server):
    server["/item/17"] = ITEM.format(**KETTLE)
    said = teach(
        f"{server.url}/item/17", "name=Tom's blue kettle", "price=24,90 €", "feature=Quick", "feature=Quiet"
    )
    assert '{type: name, css: ".product-name", first: true}' in said.out
    assert "//th[normalize-space()='Price']/following-sibling::td[1]" in said.out
    assert "feature: 3 values" in said.out and "`ifish run s.yaml`" in said.err


def listing(server, pager):
    def page(number):
        rows = "".join(
            f"<div class='card c{n}'><h2><a href=/p/{n}>Thing {n}</a></h2>{'<i>Sale</i>' * (n % 2)}"
            + f"<span class=price>${n},000.50</span>" * (n != 5)
            + "</div>"
            for n in range(3 * number - 2, 3 * number + 1)
        )
        return f"<div class=ad><h2><a href=/ad>Ad</a></h2></div><main>{rows * (number < 5)}</main>{pager(number)}"

    server["/list"] = lambda seen: page(int(seen.query.get("page", 1)))
    server["/list/*"] = lambda seen: page(int(seen.last))


def numbers(current, url):
    links = (
        f"<b class=current>{n}</b>" if n == current else f"<a href={url}{n}>{n}</a>" for n in range(1, 5)
    )
    return f"<p class=pages>{''.join(links)}</p>"


@pytest.mark.parametrize(
    "pager",
    [
        lambda n: f"<a rel=next href=?page={n + 1}>→</a>" * (n < 4),
        lambda n: "<a href=/list>Zurück</a>" * (n > 1) + f"<a href=/list/page/{n + 1}>Weiter »</a>" * (n < 4),
        lambda n: f"<li class=next><a href=?page={n + 1}>›</a></li><a href=?page=4>Last »</a>" * (n < 4),
        lambda n: numbers(n, "?page="),
        lambda n: numbers(n, "/list/page/"),
    ],
)
def test_a_paged_list_becomes_records(server, pager):
    listing(server, pager)
    said = teach(
        f"{server.url}/list", "--rows", "product", "name=Thing 2", "price=$2,000.50", f"url={server.url}/p/2"
    )
    assert "On the first 2 pages" in said.out
    ifish("run", "s.yaml")
    expected = [
        {"name": f"Thing {n}", "price": n * 1000 + 0.5 if n != 5 else None, "url": f"{server.url}/p/{n}"}
        for n in range(1, 13)
    ]
    assert data("product") == sorted(expected, key=lambda row: row["name"] + '"')


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><th>Term<th>Sense<tr><td>ant<td>small<tr><td>bee<td>busy<tr><td>cat<td>lazy</table><table><tr><td>x<td>y<td>z</table>",
        "<table><tr><th>Term<th>Sense<tr><td colspan=2>Insects<tr><td>ant<td>small<tr><td>bee<td>busy<tr><td colspan=2>Pets<tr><td>cat<td>lazy</table>",
        "<dl><dt>ant<dd>small<dt>bee<dd>busy<dt>cat<dd>lazy</dl>",
        "<ul id=menu><li>Home<li>Help</ul><ul class=words><li>ant: small<li>bee: busy<li>cat: lazy</ul>",
        "<h3>ant</h3><p>small</p><h3>bee</h3><p>busy</p><h3>cat</h3><p>lazy</p><p>The end</p>",
        reply("<r xmlns='urn:r' xmlns:d='urn:d'><w t='ant'><d:s>small</d:s></w><w t='bee'><d:s>busy</d:s></w><w t='cat'><d:s>lazy</d:s></w></r>", type="text/xml"),
        {"n": 3, "hit-list": [{"t": t, "about": {"senses": [s]}} for t, s in [("ant", "small"), ("bee", "busy"), ("cat", "lazy")]]},
        {"a1": {"t": "ant", "s": "small"}, "b2": {"t": "bee", "s": "busy"}, "c3": {"t": "cat", "s": "lazy"}},
        '<div id=app></div><script>window.STATE = {"w": [{"t": "ant", "s": "small"}, {"t": "bee", "s": "busy"}, {"t": "cat", "s": "lazy"}]}; go()</script>',
    ],
)  # fmt: skip
def test_records_in_any_form(server, page):
    server["/"] = page
    teach(server.url, "--rows", "word", "term=bee", "sense=busy")
    ifish("run", "s.yaml")
    assert {row["term"]: row["sense"] for row in data("word")} == {
        "ant": "small",
        "bee": "busy",
        "cat": "lazy",
    }


def test_structured_data_is_preferred_and_found_by_its_type(server):
    def page(name, *before):
        graph = {"@graph": [*before, {"@type": "Product", "name": name}]}
        return f'<script type="application/ld+json">{json.dumps(graph)}</script><div><b>{name}</b></div>'

    server["/1"], server["/2"] = page("Kettle"), page("Pot &amp; lid", {"@type": "WebSite", "name": "Shop"})
    assert "ld+json" in teach(f"{server.url}/1", "--input", "id=1", "name=Kettle").out
    ifish("run", "s.yaml", "--seed", "id=2")
    assert data("name") == ["Pot & lid"]


@pytest.mark.parametrize("onward", [lambda n: {"next": f"/?at={n}"}, lambda n: {"meta": {"next_at": str(n)}}])
def test_json_is_paged_after_a_redirect(server, onward):
    def page(seen):
        at = int(seen.query.get("at", 0))
        return {"ids": [f"n{at}", f"n{at + 1}"], **(onward(at + 2) if at < 4 else {})}

    server["/"], server["/old"] = page, lambda seen: redirect(seen.target.replace("old", ""))
    teach(server.url + "/old", "id=n0", "id=n1")
    ifish("run", "s.yaml")
    assert data("id") == [f"n{n}" for n in range(6)]


@pytest.mark.parametrize("value", ["01234", "03/04/2026", "1.299", "4006381333931", "3.1.4"])
def test_what_is_not_surely_a_number_or_date_stays_text(server, value):
    server["/"] = f"<p class=code>{value}"
    assert ifish_lang.teach(server.url, {"x": value}).found == {"x": [value]}


def test_it_teaches_inside_another_event_loop_as_in_a_notebook(server):
    async def cell():
        return ifish_lang.teach(server.url, {"x": "Kettle"}).found

    server["/"] = "<h1>Kettle</h1>"
    assert asyncio.run(cell()) == {"x": ["Kettle"]}


def test_examples_of_two_sorts(server):
    server["/"] = (
        "<h4>Menu</h4><div class=steps><h4>Dough</h4><p class=step>Mix<h4>Top</h4><p class=step>Slice</div>"
    )
    assert ifish_lang.teach(server.url, {"x": ["Dough", "Mix"]}).found == {
        "x": ["Dough", "Mix", "Top", "Slice"]
    }


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["/", "x=Blue kettel"], 2, "closest text is 'Blue kettle'"),
        (["/app", "x=Blue kettle"], 2, "--render"),
        (["/", "x="], 2, "is empty"),
        (["/app"], 2, "add --render"),
        (["/", "Blue"], 2, "needs a name and a value"),
        (["/", "x=Blue kettle", "--input", "id=17"], 2, "not in the URL"),
        (["/gone", "x=y"], 1, "404"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(server, words, status, message):
    server["/"], server["/app"] = "<h1>Blue kettle</h1>", "<div id=app></div><script src=/app.js></script>"
    assert message in teach(server.url + words[0], *words[1:], status=status).err
    assert not list(Path().glob("*.yaml"))


def test_an_existing_file_stays(server):
    Path("s.yaml").write_text("mine")
    assert "exists" in teach(server.url, "x=y", status=2).err and Path("s.yaml").read_text() == "mine"


def test_a_pages_text_cannot_become_a_template(server):
    server["/*"] = "<p>{{ secrets.a }} it's \\d: Kettle }} {{ 1 }}</p>"
    teach(server.url + "/?q={{x}}", "x=Kettle")
    ifish("run", "s.yaml")
    assert data("x") == ["Kettle"]


@pytest.mark.soak
def test_a_rendered_page(server):
    server["/"] = "<body><script>document.body.innerHTML = '<h1>' + 'Ket' + 'tle</h1>'</script>"
    assert "render: true" in teach(server.url, "x=Kettle", "--render").out
    ifish("run", "s.yaml")
    assert data("x") == ["Kettle"]
