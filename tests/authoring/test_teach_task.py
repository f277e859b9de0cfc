"""From an empty folder to a spreadsheet, and again after the source has changed."""

import csv
import html
from pathlib import Path

import pytest
from support import Server, data, ifish, redirect, reply

import ifish_lang
from ifish_lang.operations.registry import operations


class Shop:
    """A list of 8 rows a page. Some pages lack a field, and one is gone."""

    def __init__(self, server, count=20, brand="Kettle"):
        self.url = f"{server.url}/kettles"
        self.prices = {n: 10.25 + n for n in range(1, count + 1)}
        self.brand = brand
        self.titles = {}
        self.more = ""
        server["/kettles"] = self.listing
        server["/k/*"] = self.details

    def listing(self, seen):
        start = 8 * (int(seen.query.get("page", 1)) - 1)
        numbers = sorted(self.prices)
        rows = "".join(
            f"<tr><td>{n}<td><a href=/k/{n}>{self.brand} {n}</a><td>{self.prices[n]}{'<td>yes' * bool(self.more)}"
            for n in numbers[start : start + 8]
        )
        onward = f"<a rel=next href=?page={start // 8 + 2}>Next</a>" * (start + 8 < len(numbers))
        return f"<h1>Shop</h1><table><tr><th>ID<th>Name<th>Price{self.more}{rows}</table>{onward}"

    def details(self, seen):
        n = int(seen.last)
        if n == 4:
            return reply(status=404)
        colour = f"<dt>Colour<dd>shade {n}" * (n % 3 != 1)
        name = self.titles.get(n, f"{self.brand} {n}")
        return (
            f"<dl>{colour}<dt>Name<dd>{name}<dt>Maker<dd>{self.brand} works {n}<dt>Price<dd>{n + 0.75}</dl>"
        )

    def expected(self):
        return {
            f"{self.brand} {n}": (
                str(price),
                f"shade {n}" * (n % 3 != 1),
                f"{self.brand} works {n}" * (n != 4),
                str(n + 0.75) * (n != 4),
            )
            for n, price in self.prices.items()
        }

    def export(self, *more, status=0):
        return ifish("teach", self.url, "--rows", "product", *more, "--export", "k.csv", status=status)


def sheet():
    return list(csv.DictReader(Path("k.csv").read_text(encoding="utf-8-sig").splitlines()))


def joined(rows):
    found = {row["name"]: (row["price"], row["colour"], row["maker"], row["page_price"]) for row in rows}
    assert len(found) == len(rows)
    return found


def test_one_command_gives_the_list_with_its_pages_and_keeps_it_current(server):
    shop = Shop(server)
    shop.titles[11] = "Kettle 11, the large one"
    said = shop.export("--follow")
    assert "On the first 2 pages" in said.out and "k.csv, with 20 rows" in said.err
    assert joined(sheet()) == shop.expected()
    assert "Kettle 11, the large one" in Path("k.csv").read_text()
    assert "2 passed" in ifish("test", "k.yaml").out and "warning" not in ifish("check", "k.yaml").err

    shop.prices[2] = 99.75
    shop.prices[21] = 5.25
    del shop.prices[9]
    assert "incomplete" not in shop.export("--follow").err
    assert joined(sheet()) == shop.expected()
    changes = ifish("changes", "--format", "jsonl").rows
    assert sorted(row["change"] for row in changes) == ["changed", "gone", "new"]
    assert "12.25" in ifish("history", "Kettle 2").out


def test_example_values_need_not_include_the_link_to_follow(server):
    shop = Shop(server, 3)
    found = ifish_lang.teach(shop.url, {"title": "Kettle 2"}, rows="product", follow=True).found
    assert [row["maker"] for row in found["product"]] == [f"Kettle works {n}" for n in (1, 2, 3)]


def test_a_page_that_edits_the_row_gives_the_values_of_its_form(server):
    shop = Shop(server, 3)
    server["/k/*"] = lambda seen: (
        f"<form><input type=hidden name=token value=t{seen.last}>"
        f"<div><label for=a>Note:</label><input id=a name=a value='note {seen.last}'></div>"
        f"<div><label for=b>Size:</label><select id=b name=b><option>-<option selected>S{seen.last}</select></div>"
    )
    row = ifish_lang.teach(shop.url, rows="product", follow=True).found["product"][1]
    assert (row["note"], row["size"]) == ("note 2", "S2") and "t2" not in row.values()


def test_a_new_column_comes_and_a_much_shorter_list_is_believed(server):
    shop = Shop(server)
    shop.export()
    shop.prices = {n: shop.prices[n] for n in range(1, 11)}
    assert "incomplete" not in shop.export().err
    assert len(sheet()) == 10
    shop.more = "<th>Stock"
    shop.export()
    assert [row["stock"] for row in sheet()] == ["yes"] * 10


