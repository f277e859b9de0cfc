"""A seed file is read in little memory, and nothing in it is changed or lost."""

import csv
import io
import json
import random
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
from support import data, ifish, write

from ifish_lang import Fish
from ifish_lang.core.errors import UsageError
from ifish_lang.seeds.files import read_seeds
from ifish_lang.seeds.grids import Wanted

SPEC = (
    "{types: {order: {key: id}}, rules: {r: {input: order, output: {type: echo, value: '{{ input.id }}'}}}}"
)
ORDER = Wanted("order", ["id"])


def seeds(content, name="o.csv", wanted=ORDER):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [seed for seed, _ in read_seeds(wanted, name, None)[1].rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    assert seeds("\ufeffid\tname\r\n1\tCafé\r\n".encode(encoding), "o.txt") == [{"id": "1", "name": "Café"}]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("id,name,n\n1,Acme,12\n2,Bolt,3\nTotal,,15", ["1", "2", None]),
        ("id,name,n\nx,Acme,12\ny,Bolt,3\n\n,Grand total:,15", ["x", "y", None, None]),
        ("id;n\n1;1.000,50 €\n2;3,25 €\nYhteensä;1.003,75 €", ["1", "2", None]),
        (
            "id,name,n\n1,a,2\n2,b,3\nSubtotal,,5\n3,c,4\nSubtotal,,4\nTOTAL,,9",
            ["1", "2", None, "3", None, None],
        ),
        ("id,name,n\n1,a,2\n2,b,3\nTotal,,", ["1", "2", None]),
        (
            "id,name,n\n1,a,2\n2,b,3\nTotal 2026,,5\nAll prices are net,,",
            ["1", "2", None, "All prices are net"],
        ),
        ("id,land,n\nShell,NL,12\nBP,UK,3\nTotal,FR,9", ["Shell", "BP", "Total"]),
        ("id,n\n1,1\n2,2\n3,3", ["1", "2", "3"]),
        ("name,id,n\nAcme,1,1\nBolt,2,2\nTotal,3,3", ["1", "2", "3"]),
        ("id,n\na,1\nb,2\nc,3", ["a", "b", "c"]),
    ],
)
def test_a_total_is_no_seed_but_a_row_that_resembles_one_is(text, ids):
    assert [seed and seed["id"] for seed in seeds(text)] == ids


def test_a_total_is_mentioned_and_keeps_its_place_in_the_table():
    write("o.csv", "id,n\n1,12\n2,3\nTotal,15\n")
    assert "o.csv:4: this row is a total" in ifish("run", write("s.yaml", SPEC), "--seeds=order=o.csv").err
    assert ifish("table", "order", "echo", "--format=csv").out.endswith("2,3,2,found\nTotal,15,,\n")


@pytest.mark.parametrize("end", ["", ","])
def test_a_row_with_a_cell_too_many_is_named(end):
    lines = ["id,name,city", '1,"Ann\nLee",Ulm', "2,Lee, José,Paris"]
    with pytest.raises(UsageError, match=r"o\.csv:4: this row has \d cells"):
        seeds("".join(f"{line}{end}\n" for line in lines), wanted=Wanted("name"))


@pytest.mark.parametrize(
    ("name", "row", "bad"),
    [
        ("o.csv", "{0},Customer {0}\n", b"1,a,b\n"),
        ("o.csv", "{0},Customer {0}\n", b'1,"a\n'),
        ("o.csv", "{0},Customer {0}\n", b"1,\xe9\n"),
        ("o.jsonl", '{{"id": {0}}}\n', b'{"id": \n'),
    ],
)
def test_a_bad_line_late_in_a_file_adds_nothing(name, row, bad, monkeypatch):
    monkeypatch.setattr("ifish_lang.seeds.texts.CHUNK", 1000)
    first = "id,name\n" if name == "o.csv" else row.format(0)
    Path(name).write_bytes((first + "".join(map(row.format, range(5999)))).encode() + bad)
    with Fish("s.fish") as fish:
        fish.load(write("s.yaml", SPEC))
        with pytest.raises(UsageError, match=f"{name}:600[12]:"):
            fish.run(seed_files=[("order", name)])
        assert not list(fish.show("order"))


def test_json_values_may_span_the_pieces_in_which_they_are_read(monkeypatch):
    monkeypatch.setattr("ifish_lang.seeds.texts.CHUNK", 16)
    orders = [{"id": n, "tags": ["é", n]} for n in range(40)]
    assert seeds(json.dumps(orders, indent=1), "o.json") == orders
    assert seeds("\n".join(json.dumps(order, indent=1) for order in orders), "o.json") == orders


