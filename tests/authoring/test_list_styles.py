"""Lists as common generators and shops write them. No value that a reader sees may be lost or misplaced."""

import pytest
from test_inferred_lists import SITE, WORDS, found, page
from test_inferred_lists import reply as source
from test_teach_traps import PROSE, TOWNS, cards, columns, name

from ifish_lang.authoring.infer.records import propose

NUMBERS = range(3, 12)


def each(item, numbers=NUMBERS):
    return "".join(map(item, numbers))


def rows_of(reply):
    return found(propose([reply]), reply)


def table(head, cells):
    return page(f"<table>{head}{each(lambda n: f'<tr><td>{name(n)}{cells(n)}')}</table>")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (lambda n: f"<img src=/{n % 2}.svg alt={n % 2 == 0}>", lambda n: str(n % 2 == 0)),
        (lambda n: f"<span aria-label='{WORDS[n]}'></span>", WORDS.__getitem__),
        (lambda n: f"<i class='fa fa-{WORDS[n % 2]}'></i>", lambda n: f"fa fa-{WORDS[n % 2]}"),
        (lambda n: f"<input name=q{n} value={WORDS[n]}>", WORDS.__getitem__),
        (lambda n: f"<select><option>None<option selected>{WORDS[n]}</select>", WORDS.__getitem__),
    ],
)
def test_a_cell_without_text_gives_what_it_shows(cell, value):
    rows = rows_of(table("<tr><th>Name<th>State<th>Town", lambda n: f"<td>{cell(n)}<td>{TOWNS[n % 5]}"))
    assert [row["state"] for row in rows] == [value(n) for n in NUMBERS]


def test_equal_headers_are_named_by_those_above_them():
    head = "<tr><th rowspan=2>Town<th colspan=2>Men<th colspan=2>Women<tr><th>Old<th>Young<th>Old<th>Young"
    rows = rows_of(table(head, lambda n: each(lambda k: f"<td>{n * k}", range(1, 5))))
    assert rows[0] == {"town": name(3), "men_old": 3, "men_young": 6, "women_old": 9, "women_young": 12}


def test_a_card_gives_its_whole_title_its_stars_its_badge_and_its_id():
    def card(n):
        shown = f"{name(n)[:4]}..." if n % 3 else name(n)
        badge = "<span>New</span>" * (n % 4 == 0)
        stars = f"<p class=rating title='{n % 5} stars'></p>"
        return f"<li class=book data-sku=K{n}><a href=/buy>{badge}<h3 title='{name(n)}'>{shown}</h3>{stars}<b>${n}</b></a>"

    shop = page(f"<ul>{each(card)}</ul>")
    given = columns(rows_of(shop))
    assert [name(n) for n in NUMBERS] in given
    assert [f"{n % 5} stars" for n in NUMBERS] in given
    assert [None if n % 4 else "New" for n in NUMBERS] in given
    assert propose([shop]).key == "sku"


@pytest.mark.parametrize(
    ("around", "entry"),
    [
        ("<dl>{}</dl>", "<dt>{}<dd>{}"),
        ("<div>{}</div>", "<div class=item><h2><button>{}</button></h2><div class=answer>{}</div></div>"),
        (
            "<div><div role=row><span role=columnheader>Term</span><span role=columnheader>Use</span></div>{}</div>",
            "<div role=row><span role=cell>{}</span><span role=cell>{}</span></div>",
        ),
    ],
    ids=["glossary", "accordion", "roles"],
)
def test_each_term_stays_with_its_text(around, entry):
    pairs = [[name(n), " ".join(WORDS[n:] + WORDS[:n])] for n in NUMBERS]
    rows = rows_of(page(around.format("".join(entry.format(*pair) for pair in pairs))))
    assert [list(row.values()) for row in rows] == pairs


