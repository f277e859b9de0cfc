"""A source that breaks is not a source that emptied."""

from pathlib import Path

import pytest
from documents import pdf
from support import data, failures, ifish, redirect, reply, write

SHOP = """
    types: {product: {key: sku}}
    services:
      shop:
        request: $url/shop
        $more
        output: {type: product, css: .product, fields: {sku: "::attr(data-sku)", price: {css: .price}}}
"""
API = "services: {api: {request: '$url/api', output: {type: name, json: 'items[].name'}}}"


def page(count=3, product="product", price="price", cost=5):
    items = (f'<li class="{product}" data-sku="s{n}"><b class="{price}">{cost}</b>' for n in range(count))
    return f"<title>Shop</title><ul>{''.join(items)}</ul>"


def changes():
    return ifish("changes", "--format", "jsonl").rows


def refresh(*flags, status=None):
    return ifish("run", "--refresh", *flags, status=status)


def start(server, count=3, more=""):
    server["/shop"], server["/login"] = page(count), "<form><input name=password></form>"
    ifish("run", write("s.yaml", SHOP, url=server.url, more=more))
    return data("product")


@pytest.mark.parametrize(
    ("count", "broken", "cause"),
    [
        (2, redirect("/login"), "redirects to"),
        (2, reply(b"", type="text/html"), "zero bytes"),
        (2, reply({"error": "down"}), "application/json"),
        (3, "<h1>Back soon</h1>", "had 3 matches"),
        (3, reply("gone", 404), "404"),
        (2, page(2, price="cost"), "price"),
    ],
)
def test_a_broken_page_is_a_failure_that_retires_nothing(server, count, broken, cause):
    before = start(server, count)
    server["/shop"] = broken
    assert cause in refresh("--strict", status=3).err
    ((failure),) = failures()
    assert (failure["kind"], failure["rule"]) == ("suspect", "shop")
    assert (data("product"), changes()) == (before, [])
    refresh("--strict", status=3)  # it does not become true by being said twice

    server["/shop"] = page(count)
    refresh("--strict", status=0)
    assert (data("product"), changes(), failures()) == (before, [], [])


@pytest.mark.parametrize("broken", [{"results": []}, "<h1>Log in</h1>", reply(b"", type="application/json")])
def test_a_reply_without_the_json_path_is_suspect(server, broken):
    server["/api"] = {"items": [{"name": "a"}]}
    ifish("run", write("s.yaml", API, url=server.url))
    server["/api"] = broken
    refresh()
    assert ([row["kind"] for row in failures()], data("name")) == (["suspect"], ["a"])


def test_a_suspect_reply_is_no_failed_request(server):
    start(server)
    server["/shop"] = page(0)
    said = refresh(status=0).err
    assert "1 failure" in said
    assert "Every request failed" not in said


def test_a_service_that_needs_no_seed_and_finds_nothing_is_not_told_to_get_one(server):
    server["/shop"] = page(0)
    said = ifish("run", write("s.yaml", SHOP, url=server.url, more="")).err
    assert "--seed" not in said
    assert "ifish try" in said


def test_a_short_page_that_empties_is_believed_at_once_and_a_longer_list_at_the_next_refresh(server):
    server["/api"] = {"items": [{"name": name} for name in "abcd"]}
    start(server, 2)
    ifish("run", write("api.yaml", API, url=server.url), "--fish", "s.fish")
    server["/api"], server["/shop"] = {"items": []}, page(0)
    refresh("--strict", status=3)
    assert (data("name"), data("product")) == (list("abcd"), [])
    refresh("--strict", status=0)
    assert data("name") == []


@pytest.mark.parametrize(("least", "count", "left"), [(0, 0, 0), (3, 2, 4), (3, 3, 3)])
def test_min_matches_says_how_few_are_believed(server, least, count, left):
    start(server, 4, f"min-matches: {least}")
    server["/shop"] = page(count)
    refresh()
    assert len(data("product")) == left
    assert bool(failures()) == (left == 4)


@pytest.mark.store
def test_accept_believes_the_suspect_reply_without_asking_again(server):
    start(server)
    server["/shop"] = page(0)
    refresh()
    ifish("run", "--accept", "--strict")
    assert (data("product"), failures(), len(server.targets)) == ([], [], 2)


def test_an_edit_goes_over_the_good_reply_unless_it_is_meant_for_the_new_one(server):
    start(server)
    server["/shop"] = page(product="item", cost=7)
    refresh()
    write("s.yaml", Path("s.yaml").read_text().replace("price:", "cost:"))
    ifish("run", "s.yaml", "--offline")
    assert [row["cost"] for row in data("product")] == ["5"] * 3

    refresh()
    write("s.yaml", Path("s.yaml").read_text().replace(".product", ".item"))
    ifish("run", "s.yaml", "--offline", "--strict")
    assert [row["cost"] for row in data("product")] == ["7"] * 3


@pytest.mark.parametrize("more", ["", "paginate: {by: next, css: 'a::attr(href)'}"])
@pytest.mark.parametrize(
    ("product", "wrong"), [("product", (".price", ".typo")), ("item", (".product", ".item"))]
)
def test_an_edit_that_leaves_a_field_unmended_retires_nothing(server, more, product, wrong):
    before = start(server, more=more)
    spec = Path("s.yaml").read_text()
    server["/shop"] = page(product=product, price="cost", cost=7)
    refresh()
    write("s.yaml", spec.replace(*wrong))
    assert "price" in ifish("run", "s.yaml", "--strict", status=3).err
    refresh("--strict", status=3)
    assert data("product") == before

    write("s.yaml", spec.replace(".product", f".{product}").replace(".price", ".cost"))
    ifish("run", "s.yaml", "--strict")
    assert [row["price"] for row in data("product")] == ["7"] * 3


