"""What teach and repair make of codes, prices, sales and merged cells."""

from pathlib import Path

import pytest
from support import data, ifish, write

from ifish_lang import teach

PLAIN = "<span class=price>${now}.00</span>"
SALES = [
    "<span class=price><del>${was}.00</del> <ins>${now}.00</ins></span>",
    "<span class=price>Was <s>${was}.00</s> now ${now}.00 (-20%)</span>",
    "<del class=was>${was}.00</del><span class=price-now>${now}.00</span>",
    "<del><span class=price>${was}.00</span></del> <ins><span class=price>${now}.00</span></ins>",
    "<span class=price style='text-decoration:line-through'>${was}.00</span> <em>${now}.00</em>",
    "<span class='price old'>${was}.00</span> <span class=price>${now}.00</span>",
    "<style>.x{{text-decoration:line-through}}</style><span class=price><i class=x>${was}.00</i>${now}.00</span>",
]


def shop(sale, reduced):
    prices = ((sale if n in reduced else PLAIN).format(was=40 + n, now=20 + n) for n in range(4))
    return "".join(f"<div class=ware><h2>Ware {n}</h2>{price}</div>" for n, price in enumerate(prices))


def column(lesson, name):
    return [row[name] for rows in lesson.found.values() for row in rows]


@pytest.mark.parametrize("sale", SALES)
@pytest.mark.parametrize("example", [0, 1], ids=["plain", "reduced"])
def test_a_sale_on_the_taught_page_gives_the_current_prices(server, sale, example):
    server["/"] = shop(sale, [1, 2])
    lesson = teach(server.url, {"name": f"Ware {example}", "price": f"${20 + example}.00"}, rows="ware")
    assert column(lesson, "price") == [20, 21, 22, 23]


@pytest.mark.parametrize("sale", SALES)
def test_a_later_sale_gives_the_current_prices(server, sale):
    server["/"] = shop(sale, [])
    teach(server.url, {"name": "Ware 0", "cost": "$20.00"}, rows="ware").save("s.yaml")
    server["/"] = shop(sale, [0, 3])
    ifish("run", "s.yaml")
    assert sorted(row["cost"] for row in data("ware")) == [20, 21, 22, 23]


def test_a_price_that_was_taught_in_a_sale_outlasts_it(server):
    server["/"] = SALES[0].format(was=40, now=20)
    teach(server.url, {"price": "$20.00"}).save("s.yaml")
    server["/"] = PLAIN.format(now=40)
    ifish("run", "s.yaml")
    assert data("price") == [40]


def test_a_sale_of_a_unit_price_gives_the_new_unit_price(server):
    server["/"] = "<p><span class=unit-price>$40.00</span>"
    teach(server.url, {"price": "$40.00"}).save("s.yaml")
    server["/"] = "<p><s class=unit-price>$40.00</s> <span class=unit-price>$20.00</span>"
    ifish("run", "s.yaml")
    assert data("price") == [20]


def test_an_old_price_can_be_taught_and_shipping_is_no_price(server):
    server["/"] = shop(SALES[2], [1, 2])
    assert column(teach(server.url, {"name": "Ware 1", "was": "$41.00"}, rows="w"), "was") == [
        None,
        41,
        42,
        None,
    ]
    server["/"] = shop("<s class=price>${was}.00</s> Sold out <b>$4.00</b>", [1])
    lesson = teach(server.url, {"name": "Ware 0", "price": "$20.00"}, rows="ware")
    assert column(lesson, "price") == [20, None, 22, 23]


def listing(texts):
    return "".join(f"<li class=row><b>Row {n}</b> <i class=x>{text}</i>" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("texts", "example", "expected"),
    [
        (["3.9", "3.10", "3.1"], "3.9", ["3.9", "3.10", "3.1"]),
        (["3000", "0800"], "3000", ["3000", "0800"]),
        (["1,299", "9.50"], "1,299", [1299, 9.5]),
        (["1.299", "9,50"], "1.299", [1299, 9.5]),
        (["12000", "85"], "12000", [12000, 85]),
        (["$1.2B", "$950M"], "$1.2B", [1_200_000_000, 950_000_000]),
        (["$24<sup>95</sup>", "$7"], "$24.95", [24.95, 7]),
        (["$5 monthly", "$50 yearly"], "$5 monthly", ["$5 monthly", "$50 yearly"]),
    ],
)
def test_a_field_has_one_convention(server, texts, example, expected):
    server["/"] = listing(texts)
    assert column(teach(server.url, {"name": "Row 0", "x": example}, rows="row"), "x") == expected


