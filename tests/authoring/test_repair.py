from pathlib import Path

import pytest
from support import data, failures, ifish, redirect, write

from ifish_lang import Fish

LIST = """
    # My shop
    services:
      list:
        request: $url/list
        paginate: {by: next, css: a.next}
        output:
          type: product
          css: .product   # one card
          fields:
            # as shown
            name: h2
            price: {css: .price, value: "{{ item | number('de') }}"}
"""
OLD = "<div class=product><h2>{}</h2><span class=price>{},50 €</span></div>"
NEW = "<article class=tile><s>99,00 €</s><p class=cost>EUR {1},50</p><div><h3 class=label>{0}</h3></div></article>"
ITEM = "services: {item: {input: id, request: '$url/{{ input }}', output: [{type: name, css: h1}, {type: price, css: .price}]}}"


def shop(server, card, link="next", cheaper=()):
    def page(seen):
        start = int(seen.query.get("at", 0))
        cards = "".join(
            card.format(f"Thing {n}", n + 10 - 5 * (n in cheaper)) for n in range(start, start + 5)
        )
        return cards + f"<a class={link} href=?at={start + 5}>More</a>" * (start < 10)

    server["/list"] = page


def prices():
    return {product["name"]: product["price"] for product in data("product")}


def test_a_redesigned_list_is_mended_with_its_paging_and_keeps_its_comments(server):
    shop(server, OLD)
    ifish("run", write("s.yaml", LIST, url=server.url))
    before, text = prices(), Path("s.yaml").read_text()
    assert "Nothing to repair" in ifish("repair").err
    shop(server, NEW, "load-more", cheaper=[1])
    ifish("run", "--refresh", status=None)
    assert "ifish repair" in failures()[0]["error"]
    asked, said = len(server.log), ifish("repair")
    assert '+      css: ".tile"   # one card' in said.out and "9 of 10 old values" in said.out
    assert Path("s.yaml").read_text() == text and len(server.log) == asked
    ifish("repair", "list", "--apply")
    assert all(comment in Path("s.yaml").read_text() for comment in ("# My shop", "# one card", "# as shown"))
    assert (
        "3 requests" in ifish("run").err
    )  # two pages of the old design, and one to confirm the old price's end
    assert prices() == before | {"Thing 1": 6.5} and not failures()
    assert "Nothing to repair" in ifish("repair").err


@pytest.mark.parametrize(
    "page",
    [
        "<h2>Back soon</h2><p class=cost>We are at work until 10,50</p>",
        "<h1>Oops</h1><ul><li>Thing 1<li>Help<li>Jobs</ul>",
        "".join(f"<article class=tile><h3>Thing {n}</h3><p>Log in to see prices</article>" for n in range(5)),
        "".join(NEW.format(f"Other {n}", 70 + n) for n in range(5)),
        redirect("/login"),
    ],
)
def test_where_it_is_unsure_it_changes_nothing(server, page):
    shop(server, OLD)
    ifish("run", write("s.yaml", LIST, url=server.url))
    text, server["/list"], server["/login"] = Path("s.yaml").read_text(), page, "<h2>Log in</h2>"
    ifish("run", "--refresh", status=None)
    assert "unsure" in ifish("repair", "--apply", status=1).err
    assert Path("s.yaml").read_text() == text and len(prices()) == 15


def items(server, design, price=lambda n: f"{n}0 €"):
    server["/*"] = lambda seen: design.format(n=seen.last, price=price(seen.last))


def test_single_values_are_checked_on_other_inputs_and_a_stale_copy_is_not_taken(server):
    items(server, "<p>Shop<h1>Thing {n}</h1><p>Now<p class=price>{price}<p>with tax<p>Was<s>{n}0 €</s>")
    ifish("run", write("s.yaml", ITEM, url=server.url), *(f"--seed=id={n}" for n in "123"))
    design = (
        "<p>Shop<h2 class=title>Thing {n}</h2><p>Now<p class=amount>{price}<p>with tax<p>Was<s>{n}0 €</s>"
    )
    items(server, design, lambda n: "7 €" if n == "1" else f"{n}0 €")
    ifish("run", "--refresh")
    with Fish("s.fish") as fish:
        [repair] = fish.repair()
        assert (repair.replies, repair.found_again, repair.old_values) == (3, 5, 6)
        repair.apply()
    ifish("run")
    assert data("price") == ["20 €", "30 €", "7 €"] and len(data("name")) == 3