def test_an_edit_stays_and_a_site_out_of_order_costs_no_row(server):
    shop = Shop(server, 6)
    shop.export()
    text = Path("k.yaml").read_text()
    server["/kettles"] = "<h1>Back soon</h1><dl><dt>Reason<dd>repairs<dt>Until<dd>noon</dl>"
    assert "incomplete" in shop.export().err
    assert Path("k.yaml").read_text() == text and len(sheet()) == 6

    shop = Shop(server, 7)
    Path("k.yaml").write_text(text.replace("price:", "cost:", 1))
    assert "edited" in shop.export().err
    assert [row["cost"] for row in sheet()] == [str(price) for price in shop.prices.values()]


def test_a_page_that_fails_makes_the_sheet_say_so(server):
    shop = Shop(server)
    server["/kettles"] = lambda seen: (
        reply(status=403) if seen.query.get("page") == "3" else shop.listing(seen)
    )
    assert "incomplete" in shop.export().err
    assert len(sheet()) == 16


def test_the_input_is_the_seed_and_another_value_replaces_it(server):
    server["/find"] = lambda seen: [{"id": f"{seen.query['q']}{n}", "size": n} for n in range(3)]
    for word in ("red", "blue"):
        said = ifish("teach", f"{server.url}/find?q={word}", "--input", f"colour={word}", "--export", "k.csv")
        assert [row["id"] for row in sheet()] == [f"{word}{n}" for n in range(3)]
    assert "no next page" in said.err


def test_two_shops_with_the_same_ids_share_a_type(server):
    other = Server()
    try:
        shops = {"a.yaml": Shop(server, 5), "b.yaml": Shop(other, 6, "Pot")}
        for file, shop in shops.items():
            ifish("teach", shop.url, "--rows", "product", "--follow", "-o", file)
            ifish("run", file, "--fish", "both.fish", "--strict")
        ifish("export", "k.csv", "--type", "product")
        assert joined(sheet()) == shops["a.yaml"].expected() | shops["b.yaml"].expected()
        shops["b.yaml"].prices[2] = 1.25
        ifish("run", "--refresh")
    finally:
        other.close()
    assert [row["change"] for row in ifish("changes", "--format", "jsonl").rows] == ["changed"]
    assert "4 passed" in ifish("test", "a.yaml", "b.yaml").out


def test_scopes_may_have_different_keys_and_a_key_without_one_unites_them(server):
    server["/a"] = [{"id": 1, "sku": "x", "ean": "40"}, {"id": 2, "sku": "x", "ean": "41"}]
    server["/b"] = [{"id": 1, "sku": "x", "ean": "42"}, {"id": 1, "sku": "y", "ean": "41"}]
    for name, key in (("a", "id"), ("b", "sku")):
        Path(f"{name}.yaml").write_text(
            f"types: {{product: {{key: {key}, scope: {name}}}}}\n"
            f"services: {{{name}: {{request: '{server.url}/{name}', output: {{type: product, json: '@'}}}}}}"
        )
    ifish("run", "a.yaml", "b.yaml")
    assert sorted(row["scoped_key"] for row in data("product")) == ["a 1", "a 2", "b x", "b y"]
    Path("c.yaml").write_text("types: {product: {key: ean}}")
    ifish("run", "c.yaml", "--fish", "a.fish")
    assert sorted(row["ean"] for row in data("product")) == ["40", "41", "42"]