@pytest.mark.parametrize(
    "group",
    [
        "<li>{}<ul>{}</ul>",
        "<li><div class=group-title>{}</div><ul>{}</ul>",
        "<li><section><header><h2>{}</h2></header><ul>{}</ul></section>",
    ],
)
def test_a_group_gives_its_heading_however_that_is_marked(group):
    def person(n):
        return f"<li class=person><a href=/u/{n}>{name(n)}</a> <span class=phone>555-01{n}</span>"

    groups = each(lambda k: group.format(TOWNS[k], each(person, range(4 * k, 4 * k + 4))), range(3))
    assert [row["heading"] for row in rows_of(page(f"<ul>{groups}</ul>"))] == [
        TOWNS[n // 4] for n in range(12)
    ]


def test_an_optional_link_moves_no_other():
    def links(n):
        return f"<p><a href=/pdf/{n}>pdf</a> {f'<a href=/htm/{n}>html</a>' * (n % 2)} <a href=/o/{n}>other</a></p>"

    given = columns(rows_of(cards(links, NUMBERS)))
    assert [f"{SITE}/htm/{n}" if n % 2 else None for n in NUMBERS] in given
    assert [f"{SITE}/o/{n}" for n in NUMBERS] in given


def test_plain_texts_keep_their_columns_when_either_is_missing_only_later():
    def texts(n):
        firm = f"<span>{name(n + 3)} Inc</span>" * (n not in (22, 25))
        return f"<p>{firm}{f'<span>{TOWNS[n % 5]}</span>' * (n != 27)}</p>"

    later = range(20, 32)
    given = columns(found(propose([cards(texts, range(12))]), cards(texts, later)))
    assert [None if n == 27 else TOWNS[n % 5] for n in later] in given
    assert [None if n in (22, 25) else f"{name(n + 3)} Inc" for n in later] in given


def test_a_page_with_the_parts_of_one_thing_is_a_record_despite_its_gallery():
    others = each(lambda n: f"<div class=tile><a href=/r/{n}>{name(n)}</a><p class=time>{n} min</p></div>")
    parts = f"<h1>Soup</h1><h2>Ingredients</h2><p>Water<h2>Method</h2><p>{PROSE}"
    assert not propose([page(f"{parts}<h2>Warm dishes</h2><div>{others}</div>")]).is_list


def test_a_mark_before_some_titles_is_no_label():
    def topic(n):
        mark = "<span>Sticky:</span> " * (n < 7)
        return f"<li class=topic><h3>{mark}<a class=title href=/t/{n}>{name(n)}</a></h3><p class=views>{n}"

    rows = rows_of(page(f"<ul>{each(topic, range(3, 15))}</ul>"))
    assert [row["link"] for row in rows] == [f"{SITE}/t/{n}" for n in range(3, 15)]


def test_a_link_that_leads_back_to_its_page_of_the_list_keeps_its_key():
    def listed(numbers, back):
        return source(
            each(lambda n: f"<li class=hit><a href=/p/{n}{back}>{name(n)}</a> <b>${n}</b>", numbers)
        )

    proposal = propose([listed(range(5), ""), listed(range(5, 10), "?back=p2")])
    assert found(proposal, listed([4, 5], "?back=p2"))[0][proposal.key] == f"{SITE}/p/4"


def test_a_page_of_a_manual_is_one_record_and_its_title_has_no_anchor():
    blocks = ["<p>Set it up.</p>", "<pre>run it</pre>", "<ul><li>One<li>Two</ul>", f"<p>{PROSE}</p>"]
    sections = each(lambda n: f"<h2>{name(n)}</h2>" + each(lambda k: blocks[k * n % 7 % 4], range(n)))
    rows = rows_of(page(f"<h1>Kettles<a href=#top>¶</a></h1>{sections}"))
    assert [row["title"] for row in rows] == ["Kettles"]


@pytest.mark.parametrize("fact", ["<span>{0} {1}</span>", "<span><i class=icon-{1}></i> {0}</span>"])
def test_figures_go_by_their_units_or_icons(fact):
    def facts(n):
        shown = {"beds": n % 4 > 0, "baths": True, "cars": n % 5 > 0}
        return f"<p>{''.join(fact.format(n + ord(unit[0]) + 7 * len(unit), unit) for unit in shown if shown[unit])}</p>"

    later = range(10, 21)
    given = columns(found(propose([cards(facts, range(1, 13))]), cards(facts, later)))
    filled = [[value is not None for value in column] for column in given[2:]]
    assert filled == [[n % 4 > 0 for n in later], [True] * 11, [n % 5 > 0 for n in later]]


@pytest.mark.parametrize(
    "row",
    [
        "<tr data-href=d/{0}.pdf><td>{1}",
        "<tr onclick=\"location.href='/d/{0}.pdf'\"><td>{1}",
        "<tr><td><a href=\"javascript:show('d/{0}.pdf')\">{1}</a>",
        "<tr><td><a href=# onclick=\"window.open('/d/{0}.pdf', 'new')\">{1}</a>",
    ],
)
def test_a_row_that_a_script_opens_has_its_link(row):
    rows = rows_of(
        page(f"<table><tr><th>Name<th>Year{each(lambda n: row.format(n, name(n)) + '<td>1990')}</table>")
    )
    assert [row["link"] for row in rows] == [f"{SITE}/d/{n}.pdf" for n in NUMBERS]


def test_a_header_that_each_cell_repeats_is_no_part_of_its_value():
    rows = rows_of(table("<tr><th>Name<th>Net sum", lambda n: f"<td><b>Net sum:</b> <span>{n}.5</span>"))
    assert [row["net_sum"] for row in rows] == [n + 0.5 for n in NUMBERS]


def test_a_line_keeps_the_text_before_its_link():
    lines = each(lambda n: f"2026-03-{n:02} <a href=/d/{n}>No. {n}</a> {name(n)}<br>")
    assert [f"2026-03-{n:02}" for n in NUMBERS] in columns(rows_of(source(f"<p>{lines}")))


def test_a_few_cards_count_for_more_than_many_filters_and_one_may_have_a_larger_heading():
    def card(n):
        tag = "h3" if n else "h2"
        return f"<div class=product><{tag}><a href=/p/{n}>{name(n)}</a></{tag}><b class=price>${n}</b></div>"

    filters = each(lambda n: f"<li><a href=?brand={n}>Brand {name(n)}</a> ({n})", range(40))
    rows = rows_of(source(f"<main><ul>{filters}</ul><div>{each(card, range(4))}</div></main>"))
    assert [row["title"] for row in rows] == [name(n) for n in range(4)]


@pytest.mark.parametrize("count", [1, 2])
def test_a_page_that_counts_its_few_results_is_a_list(count):
    rows = each(lambda n: f"<tr><td>{name(n)}<td>{TOWNS[n]}", range(count))
    about = f"<p>Shape: plain<p>Export: all<p>{PROSE * 3}"
    body = f"<h1>People</h1><h3>{count} rows where name has a</h3><table><tr><th>Name<th>Town{rows}</table>{about}"
    assert rows_of(source(body)) == [{"name": name(n), "town": TOWNS[n]} for n in range(count)]


PEOPLE = [{"id": n, "name": name(n)} for n in range(7)]


@pytest.mark.parametrize(
    "body",
    [
        {"staff": {"sales": PEOPLE[:3], "board": [], "works": PEOPLE[3:]}},
        {"site": "x", "table": {"id": list(range(7)), "name": [name(n) for n in range(7)]}},
        {"results": PEOPLE, "related": PEOPLE[:2]},
    ],
    ids=["groups", "columns", "envelope"],
)
def test_json_gives_all_its_rows(body):
    assert rows_of(source(body)) == PEOPLE


def test_suggestions_do_not_stand_in_for_empty_results():
    assert not propose([source({"results": [], "suggestions": PEOPLE})]).is_list
