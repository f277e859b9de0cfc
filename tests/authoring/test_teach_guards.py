"""Tasks in which teach must send just the right requests: pagers that post, shared links and wordlike tokens."""

from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from support import ifish, reply
from test_teach_traps import TOWNS, name, sheet

from ifish_lang.authoring.sources.tokens import is_credential

LAST = 4


def table(numbers, link=lambda n: f"/p/{n}"):
    rows = "".join(f"<tr><td>{name(n)} {n}<td><a href={link(n)}>Open {link(n)}</a>" for n in numbers)
    return f"<table><tr><th>Name<th>Page{rows}</table>"


def postback(target, argument, label):
    return f"<a href=\"javascript:__doPostBack('{target}','{argument}')\">{label}</a>"


# Each has the pager of a page, and the number of the page that its fields ask for.
PAGERS = {
    "a button": (
        lambda n: (
            f"<div class=pager><button name=go value=1>Previous</button>"
            f"<button name=go value={n + 1} {'disabled' * (n == LAST)}>Next</button></div>"
        ),
        lambda sent: sent["go"],
    ),
    "a count of pages": (
        lambda n: f"Page {n} of {LAST} " + "<input type=submit name=on value=Next>" * (n < LAST),
        lambda sent: int(sent["__VIEWSTATE"]) + ("on" in sent),
    ),
    "postbacks": (
        lambda n: (
            "<input type=submit name=wipe value=Delete>"
            + "".join(postback("grid", f"Page${k}", k) for k in range(1, LAST + 1) if k != n)
        ),
        lambda sent: sent["__EVENTARGUMENT"].removeprefix("Page$"),
    ),
    "a script that sets the page": (
        lambda n: (
            f"<input type=hidden name=pageIndex value={n}><p class=paging>"
            + "".join(f"<a href=# onclick='go({k}); return false'>{k}</a> " for k in range(1, LAST + 1))
        ),
        lambda sent: sent["pageIndex"],
    ),
}


@pytest.mark.parametrize("style", PAGERS)
def test_a_pager_that_posts_is_followed(server, style):
    pager, wanted = PAGERS[style]
    rows = list(range(3 * LAST))

    def answer(seen):
        sent = dict(parse_qsl(seen.body.decode()))
        assert "wipe" not in sent
        n = int(wanted(sent)) if sent else 1
        state = f"<input type=hidden name=__VIEWSTATE value={n}>"
        return reply(f"<form method=post>{state}{table(rows[3 * n - 3 : 3 * n])}{pager(n)}</form>")

    server["/list"] = answer
    for _ in range(2):
        ifish("teach", f"{server.url}/list", "--export", "o.csv")
        assert sorted(row["link"] for row in sheet()) == sorted(f"{server.url}/p/{n}" for n in rows)
        rows[-1] = 99


@pytest.mark.parametrize(
    "form",
    [
        "<form method=post><input name=street><button>Next</button></form>",
        "<p>Page 1 of 3<form method=post action=/checkout><button>Next</button></form>",
        "<p>Page 1 of 3<form method=post><textarea name=wish></textarea><button>Next</button></form>",
    ],
)
def test_the_next_step_of_a_task_is_not_taken(server, form):
    server["/list"] = table(range(5)) + form
    ifish("teach", f"{server.url}/list")
    assert {seen.method for seen in server.log} == {"GET"}


def test_follow_opens_no_link_that_deletes(server):
    server["/list"] = table(range(5), lambda n: f"/p/{n}/delete")
    assert "may change something" in ifish("teach", f"{server.url}/list", "--follow", status=2).err
    assert not any("delete" in target for target in server.targets)


@pytest.mark.parametrize("pages", [2, 7], ids=["seen", "only on a later page"])
def test_rows_that_share_a_link_each_get_its_fields(server, pages):
    def listed(seen):
        n = int(seen.query.get("page", 1))
        onward = f"<a rel=next href=?page={n + 1}>Next</a>" * (n < 3)
        return reply(table(range(3 * n - 3, 3 * n), lambda k: f"/p/{k % pages}") + onward)

    server["/list"] = listed
    for n in range(pages):
        server[f"/p/{n}"] = f"<h1>Author {n}</h1><dl><dt>Town<dd>{TOWNS[n % 5]}<dt>Age<dd>{n + 30}</dl>"
    for _ in range(2):
        said = ifish("teach", f"{server.url}/list", "--follow", "--export", "o.csv")
        expected = [(f"{name(n)} {n}", TOWNS[n % pages % 5]) for n in range(9)]
        assert sorted((row["name"], row["town"]) for row in sheet()) == sorted(expected)
    assert "still fits" in said.out + said.err


def test_a_word_that_the_server_demands_is_a_secret(server):
    def answer(seen):
        return reply(table(range(5))) if seen.headers.get("x-zugang") == "sesame" else reply("No", 401)

    server["/list"] = answer
    ifish(
        "teach",
        "--curl",
        f"curl {server.url}/list -H 'X-Zugang: sesame' -H 'X-Look: compact'",
        "-o",
        "s.yaml",
    )
    text = Path("s.yaml").read_text()
    assert "sesame" not in text and "compact" in text


def test_random_letters_in_a_header_are_a_secret():
    assert all(is_credential("X-Zugang", value, is_header=True) for value in ("qZrTaKwe", "zqxwvk"))
    assert not any(is_credential("X-Look", value, is_header=True) for value in ("XMLHttpRequest", "strength"))