def test_the_second_page_has_a_say(server):
    first = listing(["3.9", "3.1"]) + "<a rel=next href=?page=2>Next</a>"
    server["/"] = lambda seen: listing(["3.10", "4.2"]).replace("Row", "Item") if seen.query else first
    lesson = teach(server.url, {"name": "Row 0", "x": "3.9"}, rows="row")
    assert column(lesson, "x") == ["3.9", "3.1", "3.10", "4.2"]


@pytest.mark.parametrize(("taught", "later"), [(["3.9", "3.1"], "3.10"), (["2000", "3000"], "0800")])
def test_a_later_value_loses_no_digit(server, taught, later):
    server["/"] = listing(taught)
    teach(server.url, {"name": "Row 0", "x": taught[0]}, rows="row").save("s.yaml")
    server["/"] = listing([taught[0], later])
    ifish("run", "s.yaml")
    assert {str(row["x"]) for row in data("row")} == {taught[0], later}


MERGED = """<tr><td rowspan=2>Oslo<td>Ann<td>early<tr><td>Bo<td rowspan=2>late<tr><td>Rome<td>Cy
<tr><td colspan=3>Abroad<tr><td colspan=2>Vacant<td>night"""


@pytest.mark.parametrize("head", ["<tr><th>City<th>Name<th>Shift", ""])
@pytest.mark.parametrize("example", [("Oslo", "Ann", "early"), ("Oslo", "Bo", "late")])
def test_a_merged_cell_counts_in_each_row_and_column(server, head, example):
    server["/"] = f"<table>{head}{MERGED}</table>"
    lesson = teach(server.url, dict(zip(("city", "name", "shift"), example, strict=True)), rows="duty")
    assert [" ".join(row.values()) for row in lesson.found["duty"]] == [
        "Oslo Ann early",
        "Oslo Bo late",
        "Rome Cy late",
        "Vacant Vacant night",
    ]


def test_columns_may_later_merge_and_move(server):
    server["/"] = "<table><tr><th>City<th>Name<tr><td>Oslo<td>Ann<tr><td>Rome<td>Cy</table>"
    teach(server.url, {"city": "Oslo", "name": "Ann"}, rows="duty").save("s.yaml")
    server["/"] = "<table><tr><th>Name<th>City<tr><td>Ann<td rowspan=2>Oslo<tr><td>Bo</table>"
    ifish("run", "s.yaml")
    assert data("duty") == [{"city": "Oslo", "name": "Ann"}, {"city": "Oslo", "name": "Bo"}]


SPEC = """
    services:
      shop:
        request: $url/
        output: {type: ware, css: .ware, fields: {name: h2, price: {css: .price, value: "{{ item | number }}"}}}
"""


def redesign(server, price):
    server["/"] = shop(PLAIN.replace("now", "was"), range(4))
    ifish("run", write("s.yaml", SPEC, url=server.url))
    server["/"] = shop(price, range(4)).replace("class=ware", "class=card").replace("price", "sum")
    ifish("run", "--refresh", status=None)


@pytest.mark.parametrize("sale", SALES)
def test_repair_takes_the_current_price(server, sale):
    redesign(server, sale)
    ifish("repair", "--apply")
    ifish("run")
    assert sorted(row["price"] for row in data("ware")) == [20, 21, 22, 23]


@pytest.mark.parametrize(
    ("price", "doubt"),
    [
        ("<b class=a>${was}.00</b> <b class=b>${now}.00</b>", "lower price"),
        ("<b class=a>€{now}.00</b>", "price"),
    ],
)
def test_repair_refuses_a_list_price_and_another_currency(server, price, doubt):
    redesign(server, price)
    text = Path("s.yaml").read_text()
    assert doubt in ifish("repair", "--apply", status=1).err
    assert Path("s.yaml").read_text() == text
