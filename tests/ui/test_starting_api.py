"""The operations behind the page's jobs, without a browser."""

import json
from pathlib import Path

import openpyxl
import pytest
from support import data, ifish, write

from ifish_lang import Fish
from ifish_lang.core.errors import UsageError
from ifish_lang.operations import registry
from ifish_lang.operations.params import values_of
from ifish_lang.operations.starting import safe_name


@pytest.fixture
def fish():
    with Fish("f.fish") as fish:
        yield fish


@pytest.fixture
def call(fish):
    def call(route, content=None, **given):
        operation = registry.routes()[route]
        values = values_of(operation, {name.replace("_", "-"): value for name, value in given.items()})
        if content is not None:
            values["content"] = Path("body")
            values["content"].write_bytes(content)
        return operation.call(fish, values)

    return call


def cards(numbers, price=lambda n: n + 10):
    return "".join(
        f'<article><h3><a href="/w/{n}">Ware {n}</a></h3><p class="price">{price(n)}.50</p>'
        f'<p class="stock">Only {n + 70} left</p></article>'
        for n in numbers
    )


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("../../f.fish", "f.fish"),
        ("C:\\Users\\ann\\Bücher (1).XLSX", "Bücher-1.XLSX"),
        (".profile", "file.profile"),
        ("-rf a:b\n.csv", "rf-a-b.csv"),
        ("..", "file"),
        ("nul.txt", "file.txt"),
        ("x" * 999 + ".ris", "x" * 50 + ".ris"),
    ],
)
def test_an_upload_gets_a_safe_name(given, stored):
    assert safe_name(given) == stored


def test_an_upload_overwrites_nothing_and_only_uploads_are_read(call):
    names = [call("upload", content, name="a.csv")["file"] for content in (b"n\n1", b"n\n2", b"n\n1")]
    assert names == ["a.csv", "a-2.csv", "a.csv"] and Path("uploads/a.csv").read_text() == "n\n1"
    write("private.csv", "n\n3")
    for file in ("../private.csv", str(Path("private.csv").absolute()), "b.csv"):
        with pytest.raises(UsageError, match="has been uploaded"):
            call("add-list", type="n", file=file)
    with pytest.raises(UsageError, match="is empty"):
        call("upload", b"", name="a.csv")
    with pytest.raises(UsageError, match="no bundled spec"):
        call("use", spec=write("code.hy", '(open "ran" "w")'))


def workbook():
    book = openpyxl.Workbook()
    for row in (["Our customers"], [], ["Firm", "Town"], ["Ash", "Ulm"], ["Elm", "Bonn"]):
        book.active.append(row)
    book.save("made.xlsx")
    return Path("made.xlsx").read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"Firm,Town\nAsh,Ulm\nElm,Bonn\n"),
        ("a.csv", b"\xef\xbb\xbfOur customers;\r\n\r\nFirm;Town\r\nAsh;Ulm\r\n\r\nElm;Bonn\r\n"),
        ("a.csv", b",Firm,Town\n0,Ash,Ulm\n1,Elm,Bonn\n"),
        ("a.txt", "Firm\tTown\nAsh\tUlm\nElm\tBonn\n".encode("utf-16")),
        ("a.txt", b"Town\nUlm\nBonn\n"),
        ("a.csv", b"Town\nUlm\nBonn\n"),
        ("a.json", json.dumps([{"Firm": "Ash", "Town": "Ulm"}, {"Firm": "Elm", "Town": "Bonn"}]).encode()),
        ("a.xlsx", workbook),
    ],
)
def test_a_sheet_shows_its_columns_however_it_was_saved(call, name, content):
    call("upload", content() if callable(content) else content, name=name)
    sheet = call("sheet", file=name)
    assert [row[sheet["columns"].index("Town")] for row in sheet["rows"]] == ["Ulm", "Bonn"]
    call("add-list", type="place", file=name, column="Town")
    assert sorted(data("place")) == ["Bonn", "Ulm"]


