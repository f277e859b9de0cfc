from urllib.parse import parse_qsl

import pytest
from support import data, failures, ifish, in_turn, reply, service

pytestmark = pytest.mark.usefixtures("quick_retries")
ITEMS = {"type": "x", "json": "items"}
ALL = list(range(7))


def window(start, size=3):
    return ALL[start : start + size]


def given(seen, place):
    return {
        "query": lambda: seen.query.get("p"),
        "json": lambda: seen.json().get("v", {}).get("p"),
        "form": lambda: dict(parse_qsl(seen.body.decode())).get("p"),
        "header": lambda: seen.headers.get("p"),
    }[place]()


@pytest.mark.parametrize("place", ["query", "json", "form", "header"])
@pytest.mark.parametrize("by", ["page", "offset", "cursor"])
def test_each_kind_in_each_position(server, by, place):
    def answer(seen):
        at = int(given(seen, place) or 0)
        start = (at - 1) * 3 if by == "page" else at
        return {"items": window(start), "next": start + 3 if start < 6 else None}

    server["/r"] = answer
    paginate = {"by": by, "in": place, "param": "v.p" if place == "json" else "p"} | (
        {"json": "next"} if by == "cursor" else {}
    )
    request = {"url": f"{server.url}/r?q=x"} | ({place: {"k": 1}} if place in ("json", "form") else {})
    service(server, ITEMS, paginate=paginate, request=request)
    assert data("x") == ALL and len(server.log) == (3 if by == "cursor" else 4)
    assert all(seen.query["q"] == "x" for seen in server.log)


NEXT = "/n?sig=a%20b&flag&b=%E9"


@pytest.mark.parametrize(
    ("first", "paginate", "output"),
    [
        ({"items": ["1"], "next": NEXT}, {"by": "next", "json": "next"}, ITEMS),
        (
            reply({"items": ["1"]}, Link=f'</a,b>; title="x, y"; rel=last, <{NEXT}>; rel="prev NEXT"'),
            {"by": "link-header"},
            ITEMS,
        ),
        (f'<i>1</i><a class=n href="{NEXT}">', {"by": "next", "css": "a.n"}, {"type": "x", "css": "i"}),
    ],
)
def test_a_next_url_is_sent_byte_for_byte(server, first, paginate, output):
    server["/r"], server["/n"] = first, "<i>2</i>" if "css" in output else {"items": ["2"]}
    service(server, output, paginate=paginate, request={"url": f"{server.url}/r", "query": {"q": "x"}})
    assert server.targets == ["/r?q=x", NEXT] and data("x") == ["1", "2"]


CURSOR = {"by": "cursor", "param": "c", "json": "next"}


def page(items, cursor):
    return {"items": items, "next": cursor}


@pytest.mark.parametrize(
    ("replies", "paginate", "found", "reason"),
    [
        ([page([1], "a")] * 2, CURSOR, [1], "a page repeats an earlier one"),
        (
            [page([1], "a"), page([2], "a"), page([3], "a"), page([], "a")],
            CURSOR,
            [1, 2, 3],
            "a page is empty",
        ),
        (
            [page([], "a"), page([1, 2], "b"), page([3], 0), page([4], None)],
            CURSOR,
            [1, 2, 3, 4],
            "there is no next page",
        ),
        ([page([], "a"), page([], "b"), page([], "a")], CURSOR, [], "a page is empty"),
        ([page([1], "a"), page([2], "b")], CURSOR | {"max-pages": 2}, [1, 2], "max-pages is reached"),
        (
            [page([1], "a"), page([2], "end")],
            CURSOR | {"while": "{{ body.next != 'end' }}"},
            [1, 2],
            "`while` is false",
        ),
        ([page([1], None), reply(status=404)], {"by": "page"}, [1], "the next page is missing"),
    ],
)
def test_paging_stops_and_says_why(server, replies, paginate, found, reason):
    server["/r"] = in_turn(*replies)
    said = service(server, ITEMS, paginate=paginate).err
    assert data("x") == found and len(server.log) == len(replies) and not failures()
    assert ifish("stats", "--format", "jsonl").rows[0]["paging"] == {reason: 1}
    assert (reason in said) == ("repeats" in reason or "max-pages" in reason)
    assert "0 requests" in service(server, ITEMS | {"type": "y"}, paginate=paginate).err
    assert data("y") == found


def test_an_object_cursor_is_merged(server):
    server["/r"] = in_turn(page([1], {"a": "1", "b": "||"}), page([2], {"c": 3}), page([3], None))
    service(server, ITEMS, paginate={"by": "cursor", "json": "next"})
    assert [seen.query for seen in server.log] == [{}, {"a": "1", "b": "||"}, {"c": "3"}]


def test_a_cut_resumes_at_its_page_and_an_expired_cursor_starts_over(server):
    day = ["mon"]

    def answer(seen):
        issued, _, start = seen.query.get("c", f"{day[0]}-0").partition("-")
        start = int(start)
        return (
            page(window(start, 2), f"{issued}-{start + 2}" if start < 6 else None)
            if issued == day[0]
            else reply(status=400)
        )

    server["/r"] = answer
    service(server, ITEMS, "--max-requests", 1, paginate=CURSOR)
    assert data("x") == [0, 1]
    ifish("run", "--max-requests", 1)
    day[0] = "tue"
    assert "starts over" in ifish("run").err
    assert [seen.query.get("c") for seen in server.log] == [
        None,
        "mon-2",
        "mon-4",
        None,
        "tue-2",
        "tue-4",
        "tue-6",
    ]
    assert data("x") == ALL and not failures()


def test_a_refresh_retires_only_once_it_has_seen_every_page(server):
    first, second = (
        in_turn(page([1], "a"), page([3], "a")),
        in_turn(page([2], None), reply(status=503), page([2], None)),
    )
    server["/r"] = lambda seen: (second if seen.query else first)(seen)
    service(server, ITEMS, paginate=CURSOR)
    ifish("run", "--refresh", "--max-requests", 1)
    assert data("x") == [1, 2, 3]
    ifish("run")
    assert data("x") == [2, 3]
    assert len(server.log) == 7  # The last two confirm that the first row is gone.