def test_a_breadcrumb_in_other_capitals_is_not_taken_for_the_name(server):
    items(
        server,
        "<ol><li><b>thing {n}</b></ol><p>Shop<h1>Thing {n}</h1><p>Now<p class=price>{price}<p>with tax",
    )
    ifish("run", write("s.yaml", ITEM, url=server.url), *(f"--seed=id={n}" for n in "12"))
    items(server, "<ol><li><b>thing {n}</b></ol><p>Now<p class=price>{price}<p>with tax")
    ifish("run", "--refresh")
    assert "name" in ifish("repair", "--apply", status=1).err
    assert "h1" in Path("s.yaml").read_text()


def test_a_price_does_not_become_a_notice(server):
    items(server, "<h1>Thing {n}</h1><p>Now<p class=price>{price}<p>with tax")
    ifish("run", write("s.yaml", ITEM, url=server.url), "--seed=id=1")
    items(server, "<h1>Thing {n}</h1><p>Now<p class=gone>Sold out<p>with tax")
    ifish("run", "--refresh")
    assert "price" in ifish("repair", "--apply", status=1).err


def test_a_taught_spec_still_passes_its_test_after_the_data_has_moved_into_a_script(server):
    server["/"] = "".join(OLD.format(name, n) for n, name in enumerate("ABC", 1))
    ifish("teach", server.url, "--rows", "product", "name=A", "price=1,50 €", "-o", "s.yaml")
    ifish("run", "s.yaml")
    rows = ", ".join(f'{{"title": "{name}", "shown": "{n},50 €"}}' for n, name in enumerate("ABC", 1))
    server["/"] = f'<script id=state type="application/json">{{"items": [{rows}]}}</script>'
    ifish("run", "--refresh", status=None)
    assert "new example" in ifish("repair", "--apply").err
    ifish("run")
    assert prices() == {"A": 1.5, "B": 2.5, "C": 3.5} and not failures()
    assert "1 passed, 0 failed" in ifish("test", "s.yaml").out


def test_renamed_json_keys(server):
    spec = "services: {s: {request: $url, output: {type: product, json: items, fields: {name: name, price: price}}}}"
    server["/"] = {"items": [{"name": f"T{n}", "price": n} for n in range(5)]}
    ifish("run", write("s.yaml", spec, url=server.url))
    server["/"] = {
        "data": {"hits": [{"rank": 9 - n, "title": f"T{n}", "cost": {"net": n}} for n in range(5)]}
    }
    ifish("run", "--refresh", status=None)
    ifish("repair", "--apply")
    ifish("run")
    assert prices() == {f"T{n}": n for n in range(5)} and not failures()


def test_mended_rows_hang_on_no_header_that_shows_the_order(server):
    def table(*headers):
        rows = "".join(f"<tr><td>{n}<td>Thing {n}<td>{n + 10},50 €" for n in range(5))
        return f"<table><tr><td>Home<td>Help</table><table><tr><th>{'<th>'.join(headers)}{rows}</table>"

    server["/list"] = "".join(OLD.format(f"Thing {n}", n + 10) for n in range(5))
    ifish("run", write("s.yaml", LIST, url=server.url))
    server["/list"] = table("id ▼", "name", "price")
    ifish("run", "--refresh", status=None)
    ifish("repair", "--apply")
    assert "▼" not in Path("s.yaml").read_text()
    server["/list"] = table("id", "name ▲", "price")
    ifish("run", "--refresh", "--strict")
    assert prices() == {f"Thing {n}": n + 10.5 for n in range(5)}