@pytest.mark.parametrize(
    ("name", "row"), [("o.csv", "{0},{1}\n"), ("o.jsonl", '["{0}{1}"]\n'), ("o.txt", "{0}{1}\n")]
)
def test_reading_takes_no_more_memory_for_a_longer_file(name, row, monkeypatch):
    for module in ("texts", "files"):
        monkeypatch.setattr(f"ifish_lang.seeds.{module}.CHUNK", 4096)

    def peak(count):
        write(name, row.format("id", "name") + "".join(row.format(n, "x" * 200) for n in range(count)))
        tracemalloc.start()
        try:
            assert len(read_seeds(ORDER, name, None)[1].rows) >= count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4000) < 1.2 * peak(1500)


@pytest.mark.parametrize(
    ("style", "number", "shown"),
    [
        ("00000", 1234, "01234"),
        ("00000;@", 123456, "123456"),
        (r"000\-00\-0000", 1234567, "001-23-4567"),
        ('"A-"0000', 7, "A-0007"),
        ("0", 7, "7"),
        ("#,##0.00", 1234, "1234"),
    ],
)
def test_a_cell_has_the_zeros_that_its_format_shows(style, number, shown):
    book = openpyxl.Workbook()
    book.active["C3"] = "zip"
    book.active["C5"] = number
    book.active["C5"].number_format = style
    book.save("z.xlsx")
    assert seeds(None, "z.xlsx", Wanted("zip")) == [None, shown]