def test_a_field_that_was_never_filled_does_not_keep_a_mended_list_suspect(server):
    server["/shop"] = page(price="other")
    ifish("run", write("s.yaml", SHOP, url=server.url, more=""))
    server["/shop"] = page(4, product="item", price="other")
    refresh("--strict", status=3)
    write("s.yaml", Path("s.yaml").read_text().replace(".product", ".item"))
    ifish("run", "s.yaml", "--strict")
    assert len(data("product")) == 4


def test_a_field_is_guarded_where_a_value_makes_the_rows(server):
    output = "{type: ware, json: items, value: '{{ item | items | list }}', fields: {sku: '[0]', price: '[1].price'}}"
    server["/api"] = {"items": {f"s{n}": {"price": n} for n in range(3)}}
    ifish("run", write("s.yaml", f"services: {{api: {{request: {server.url}/api, output: {output}}}}}"))
    server["/api"] = {"items": {f"s{n}": {"cost": n} for n in range(3)}}
    assert "price" in refresh("--strict", status=3).err
    assert [row["price"] for row in data("ware")] == [0, 1, 2]


def test_a_later_page_that_breaks_retires_nothing(server):
    second = page(3).replace('"s', '"t')
    server["/shop"], server["/2"] = page(3) + "<a rel=next href=/2>on</a>", second
    ifish("run", write("s.yaml", SHOP, url=server.url, more="paginate: {by: next, css: 'a::attr(href)'}"))
    server["/2"] = "<h1>Back soon</h1>"
    refresh("--strict", status=3)
    assert len(data("product")) == 6


def test_a_service_in_code_is_guarded_too(server):
    server["/shop"] = page()
    source = """
        (defrule shop []
          (for [node (.css (. (fetch "$url/shop") html) ".product")]
            (emit sku (get node.attributes "data-sku"))))
    """
    ifish("run", write("s.hy", source, url=server.url))
    server["/shop"] = "<h1>Back soon</h1>"
    refresh("--strict", status=3)
    assert data("sku") == ["s0", "s1", "s2"]


@pytest.mark.parametrize("broken", [redirect("/login"), {"error": "down"}], ids=["login", "json"])
def test_a_crawl_keeps_what_hangs_on_a_page_that_has_become_something_else(server, broken):
    server["/"] = "".join(f"<a href=/p{n}>{n}</a>" for n in range(3))
    server["/p*"], server["/login"] = "<title>Page</title>", "<title>Log in</title>"
    ifish("run", "web", "--seed", f"url={server.url}/")
    before = data("page")
    server["/"] = broken
    refresh("--strict", status=3)
    assert data("page") == before


@pytest.mark.store
def test_an_unchanged_reply_writes_nothing_new(server):
    server["/shop"] = lambda seen: (
        reply(status=304) if "if-none-match" in seen.headers else reply(page(), ETag='"1"')
    )
    ifish("run", write("s.yaml", SHOP, url=server.url, more=""))
    assert "0 new facts" in refresh().err
    assert (len(data("product")), changes()) == (3, [])


def test_a_page_or_pdf_has_changed_when_its_visible_text_has(server):
    def site(text, noise):
        server["/"] = (
            f"<title>T</title><script>{noise}</script><p class={noise}>Open</p><p>{text}</p><a href=/r.pdf>r</a>"
        )
        server["/r.pdf"] = reply(pdf(text, "mailto:a@example.org"), type="application/pdf")

    site("Due in May", "a")
    ifish("run", "web", "--seed", f"url={server.url}/")
    site("Due in May", "b")
    refresh()
    assert changes() == []
    site("Due in June", "c")
    refresh()
    assert [(row["change"], row["type"], row["lines"]) for row in changes()] == [
        ("changed", "page", ["- Due in May", "+ Due in June"])
    ] * 2
    assert "+ Due in June" in ifish("changes", "--diff").out
    refresh()
    assert changes() == []


@pytest.mark.parametrize(
    ("served_as", "keys"), [("application/pdf", ""), ("application/octet-stream", "format: pdf,")]
)
def test_selectors_read_the_text_of_a_pdf(server, served_as, keys):
    server["/r"] = reply(pdf(r"Budget \(net\): 1.299,00 EUR", "x"), type=served_as)
    output = """{type: sum, regex: '\\(net\\): (.*)', value: "{{ item | number('de') }}"}"""
    ifish("run", write("s.yaml", f"services: {{s: {{request: '{server.url}/r', {keys} output: {output}}}}}"))
    assert data("sum") == [1299]


def test_null_in_place_of_a_whole_list_is_suspect(server):
    server["/api"] = {"items": [{"name": name} for name in "abc"]}
    ifish("run", write("s.yaml", API, url=server.url))
    server["/api"] = reply("null", type="application/json")
    assert "lacks the JSON path" in refresh().err and len(data("name")) == 3


@pytest.mark.store
def test_a_list_that_loses_its_pages_is_suspect_and_a_failed_page_is_not_every_request(server):
    server["/shop"] = page(3) + "<a rel=next href=/more>next</a>"
    server["/more"] = page(5).replace('sku="s', 'sku="t')
    ifish("run", write("s.yaml", SHOP, url=server.url, more="paginate: {by: next, css: '[rel=next]'}"))
    server["/more"] = reply("no", 403)
    assert "Every request" not in refresh(status=0).err
    server["/shop"] = page(3)
    assert "had 8 rows, and now has 3" in refresh().err
