"""Repair keeps a list whole, mends what it can, and is settled by a value that the user sees."""

from pathlib import Path

import pytest
from support import data, failures, ifish, write

from ifish_lang import Fish

SPEC = """
    services:
      shop:
        request: $url/
        output:
          type: ware
          css: .ware
          fields:
            name: h2
            maker: .maker
            price: {css: .price, value: "{{ item | number('de') }}"}
"""
OLD = "<div class=ware><h2>Ware {n}</h2><p class=maker>Maker {n}</p><p class=price>1{n},50 €</p></div>"
# The prices are in another currency, and their old class now has the weight.
NEW = "<li class=tile><h3>Ware {n}</h3><i class=by>Maker {n}</i><b class=sum>${n}.25</b><p class=price>2 kg</li>"


def cards(card, count=4):
    return "<h1>Shop</h1><ul>" + "".join(card.format(n=n) for n in range(count)) + "</ul>"


def redesign(server, old, new, spec=SPEC):
    server["/"] = old
    ifish("run", write("s.yaml", spec, url=server.url))
    server["/"] = new
    ifish("run", "--refresh", status=None)


def wares(count=4, **more):
    return [
        {"name": f"Ware {n}", "maker": f"Maker {n}", **{name: value(n) for name, value in more.items()}}
        for n in range(count)
    ]


def test_a_field_that_is_left_is_no_column_until_a_value_settles_it(server):
    redesign(server, cards(OLD), cards(NEW))
    said = ifish("repair", "--apply", status=1)
    assert "ifish repair shop price=VALUE --apply" in said.err
    assert "Before:" in said.out and "10.5" in said.out and "After:" in said.out
    for _ in range(2):
        assert "shop has lost 1 field in a redesign: price" in ifish("run").err
    assert data("ware") == wares()
    assert "price=VALUE" in ifish("repair", status=1).err
    ifish("repair", "shop", "price=2.25", "--apply")
    assert "has lost" not in ifish("run").err
    assert data("ware") == wares(price=lambda n: n + 0.25) and not failures()


def test_a_value_settles_a_field_at_once_and_the_rows_are_data(server):
    redesign(server, cards(OLD), cards(NEW))
    with Fish("s.fish") as fish:
        [partial] = fish.repair()
        [whole] = fish.repair("shop", {"price": "$1.25"})
    assert [each["name"] for each in partial.left] == ["price"] and partial.after == wares()
    assert whole.before == wares(price=lambda n: n + 10.5)
    assert whole.after == wares(price=lambda n: n + 0.25) and not whole.left


def test_a_name_without_a_value_removes_the_field(server):
    redesign(server, cards(OLD), cards(NEW))
    ifish("repair", "shop", "price=", "--apply")
    ifish("run")
    assert data("ware") == wares() and "price" not in Path("s.yaml").read_text()


def test_values_that_settle_nothing_are_refused(server):
    redesign(server, cards(OLD), cards(NEW.replace("2 kg", "$2.25")))
    assert "two places" in ifish("repair", "shop", "price=2.25", status=2).err
    assert "no place" in ifish("repair", "shop", "price=77", status=2).err
    assert "did you mean" in ifish("repair", "shop", "prise=1", status=2).err
    assert "name the service" in ifish("repair", "price=1", status=2).err
    assert ".sum" in ifish("repair", "shop", "price=2.25", "price=3.25").out


def test_a_key_is_never_left(server):
    redesign(server, cards(OLD), cards(NEW), SPEC + "    types: {ware: {key: price}}\n")
    assert "needs it" in ifish("repair", "--apply", status=1).err
    assert "needs ware.price" in ifish("repair", "shop", "price=", "--apply", status=1).err
    assert "css: .ware" in Path("s.yaml").read_text()


def test_a_field_of_some_rows_does_not_stay_empty_in_silence(server):
    spec = SPEC + "            badge: .badge\n"
    old = cards(OLD).replace("</div>", "<em class=badge>New</em></div>", 1)
    redesign(server, old, cards(OLD.replace("ware", "tile")), spec)
    assert "badge=VALUE" in ifish("repair", status=1).err


JSON_ROWS = "{type: ware, json: items, fields: {name: name, maker: maker}}"
HTML_ROWS = "{type: ware, css: .ware, fields: {name: h2, maker: .maker}}"
KEYED = (
    "{type: ware, json: items, value: '{{ item | items | list }}', fields: {name: '[0]', maker: '[1].maker'}}"
)


def keyed(count):
    return {f"Ware {n}": {"by": f"Maker {n}", "stock": n} for n in range(count)}


def table(count):
    rows = "".join(f"<tr><td>Ware {n}<td>Maker {n}" for n in reversed(range(count)))
    return f"<table><tr><th>Name<th>Maker{rows}</table>"