@pytest.mark.parametrize(
    "header", ["Name,Names", "Name,Name", "name,NAME", "€,$", "Firm,1", "Firm,2024", "Firm,Town:", "Firm,"]
)
def test_the_column_that_was_shown_is_read_whatever_its_title(call, header):
    call("upload", f"{header},Size\nAsh,Ulm,5\nElm,Bonn,7\n".encode(), name="a.csv")
    call("add-list", type="place", file="a.csv", column=call("sheet", file="a.csv")["columns"][1])
    assert data("place") == ["Bonn", "Ulm"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", b",Ash,Ulm\n,Elm,Bonn\n"), ("a.txt", b"Ulm\nBonn\n")]
)
def test_a_sheet_without_a_header_keeps_its_first_row(call, name, content):
    call("upload", content, name=name)
    call("add-list", type="place", file=name, column="Ulm", headless=True)
    assert data("place") == ["Bonn", "Ulm"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "Name,Names\nAsh,Ulm\n"), ("a.json", '[{"Name": "Ash", "Names": "Ulm"}]')]
)
def test_a_column_of_the_exact_name_goes_before_one_that_is_alike(name, content):
    ifish("run", write("s.yaml", "types: {place: {}}"), "--seeds", f"place={write(name, content)}:Names")
    assert data("place") == ["Ulm"]


def test_a_record_that_cannot_be_read_is_told_of(call, fish):
    notices = []
    fish.load("screen")
    fish.on("notice", notices.append)
    call("upload", b"TY  - JOUR\nTI  - Herons\nER  -\nTY  - JOUR\nER  -\n", name="a.ris")
    call("add-list", type="paper", file="a.ris")
    assert notices == ["1 record of a.ris left out: line 4: it has neither a title nor an identifier"]


def test_a_short_table_whose_rows_have_pages_is_a_list_beside_labels(call, server):
    head = "".join(f"<th>{name}</th>" for name in ("Name", "Code", "Price", "Stock", "Town"))
    rows = "".join(
        f"<tr><td><a href=/w/{n}>Ware {n}</a><td>X{n}7<td>{n}.25<td>{n * 3}<td>Town {n}" for n in range(5)
    )
    about = f"<p>Licence: open</p><p>Updated: daily</p><p>Source: our stock</p><p>{'We sell wares. ' * 8}</p>"
    server["/"] = f"<h1>Wares</h1><table><thead><tr>{head}</thead><tbody>{rows}</table>{about}"
    table = call("page-table", sample=call("open-page", source=server.url)["sample"])
    assert table["is_list"] and table["count"] == 5


def test_a_preview_counts_pages_and_a_click_adds_a_column_or_takes_another_list(call, fish, server):
    offers = "".join(f'<li><b>Offer {n}</b> <i class="town">Town {n}</i></li>' for n in range(3))
    for n in range(12):
        more = f'<a rel="next" href="/page/{n + 1}">Next</a>' * (n < 11)
        server[f"/page/{n}"] = (
            f"<main>{cards(range(5 * n, 5 * n + 5))}</main><aside><ul>{offers}</ul></aside>{more}"
        )
    sample = call("open-page", source=f"{server.url}/page/0")["sample"]
    table = call("page-table", sample=sample)
    assert (table["count"], table["pages"], table["has_more"], table["key"]) == (50, 10, True, "link")
    asked = len(server.targets)
    table = call("page-table", sample=sample, added=["71"])
    assert [row[table["columns"][-1]["name"]] for row in table["rows"][:3]] == [70, 71, 72]
    with pytest.raises(UsageError, match="in no row of this table"):
        call("page-table", sample=sample, added=["Town 1"])
    assert len(server.targets) == asked
    assert [row["town"] for row in call("page-table", sample=sample, list_with="Offer 1")["rows"]][
        -1
    ] == "Town 2"
    with pytest.raises(UsageError, match="two columns are called 'price'"):
        call("load-table", sample=sample, type="ware", names={"title": "price"})
    # The same page may be taught twice, and a name is only text.
    odd = 'a "{{ vars.x }}" name'
    for kind, more in (
        ("ware", {"names": {"title": odd}, "dropped": ["link"]}),
        ("ware 2", {"next": "none"}),
    ):
        call("load-table", sample=sample, type=kind, **more)
    fish.run()
    assert len(data("ware")) == 60 and len(data("ware-2")) == 5
    assert data("ware")[0] == {odd: "Ware 0", "price": 10.5, "stock": "Only 70 left"}


def test_a_lookup_whose_first_value_has_one_hit_keeps_all_hits_of_the_others(call, fish, server):
    for author, titles in {"Bronte": ["Villette"], "Austen": ["Emma", "Sanditon"]}.items():
        rows = "".join(f"<tr><td>{title}</td><td>{author}</td></tr>" for title in titles)
        head = "<thead><tr><th>Title</th><th>Author</th></tr></thead>"
        server[f"/by/{author}"] = f"<h1>Books</h1><p>Our catalogue.</p><table>{head}{rows}</table>"
    sample = call("open-page", source=f"{server.url}/by/{{}}", input=["Author's name", "Bronte"])["sample"]
    kind = call("load-table", sample=sample, type="book")["input"]
    fish.run(seeds=[(kind, "Bronte"), (kind, "Austen")])
    assert sorted(book["title"] for book in data("book")) == ["Emma", "Sanditon", "Villette"]