def test_a_cell_of_an_ods_file_has_the_zeros_that_it_shows():
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    row = (
        '<table:table-row table:number-rows-repeated="{}"><table:table-cell table:number-columns-repeated="2"/>'
        "<table:table-cell {}><text:p>{}</text:p></table:table-cell></table:table-row>"
    )
    rows = row.format(1, 'office:value-type="string"', "zip")
    rows += row.format(2, 'office:value-type="float" office:value="501"', "00501")
    with zipfile.ZipFile("z.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="A">{rows}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert seeds(None, "z.ods", Wanted("zip")) == ["00501", "00501"]


def test_a_stray_cell_far_from_the_table_is_named_unless_its_sheet_is_not_read():
    book = openpyxl.Workbook()
    book.active.append(["id"])
    book.active.append([7])
    book.create_sheet("notes")["CM1048576"] = "x"
    book.save("o.xlsx")
    assert seeds(None, "o.xlsx") == [{"id": "7"}]
    book.active["CM1048576"] = "x"
    book.save("o.xlsx")
    with pytest.raises(UsageError, match="reaches out to CM1048576"):
        seeds(None, "o.xlsx")


def test_the_users_cells_come_back_unchanged_and_a_found_text_is_no_formula():
    own = 'id,note\n-5, a \n+49 (30) 1,"b, c "\n@ann,\'=cmd()\n'
    ifish("run", write("s.yaml", SPEC), "--seeds", "order=" + write("o.csv", own))
    ifish("table", "order", "echo", "-o", "out.csv")
    for text in (Path("out.csv").read_text(), ifish("table", "order", "echo", "--format=csv").out):
        rows = list(csv.reader(io.StringIO(text)))
        assert [row[:2] for row in rows] == list(csv.reader(io.StringIO(own)))
        assert [row[2] for row in rows[1:]] == ["'-5", "'+49 (30) 1", "'@ann"]
    assert {"id": "-5", "note": "a"} in data("order")


@pytest.mark.parametrize(
    "tag", ["<script>", "<style>", "<textarea>", "<!--", '<a href="http://c.test/">', "<dl> and"]
)
def test_a_tag_that_a_bookmark_mentions_is_text(tag):
    text = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n<DT><H3>Web</H3>\n<DL><p>
        <DT><A HREF="http://a.test/">On <script></A>\n<DD>About {tag} tags
        </DL><p>\n<DT><H3>Fish</H3>\n<DD>{tag}\n<DL><p>\n<DT><A HREF="http://b.test/">B</A>\n</DL><p></DL>"""
    assert seeds(text, "b.html", Wanted("topic")) == [
        {"name": "Web", "examples": ["http://a.test/"]},
        {"name": "Fish", "examples": ["http://b.test/"]},
    ]


@pytest.mark.parametrize("seed", range(8))
def test_a_number_or_identifier_read_from_a_sheet_and_written_back_is_the_same(seed):
    chance = random.Random(seed)
    separator = [",", ";", "\t", "|", None][seed % 5]
    marks = str.maketrans(",.", chance.choice([",.", ".,", " ,", "'."]))

    def digits(count):
        return "".join(chance.choices("0123456789", k=count))

    orders = [
        {
            "id": f"{digits(chance.randrange(22))}{n:02}",
            "price": chance.randrange(-(10 ** chance.randrange(1, 12)), 10**6) / 100,
            "count": chance.randrange(-(10**14), 10**14),
            "ratio": chance.randrange(1, 10**15) / 10 ** chance.randrange(1, 22),
            "zip": f"{n}{digits(4)}",
            "version": f"3.{n + 1}",
            "card": f"4{digits(18)}",
        }
        for n in range(25)
    ]
    rows = [list(orders[0]), *(list(order.values()) for order in orders)]
    name = "o.csv" if separator else "o.xlsx"
    if separator:
        for row in rows[1:]:
            row[1] = f"{row[1]:,.2f}".translate(marks)
            row[3] = repr(row[3]).translate(marks)
        with open(name, "w", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
    ifish("run", write("s.yaml", SPEC), f"--seeds=order={name}")
    assert sorted(data("order"), key=lambda order: order["version"]) == sorted(
        orders, key=lambda order: order["version"]
    )
    for ending in ("csv", "xlsx"):
        ifish("export", f"export.{ending}", "--type=order")
        ifish("table", "order", "echo", "-o", f"table.{ending}")
        for file in (f"export.{ending}", f"table.{ending}"):
            again = {row["id"]: {name: row[name] for name in orders[0]} for row in seeds(None, file)}
            assert again == {order["id"]: order for order in orders}
    if separator:
        assert [row[:-2] for row in csv.reader(io.StringIO(Path("table.csv").read_text()))] == [
            list(map(str, row)) for row in rows
        ]


TWO_ORDERS = [{"id": "a", "n": 1}, {"id": "b", "n": 2}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("o.csv", "```csv\r\nid,n\r\na,1\r\nb,2\r\n```\r\n"),
        ("o.txt", '\n```json\n[{"id": "a", "n": 1},\n{"id": "b", "n": 2}]\n```'),
        ("o.txt", '{"id": "a", "n": 1}\n{"id": "b", "n": 2}\n'),
        ("o.md", "| id | n |\n|:---|--:|\n| a | 1 |\n| b | 2 |\n"),
        ("o.csv", '\ufeff"id",n\na,1\n\ufeff"id",n\nb,2\n'),
        ("o.csv", "id,n\n\u202aa\u202c,1\n\u200bb,2\n"),
        ("o.json", json.dumps({"orders": TWO_ORDERS, "links": [{"id": "next"}]})),
    ],
)
def test_a_pasted_or_joined_file_gives_the_same_seeds(name, text):
    assert seeds(text, name) == TWO_ORDERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Here it is:\n```\nid,n\na,1\n```\n", "o.csv:1: this line is outside"),
        ("```\nid,n\na,1\n```\n```\nid,n\nb,2\n```\n", "o.csv:6: this line is outside"),
        ('id,t\n1,"Open\n2,x\n3,"closed"\n4,y\n', "o.csv:2: .* is a quote left open"),
        ("id,t,u\n1,a,b\nid,u,t\n2,b,a\n", "o.csv:3: another header"),
    ],
)
def test_a_file_that_would_lose_or_swap_cells_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        seeds(text)


def test_quotes_and_fences_within_a_cell_are_kept():
    text = 'id,t,u\n1,"a\n```\nb",c\n2,"Hamlet" revisited,"x,\n""y""" \n3,d,e\n'
    assert [(seed["t"], seed["u"]) for seed in seeds(text)] == [
        ("a\n```\nb", "c"),
        ('"Hamlet" revisited', 'x,\n"y"'),
        ("d", "e"),
    ]


def test_a_plain_list_is_no_json_for_its_brackets_and_has_no_rounded_seed():
    assert seeds("[1] Marsh\n{b}\n", "n.txt", Wanted("name")) == ["[1] Marsh", "{b}"]
    with pytest.raises(UsageError, match="has rounded a number"):
        seeds("9.78031E+12\n", "n.txt", Wanted("isbn"))


def test_a_formula_that_was_never_calculated_is_named():
    book = openpyxl.Workbook()
    for row in (["id", "n"], ["a", 1], ["b", "=B2+1"]):
        book.active.append(row)
    book.save("o.xlsx")
    assert "o.xlsx:3: a formula has no stored value" in read_seeds(ORDER, "o.xlsx", None)[1].doubt