def test_a_secret_follows_links_only_within_its_origin(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_KEY", "open-sesame")
    server["/k/*"] = lambda seen: {"asked": seen.target}
    Path("s.yaml").write_text(
        f"""services:
  page:
    input: link
    request: "{server.url}/{{{{ input | below('{server.url}/') }}}}"
    auth: {{bearer: "{{{{ secrets.key }}}}"}}
    output: {{type: asked, json: asked}}"""
    )
    ifish("run", "s.yaml", "--seed", f"link={server.url}/k/a%20b?x=1&y=2", "--seed", "link=elsewhere/k/2")
    assert data("asked") == ["/k/a%20b?x=1&y=2"]


@pytest.mark.parametrize("text", ["{{ 7*7 }}", 'it\'s "x" }} {% if %}', "a\\1 \\b ')] | //* #: &amp;"])
def test_a_pages_text_stays_text_in_headers_labels_links_and_values(server, text):
    shown = html.escape(text)
    rows = "".join(
        f'<tr><td><a href="/k/{n}?q={shown}">Pot {n} {shown}</a><td>cell {n} {shown}' for n in range(1, 5)
    )
    server["/list*"] = server["/list"] = f"<table><tr><th>Name<th>Head {shown}{rows}</table>"
    server["/k/*"] = lambda seen: (
        f"<dl><dt>Label {shown}<dd>own {seen.last} {shown}<dt>Size<dd>wide {seen.last}</dl>"
    )
    ifish("teach", f"{server.url}/list?x={text}", "--follow", "--export", "k.csv")
    assert len(sheet()) == 4
    for n, row in enumerate(sheet(), 1):
        assert {f"Pot {n} {text}", f"cell {n} {text}", f"own {n} {text}"} <= set(row.values())
    assert "2 passed" in ifish("test", "k.yaml").out


LOGIN = "<form method=post><input name=user><input type=password name=pw><button>Go</button></form>"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["/private"], 1, "redirected to a login"),
        (["/private", "name=Kettle 1"], 1, "redirected to a login"),
        (["/private", "--input", "word=kettle"], 1, "redirected to a login"),
        (["/door"], 1, "--login"),
        (["/api"], 1, "--curl"),
        (["/kettles", "--follow", "price"], 2, "links are in"),
        (["/plain", "--follow"], 2, "needs a link"),
        (["/kettles", "--export", "k.doc"], 2, ".xlsx"),
        (["/kettles", "--export", "no/k.csv"], 2, "no folder"),
        (["/kettles", "--input", "word"], 2, "--input item=17"),
    ],
)
def test_what_cannot_be_done_is_named_and_nothing_is_written(server, words, status, message):
    Shop(server)
    server["/private"], server["/door"] = redirect("/door?to=/private"), LOGIN
    server["/api"] = reply('{"detail": "no credentials"}', 401, "application/json")
    server["/plain"] = [{"id": n, "name": f"Pot {n}"} for n in range(1, 5)]
    said = ifish("teach", server.url + words[0], *words[1:], status=status).err
    assert message in said and "--render" not in said
    assert not list(Path().iterdir())


def test_a_next_link_to_the_first_rows_own_page_is_no_further_page(server):
    shop = Shop(server, 5)
    server["/kettles"] = lambda seen: shop.listing(seen) + "<a rel=next href=/k/1>Next</a>"
    assert ifish_lang.teach(shop.url).notes == ["It found no next page."]


def test_a_form_that_filters_nothing_is_no_search(server):
    shop = Shop(server, 5)
    server["/kettles"] = lambda seen: "<form><input type=search name=q></form>" + shop.listing(seen)
    assert "without a search" in shop.export("--input", "colour=steel", status=2).err


def test_a_fishs_values_are_found_in_a_table_of_one_row(server):
    known = {f"Kettle {word}": (f"tone {word}", f"made of {word}") for word in ("ash", "elm", "oak", "yew")}
    server["/old"] = lambda seen: dict(zip(("colour", "note"), known[seen.query["q"]], strict=True))
    server["/new"] = lambda seen: (
        "<table><tr><th>Name<th>Colour<th>Note<tr><td>{}<td>{}<td>{}</table>".format(
            seen.query["q"], *known[seen.query["q"]]
        )
    )
    Path("n.yaml").write_text(
        f"seeds: [{{name: {list(known)}}}]\nservices: {{old: {{input: name, request: '{server.url}/old?q={{{{ input }}}}', "
        "output: [{type: colour, json: colour}, {type: note, json: note}]}}"
    )
    ifish("run", "n.yaml")
    ifish("teach", server.url + "/new?q={}", "--input", "name", "--fish", "n.fish", "--export", "k.csv")
    assert {row["name"]: (row["colour"], row["note"]) for row in sheet()} == known and len(sheet()) == 4


def test_a_public_page_may_have_a_login_box(server):
    shop = Shop(server, 8)
    server["/start"] = redirect("/kettles")
    server["/kettles"] = lambda seen: LOGIN + shop.listing(seen)
    assert len(ifish_lang.teach(f"{server.url}/start", rows="product").found["product"]) == 8


def test_another_spec_of_the_same_name_stays(server):
    Path("k.yaml").write_text("description: mine")
    assert "exists" in Shop(server, 5).export(status=2).err
    assert Path("k.yaml").read_text() == "description: mine"


def test_python_exports_and_the_operation_gives_plain_data(server):
    shop = Shop(server, 10)
    taught = operations()["teach"].call(None, {"url": shop.url, "rows": "product", "values": []})
    assert (taught["pages"], taught["found"]["product"]["count"]) == (2, 10)
    assert "key: id" in taught["text"] and not list(Path().iterdir())
    ifish_lang.teach(shop.url, rows="product", follow=True, export="k.csv")
    assert joined(sheet()) == shop.expected()