def test_a_field_may_have_spaces_in_its_name_on_the_command_line(server):
    server["/"] = cards(range(3))
    assert "Product name:" in ifish("teach", server.url, "--rows", "ware", "Product name=Ware 1").out


@pytest.mark.parametrize(
    ("condition", "field", "value", "told"),
    [
        ("any", None, None, [0, 1, 2, 3]),
        ("new", None, None, [3]),
        ("gone", None, None, [0]),
        ("changed", "Unit price", None, [1, 2]),
        ("falls", "Unit price", None, [1]),
        ("rises", "Unit price", None, [2]),
        ("below", "Unit price", "6", [1]),
        ("above", "Unit price", "12.5", [2, 3]),
        ("contains", "title", "WARE 2", [2]),
        ("contains", "title", '"}} {{ 1 / 0', []),
    ],
)
def test_a_watch_tells_of_what_meets_its_condition(call, fish, server, condition, field, value, told):
    server["/"] = cards([0, 1, 2, *range(4, 9)], lambda n: 10)
    sample = call("open-page", source=server.url)["sample"]
    call("load-table", sample=sample, type="ware", names={"price": "Unit price"})
    call("set-watch", type="ware", condition=condition, field=field, value=value)
    assert call("watch", type="ware")["chosen"] == {"condition": condition, "field": field, "value": value}
    fish.run()
    server["/"] = cards(range(1, 9), lambda n: {1: 5, 2: 20, 3: 30}.get(n, 10))
    fish.run(refresh=True)
    text = "".join(message["text"] for message in fish.notifications())
    assert [n for n in range(9) if f"Ware {n}" in text] == told


def test_the_text_of_a_page_is_watched_at_an_interval(call, fish, server):
    server["/news"] = "<script>var at = 1</script><p>Closed today.</p>"
    sample = call("open-page", source=f"{server.url}/news")["sample"]
    call("load-table", sample=sample, type="news", take="text")
    before = Path("news.yaml").read_text()
    call("set-interval", type="news", every="6h")
    assert [service["every"] for service in call("intervals", type="news")["services"]] == ["6h"]
    with pytest.raises(UsageError):
        call("set-interval", type="news", every="often")
    call("set-interval", type="news")
    assert Path("news.yaml").read_text() == before
    call("set-watch", type="news", condition="any")
    fish.run()
    server["/news"] = "<script>var at = 2</script><p>Open today.</p>"
    fish.run(refresh=True)
    [message] = fish.notifications()
    assert (
        "1 changed" in message["title"] and "Open today." in message["text"] and "var" not in message["text"]
    )
    write("watch-news.yaml", Path("watch-news.yaml").read_text() + "    text: mine\n")
    with pytest.raises(UsageError, match="edited by hand"):
        call("set-watch", type="news", condition="new")


@pytest.mark.store
def test_a_seed_is_counted_once_and_only_ones_own_can_be_removed(fish):
    fish.load(write("s.yaml", "use: [identifiers]\nseeds: [doi: 10.1/a]"))
    assert "Added 1 seed." in ifish("add", "doi", "10.1/b", "doi:10.1/B").err
    assert "already" in ifish("add", "doi", "https://doi.org/10.1/b").err
    assert {row["data"]: row["removable"] for row in fish.browse("doi")["rows"]} == {
        "10.1/a": False,
        "10.1/b": True,
    }


def test_serve_leaves_no_fish_for_a_spec_that_is_wrong():
    assert "neither a bundled spec" in ifish("serve", "nonesuch", status=2).err
    assert not list(Path().glob("*.fish"))


def test_a_bundled_service_gets_an_interval(call, fish):
    fish.load("phonebook")
    for every in ("6h", None):
        call("set-interval", type="address", every=every)
        assert {service["every"] for service in call("intervals", type="address")["services"]} == {every}
        rules = fish._access.program_after(fish._change()).rules
        assert rules["city/addresses"].every == (every and 6 * 3600)
    with pytest.raises(UsageError, match="every:"):
        call("set-interval", type="address", every="often")
