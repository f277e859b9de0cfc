"""Pages on which a plausible spec gives wrong rows in silence."""

import csv
from pathlib import Path

import pytest
from support import ifish, reply
from test_inferred_lists import WORDS, found, page
from test_inferred_lists import reply as source

from ifish_lang.authoring.infer.records import propose, propose_record
from ifish_lang.authoring.sources.curl import read_command
from ifish_lang.authoring.sources.shells import is_empty_shell
from ifish_lang.authoring.sources.tokens import is_credential
from ifish_lang.core.errors import Failure
from ifish_lang.lang.templates.selectors import xpath_selector

TOWNS = ["Berlin", "Paris", "Lyon", "Oslo", "Graz"]
PROSE = " ".join(WORDS * 3) + "."


def name(n):
    return f"{WORDS[n % 12].title()} {WORDS[n * 5 // 3 % 12]}"


def cards(inner, numbers):
    return page(
        "".join(f"<div class=job><h2><a href=/j/{n}>{name(n)}</a></h2>{inner(n)}</div>" for n in numbers)
    )


def columns(rows):
    return [[row[field] for row in rows] for field in rows[0]]


def sheet():
    return list(csv.DictReader(Path("o.csv").read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize("unpaid", [range(0, 40, 3), [23, 27]], ids=["seen", "only later"])
def test_a_missing_value_without_a_class_moves_no_other(unpaid):
    def inner(n):
        pay = f"<span>${n + 50},000</span>" * (n not in unpaid)
        return f"<p><span>{name(n + 3)} Ltd</span>{pay}<span>{TOWNS[n % 5]}</span><span>2026-03-{n:02}</span></p>"

    later = range(20, 30)
    for values in (None, {"pay": ["$51,000"], "town": ["Paris"]}):
        given = columns(found(propose([cards(inner, range(1, 11))], "job", values), cards(inner, later)))
        assert [None if n in unpaid else (n + 50) * 1000 for n in later] in given
        assert [TOWNS[n % 5] for n in later] in given


def test_a_missing_text_beside_another_is_placed_by_its_words_and_reported():
    def inner(n):
        return f"<span>{name(n + 3)} Inc</span>" * (n % 3 > 0) + f"<span>{TOWNS[n % 5]}</span>"

    proposal = propose([cards(inner, range(12))])
    assert [TOWNS[n % 5] for n in range(20, 30)] in columns(found(proposal, cards(inner, range(20, 30))))
    assert "Check the columns" in proposal.notes[0]


def test_lines_between_breaks_are_columns():
    def inner(n):
        return f"<p class=contact>High St {n}<br>{f'Tel. 030 12345{n}<br>' * (n % 3 > 0)}{TOWNS[n % 5]}</p>"

    rows = found(propose([cards(inner, range(9))]), cards(inner, [9, 10]))
    assert [row["phone"] for row in rows] == [None, "Tel. 030 1234510"]
    assert ["Graz", "Berlin"] in columns(rows)


@pytest.mark.parametrize("call", ["nth-value(p, 3, 'text date')", "nth-value(p, 1, 'money')", "nth-value(p)"])
def test_a_wrong_nth_value_says_what_it_takes(call):
    with pytest.raises(Failure, match="nth-value takes"):
        xpath_selector(call, {})(page("<p>a"))


def test_cards_on_sale_do_not_swallow_the_plain_ones():
    def card(n):
        price = f"<span><bdi><span>$</span>{n}.50</bdi></span>"
        sale = f"<del><span><bdi><span>$</span>99.00</bdi></span></del><span>Was $99.00.</span><ins>{price}</ins>"
        badge = "<span class=onsale>Sale!</span>" * (n % 3 == 1)
        shown = (
            f"{badge}<img src=/{n}.jpg><h2>{name(n)}</h2><span class=price>{sale if badge else price}</span>"
        )
        return f"<li class=product><a href=/p/{n}>{shown}</a><a href=?add={n}>Add</a></li>"

    shop = page(f"<ul>{''.join(map(card, range(1, 11)))}</ul>")
    assert [row["title"] for row in found(propose([shop]), shop)] == [name(n) for n in range(1, 11)]


@pytest.mark.parametrize(
    "sale",
    [
        "<p>Old price: <s>$99.00</s><p>Special price: <b>${}.50</b>",
        "<p>Price: <b>$99.00</b><p>Sale price: <b>${}.50</b>",
    ],
)
def test_price_is_the_current_one_of_a_labelled_sale(sale):
    def inner(n):
        return (sale if n % 3 == 1 else "<p>Price: <b>${}.50</b>").format(n)

    rows = found(propose([cards(inner, range(12))]), cards(inner, range(20, 26)))
    assert [row["price"] for row in rows] == [n + 0.5 for n in range(20, 26)]


@pytest.mark.parametrize(
    ("group", "row"),
    [
        ("<h2>{}</h2><ul>{}</ul>", "<li><a href=/u/{0}>{1}</a> <span class=phone>555-01{0}</span>"),
        ("<section><h2>{}</h2><table><tr><th>Name<th>Phone{}</table></section>", "<tr><td>{1}<td>555-01{0}"),
    ],
)
def test_a_heading_above_a_group_is_a_field(group, row):
    towns = {town: range(10 * place, 11 * place + 3) for place, town in enumerate(TOWNS[:3])}
    staff = page(
        "".join(group.format(town, "".join(row.format(n, name(n)) for n in ns)) for town, ns in towns.items())
    )
    assert [each["heading"] for each in found(propose([staff]), staff)] == [
        t for t in towns for _ in towns[t]
    ]


def repeated(template, count):
    return "".join(
        template.format(n=n, name=name(n), prose=f"{name(n)} {PROSE}") for n in range(1, count + 1)
    )


COMMENTS = repeated("<div class=c><b>{name}</b> <time>2026-01-0{n}</time><p>{prose}</p></div>", 8)
RELATED = repeated("<div class=card><a href=/p/{n}>{name}</a><i class=brand>B{n}</i><b>${n}.50</b></div>", 6)
INGREDIENTS = repeated("<li><span class=amount>{n}0 g</span> <span class=food>{name}</span>", 11)


@pytest.mark.parametrize(
    "part",
    [
        f"<section class=responses>{COMMENTS}</section>",
        f"<h2>You may also like</h2><div>{RELATED}</div>",
        f"<h2>Zutaten</h2><ul>{INGREDIENTS}</ul>",
        repeated("<div class=block><h2>{name}</h2><p>{prose}<p>{prose}</div>", 4),
        repeated("<h2>{name}</h2><p>{prose}", 4),
    ],
    ids=["comments", "related", "ingredients", "blocks", "sections"],
)
def test_a_page_about_one_thing_is_not_the_list_in_it(part):
    detail = page(f"<h1>Plum cake</h1><div class=summary><p>{PROSE}</div>{part}")
    [record] = found(propose([detail]), detail)
    assert (record["title"], record["summary"]) == ("Plum cake", PROSE)
    assert not record.keys() & {"brand", "date"}


def test_a_page_of_reviews_is_a_list():
    reviews = page(f"<h1>Reviews of kettles</h1><p>{PROSE}<div class=feedback>{COMMENTS}</div>")
    assert len(found(propose([reviews]), reviews)) == 8


def test_a_sidebar_of_comments_leaves_the_list_beside_it_a_list():
    blog = page(f"<h1>My blog</h1><div><h3>Recent comments</h3><p>{PROSE}</div><div>{RELATED * 2}</div>")
    assert propose([blog]).is_list


def test_a_label_before_a_group_of_fields_names_their_values():
    form = "<div><div><label>Seen:</label><p>Date: <input name=s0 value=2026-01-0{}></p></div></div><div>Some help</div>"
    pages = [page(f"<h1>{name(n)}</h1>{form.format(n)}") for n in (1, 2)]
    assert found(propose_record(pages, "user"), pages[1]) == [{"title": name(2), "seen": "2026-01-02"}]


def test_rows_that_share_a_key_on_a_later_page_stay_apart_or_are_reported(server):
    ids = {n: n for n in range(9)}

    def listing(seen):
        number = int(seen.query.get("page", 1))
        rows = "".join(f"<tr><td>{ids[n]}<td>{name(n)}<td>{n}" for n in range(3 * number - 3, 3 * number))
        return (
            f"<table><tr><th>ID<th>Name<th>Stock{rows}</table>"
            + f"<a rel=next href=?page={number + 1}>Next</a>" * (number < 3)
        )

    server["/l"] = listing
    ifish("teach", f"{server.url}/l", "-o", "keyed.yaml")
    ids[8] = 1
    assert "have the id 1, but differ in" in ifish("run", "keyed.yaml").err
    for _ in range(2):
        ifish("teach", f"{server.url}/l", "--export", "o.csv")
        assert sorted(row["name"] for row in sheet()) == sorted(map(name, range(9)))


def test_a_search_with_one_result_keeps_the_list_and_no_old_example(server):
    def search(seen):
        hits = range(1 if seen.query["q"] == "solo" else 4)
        return "<h1>Hits</h1>" + "".join(
            f"<div class=hit><h3>{name(n)}</h3><i class=town>{TOWNS[n]}</i></div>" for n in hits
        )

    server["/s"] = search
    for word in ("many", "solo"):
        ifish("teach", f"{server.url}/s?q={word}", "--input", f"word={word}", "--export", "o.csv")
    assert sheet() == [{"title": name(0), "town": "Berlin"}]
    [example] = Path("examples").iterdir()
    assert example.name in Path("o.yaml").read_text()


def test_the_next_chapter_is_no_next_page(server):
    server["/guide/*"] = lambda seen: (
        f"<h1>{seen.last}</h1><p>{PROSE}</p><a rel=next href={seen.last}-more>Next</a>"
    )
    assert "paginate" not in ifish("teach", f"{server.url}/guide/start").out


def test_a_csv_file_that_is_sent_as_plain_text(server):
    server["/a.csv"] = reply("id,name\n1,Ann\n2,Bob\n", type="text/plain")
    ifish("teach", f"{server.url}/a.csv", "--export", "o.csv")
    assert [row["name"] for row in sheet()] == ["Ann", "Bob"]


def test_an_empty_search_box_makes_no_shell():
    body = (
        f"<script src=s.js></script><main>{PROSE}</main><div class=modal><div id=search-results></div></div>"
    )
    assert not is_empty_shell(source(body).response)


def test_short_tokens_in_headers_and_removed_headers():
    assert is_credential("X-Shop-Zugang", "zq7x41", is_header=True)
    plain = {"X-Api-Version": "2024b1", "X-Format": "base64", "X-Shop": "12345", "X-Locale": "es-419"}
    assert not any(is_credential(*pair, is_header=True) for pair in plain.items())
    assert "no header Accept" in read_command("curl http://a.test -H 'Accept:'").notes[0]