@pytest.mark.parametrize("at_first", [1, 4])
@pytest.mark.parametrize(
    ("output", "old", "new"),
    [
        (JSON_ROWS, {"items": wares(1)}, lambda count: {"hits": wares(count)[::-1]}),
        (HTML_ROWS, cards(OLD, 1), lambda count: cards(NEW, count)),
        (HTML_ROWS, cards(OLD, 1), table),
        ("{type: ware, json: 'items[].name'}", {"items": wares(1)}, lambda count: {"hits": wares(count)}),
        ("{type: ware, css: h2}", cards(OLD, 1), lambda count: cards(NEW, count)),
    ],
    ids=["json", "cards", "table", "json values", "html values"],
)
def test_a_list_of_one_row_stays_a_list(server, output, old, new, at_first):
    redesign(server, old, new(at_first), f"services: {{shop: {{request: $url/, output: {output}}}}}")
    ifish("repair", "--apply")
    server["/"] = new(5)
    ifish("run", "--refresh")
    assert data("ware") == (wares(5) if "fields" in output else [row["name"] for row in wares(5)])


@pytest.mark.parametrize("row", [dict, lambda **cells: list(cells.values())], ids=["objects", "arrays"])
def test_a_field_that_held_a_list_of_one_stays_a_list(server, row):
    def rows(make, *tags):
        return [make(title=f"Ware {n}", labels=[f"tag {n}", *tags]) for n in range(4)]

    output = "{type: ware, json: items, fields: {name: name, tags: tags}}"
    old = {"items": rows(lambda title, labels: {"name": title, "tags": labels})}
    redesign(server, old, {"rows": rows(row)}, f"services: {{shop: {{request: $url/, output: {output}}}}}")
    ifish("repair", "--apply")
    server["/"] = {"rows": rows(row, "sale")}
    ifish("run", "--refresh")
    assert [ware["tags"] for ware in data("ware")] == [[f"tag {n}", "sale"] for n in range(4)]


def test_a_plain_output_is_left_and_settled(server):
    def page(prefix, price):
        return f"<h1 class={prefix}a>Kettle</h1><p class={prefix}b>By Acme</p><p class={prefix}c>{price}</p>"

    outputs = "[{type: name, css: .a}, {type: maker, css: .b}, {type: price, css: .c}]"
    spec = f"services: {{shop: {{request: $url/, output: {outputs}}}}}"
    redesign(server, page("", "9 €"), page("x", "Ask us</p><p>Today only<p><b class=deal>7 €</b>"), spec)
    assert "price=VALUE" in ifish("repair", "--apply", status=1).err
    assert "redesign: price" in ifish("run", "--strict", status=3).err and data("name") == ["Kettle"]
    ifish("repair", "shop", "price=7 €", "--apply")
    ifish("run")
    assert data("price") == ["7 €"] and not failures()


def test_records_under_their_ids_are_mended(server):
    old = {"items": {row["name"]: row for row in wares(3)}}
    redesign(server, old, {"data": keyed(4)}, f"services: {{shop: {{request: $url/, output: {KEYED}}}}}")
    ifish("repair", "--apply")
    ifish("run")
    assert data("ware") == wares()


def taught_site(server, row, title, note, link):
    def listing(seen):
        page = int(seen.query.get("p", 1))
        rows = "".join(
            f"<div class={row}><{title}><a href=/item/{n}>Ware {n}</a></{title}><p class={note}>Maker {n}</div>"
            for n in range(4 * page - 4, 4 * page)
        )
        return f"<h1>Shop</h1><main>{rows}</main>" + f"<a class={link} href=/list?p=2>›</a>" * (page == 1)

    server["/list"] = listing
    server["/item/*"] = lambda seen: (
        f"<main><h1>Ware {seen.last}</h1><p class={note}-text>All about the ware number {seen.last}, at length."
        f"<{title}>Facts</{title}><dl><dt>{note} code<dd>X{seen.last}Z<dt>Colour<dd>Red {seen.last}</dl></main>"
    )


def test_a_taught_list_with_its_paging_key_and_pages_is_mended(server):
    taught_site(server, "ware", "h2", "maker", "next")
    ifish("teach", f"{server.url}/list", "--rows", "ware", "--follow", "-o", "s.yaml")
    ifish("run", "s.yaml")
    assert not any("page_title" in row for row in data("ware"))
    taught_site(server, "tile", "h3", "by", "pager-next")
    ifish("run", "--refresh", status=None)
    ifish("repair", "--apply")
    ifish("run")
    rows = [(row["title"], row["maker"], row["maker_code"], row["page_maker"]) for row in data("ware")]
    assert sorted(rows) == [
        (f"Ware {n}", f"Maker {n}", f"X{n}Z", f"All about the ware number {n}, at length.") for n in range(8)
    ]
    assert not failures() and " 0 failed" in ifish("test", "s.yaml").out


def test_a_taught_search_form_is_mended(server):
    server["/"] = (
        "<form method=post action=/find role=search><input type=hidden name=csrf value=t>"
        "<input type=search name=q><button>Search</button></form>"
    )
    server["/find"] = cards(OLD)
    ifish("teach", server.url + "/", "--input", "word=ware", "--rows", "ware", "-o", "s.yaml")
    ifish("run", "s.yaml", "--seed", "word=ware")
    before = data("ware")
    assert len(before) == 4 and "submit" in Path("s.yaml").read_text()
    server["/find"] = cards(OLD.replace("class=", "class=new-").replace("h2", "h3"))
    ifish("run", "--refresh", status=None)
    ifish("repair", "--apply")
    ifish("run")
    assert data("ware") == before and not failures() and " 0 failed" in ifish("test", "s.yaml").out
