"""Absence needs evidence: what a refresh retires, and what it asks to find out."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from support import data, failures, ifish, redirect, reply, service, write

from ifish_lang import Fish

pytestmark = pytest.mark.usefixtures("quick_retries")
PAGINGS = {
    "page": {"by": "page"},
    "offset": {"by": "offset"},
    "next": {"by": "next", "json": "next"},
    "auto": "auto",
}


class Tracker:
    """A JSON list of issues, ten a page. `faults` has a reply in place of a page's, by its number."""

    def __init__(self, server, count=50, total=False):
        self.server = server
        self.ids = list(range(1, count + 1))
        self.total = total
        self.faults = {}
        self.after_page = {}
        server["/issues"] = self.page

    def page(self, seen):
        start = int(seen.query.get("offset", 10 * (int(seen.query.get("page", 1)) - 1)))
        number = start // 10 + 1
        body = {
            "items": [{"id": n, "title": f"Issue {n}"} for n in self.ids[start : start + 10]],
            "next": f"/issues?page={number + 1}" if start + 10 < len(self.ids) else None,
        }
        if self.total:
            body["count"] = len(self.ids) if self.total is True else self.total
        self.after_page.pop(number, lambda: None)()
        return self.faults.get(number, body)

    def run(self, *flags, status=0, **keys):
        service = {
            "request": f"{self.server.url}/issues",
            "output": {"type": "issue", "json": "items"},
        } | keys
        spec = {"types": {"issue": {"key": "id"}}, "services": {"issues": service}}
        return ifish("run", write("s.yaml", json.dumps(spec)), "--strict", *flags, status=status)

    def refresh(self, *flags, status=0):
        """Returns the number of requests."""
        before = len(self.server.log)
        ifish("run", "--refresh", "--strict", *flags, status=status)
        return len(self.server.log) - before


def ids(kind="issue"):
    return sorted(row["id"] for row in data(kind))


def changes():
    return sorted((row["change"], row["data"]["id"]) for row in ifish("changes", "--format=jsonl").rows)


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("page", [1, 4, 5])
@pytest.mark.parametrize("fault", [reply("no", 404), {"results": []}, "<h1>Back soon</h1>"], ids=str)
def test_a_broken_page_retires_nothing_however_often_it_comes(server, paging, page, fault):
    tracker = Tracker(server)
    tracker.run(paginate=PAGINGS[paging])
    tracker.faults[page] = fault
    for _ in range(2):
        tracker.refresh(status=3)
        assert (ids(), [row["kind"] for row in failures()]) == (tracker.ids, ["suspect"])
    tracker.faults = {}
    tracker.refresh()
    assert (ids(), changes()) == (tracker.ids, [])


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("page", [1, 4])
def test_an_empty_page_before_one_that_has_rows_is_broken(server, paging, page):
    tracker = Tracker(server)
    tracker.run(paginate=PAGINGS[paging])
    tracker.faults[page] = {"items": [], "next": None}
    for _ in range(2):
        tracker.refresh(status=3)
    assert ids() == tracker.ids and "still has rows" in failures()[0]["error"]


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("left", [0, 5, 20])
def test_a_list_that_really_shrinks_is_believed_at_the_next_refresh(server, paging, left):
    tracker = Tracker(server, total=True)
    tracker.run(paginate=PAGINGS[paging])
    del tracker.ids[left:]
    tracker.refresh(status=3)
    ifish("run", "--strict", status=3)
    assert len(ids()) == 50
    tracker.refresh()
    assert ids() == tracker.ids


def test_two_different_short_reads_do_not_confirm_each_other(server):
    tracker = Tracker(server, 10)
    tracker.run()
    del tracker.ids[6:]
    tracker.refresh(status=3)
    tracker.faults[1] = {"items": []}
    tracker.refresh(status=3)
    assert len(ids()) == 10


def test_new_rows_in_place_of_old_ones_are_no_shrinking(server):
    tracker = Tracker(server, 10)
    tracker.run()
    tracker.ids = list(range(11, 21))
    assert tracker.refresh() == 1 and ids() == tracker.ids


@pytest.mark.parametrize("paging", PAGINGS)
def test_a_deletion_while_the_pages_are_read_retires_that_row_and_no_other(server, paging):
    tracker = Tracker(server)
    tracker.run(paginate=PAGINGS[paging])
    tracker.after_page[1] = lambda: tracker.ids.remove(3)
    tracker.refresh()
    assert (ids(), changes()) == (tracker.ids, [("gone", 3)])


@pytest.mark.store
def test_confirming_a_deletion_costs_two_requests_and_a_whole_list_none(server):
    tracker = Tracker(server, 295)
    tracker.run(paginate=PAGINGS["next"])
    assert tracker.refresh() == 30
    tracker.ids.remove(155)
    assert tracker.refresh() == 32 and changes() == [("gone", 155)]


def test_a_total_is_evidence_only_where_it_has_agreed(server):
    tracker = Tracker(server, 47, total=True)
    tracker.run(paginate=PAGINGS["page"])
    tracker.total = 47
    tracker.ids.remove(20)
    tracker.refresh(status=3)
    assert len(ids()) == 47 and "46 of 47" in failures()[0]["error"]
    ifish("run", "--accept", "--strict")
    tracker.total = 60
    tracker.ids.remove(21)
    tracker.refresh()
    assert ids() == tracker.ids


def test_a_capped_search_says_how_much_it_has_read(server):
    tracker = Tracker(server, 100, total=3500)
    assert "100 of 3,500" in tracker.run(paginate=PAGINGS["next"], status=3).err
    tracker.run("--offline", paginate=PAGINGS["next"] | {"total": "none"})


@pytest.mark.parametrize(("total", "answer"), [("X-Hits", {"X_Hits": "3500"}), ("found.all", {})])
def test_a_total_may_have_any_name(server, total, answer):
    tracker = Tracker(server)
    tracker.faults[1] = reply({"items": [{"id": n} for n in range(100)], "found": {"all": 3500}}, **answer)
    assert "100 of 3,500" in tracker.run(paginate=PAGINGS["next"] | {"total": total}, status=3).err


@pytest.mark.store
def test_max_pages_is_the_scope_and_only_a_row_that_is_surely_gone_is_retired(server):
    tracker = Tracker(server, total=True)
    tracker.run(paginate=PAGINGS["page"] | {"max-pages": 2})
    tracker.ids = [101, 102, 103, *(n for n in tracker.ids if n != 5)]
    for _ in range(2):
        tracker.refresh()
        assert ids() == [*(n for n in range(1, 21) if n != 5), 101, 102, 103]


def test_paging_that_a_spec_forgot_is_named_with_the_line_to_add(server):
    tracker = Tracker(server, 33, total=True)
    said = tracker.run(status=3).err
    assert "10 of 33" in said and "paginate: auto" in said
    tracker.run(paginate="none")
    assert len(ids()) == 10 and len(server.log) == 1
    tracker.run(paginate="auto")
    assert ids() == tracker.ids


@pytest.mark.parametrize(
    ("more", "asked"),
    [
        ({"nextPageToken": "b"}, "pageToken=b"),
        ({"meta": {"next_cursor": "b"}}, "cursor=b"),
        ({"page": 1, "total_pages": 2}, "page=2"),
        ({"offset": 0, "total": 3}, "offset=2"),
        ({"links": {"next": {"href": "/issues?page=2"}}}, "page=2"),
        ({"has_more": False, "next_cursor": "b"}, None),
        ({"total": 2, "next_cursor": "b"}, None),
        ({"next": "eyJpZCI6Mn0"}, "cursor=eyJpZCI6Mn0"),
        ({"links": [{"rel": "next", "href": "/issues?at=2"}], "numberMatched": 3}, "at=2"),
        ({"title": "Chapter 1", "next": "chapter-2"}, None),
        ({"next": "/other/thing"}, None),
        ({"count": 9}, None),
        ({"paging": {"next": {"after": "b"}}}, "after=b"),
    ],
)
def test_auto_follows_what_a_reply_plainly_has(server, more, asked):
    tracker = Tracker(server)
    server["/issues"] = lambda seen: (
        {"items": [{"id": 3}]} if seen.query else {"items": [{"id": 1}, {"id": 2}]} | more
    )
    tracker.run(status=3 if asked else 0)
    tracker.run(paginate="auto", status=None)
    assert server.targets[1:] == ([f"/issues?{asked}"] if asked else [])


SHOP = """
    types: {product: {key: name}}
    services:
      shop:
        request: $url/shop
        $paginate
        output: {type: product, css: .product, fields: {name: h2, price: .price}}
"""


def shop(server, count=23, link="next", row="product"):
    def page(seen):
        number = int(seen.query.get("page", 1))
        names = range(count)[6 * number - 6 : 6 * number]
        rows = "".join(f"<li class={row}><h2>Thing {n}</h2><b class=price>{n}.50</b></li>" for n in names)
        onward = f"<a class={link} href=?page={number + 1}>Next</a>" if 6 * number < count else ""
        return f"<title>Shop</title><nav><a href=/>Home</a></nav><ul id=list>{rows}</ul>{onward}"

    server["/shop"] = page


def test_a_renamed_next_link_is_suspect_until_it_is_repaired(server):
    shop(server)
    ifish("run", write("s.yaml", SHOP, url=server.url, paginate="paginate: {by: next, css: a.next}"))
    shop(server, link="onward")
    for _ in range(2):
        ifish("run", "--refresh", "--strict", status=3)
    assert len(data("product")) == 23 and "ifish repair" in failures()[0]["error"]
    ifish("repair", "--apply")
    ifish("run", "--strict")
    assert len(data("product")) == 23 and "a.next" not in Path("s.yaml").read_text()


def test_a_page_with_a_next_link_needs_paginate(server):
    shop(server)
    ifish("run", write("s.yaml", SHOP, url=server.url, paginate=""), "--strict", status=3)
    ifish("run", write("s.yaml", SHOP, url=server.url, paginate="paginate: auto"), "--strict")
    assert len(data("product")) == 23


@pytest.mark.parametrize(("design", "left"), [({"count": 0}, 0), ({"count": 5, "row": "card"}, 5)])
def test_an_emptied_page_is_believed_the_second_time_and_a_redesigned_one_never(server, design, left):
    shop(server, 5)
    ifish("run", write("s.yaml", SHOP, url=server.url, paginate=""))
    shop(server, **design)
    ifish("run", "--refresh", "--strict", status=3)
    ifish("run", "--refresh", "--strict", status=3 if left else 0)
    assert len(data("product")) == left


def test_a_redirect_to_a_page_with_other_matches_is_broken(server):
    shop(server, 5)
    ifish("run", write("s.yaml", SHOP, url=server.url, paginate=""))
    before = data("product")
    server["/"] = "".join(f"<p class=product><h2>Offer {n}</h2>" for n in range(5)).replace("<p", "<div")
    server["/shop"] = redirect("/")
    ifish("run", "--refresh", "--strict", status=3)
    assert data("product") == before


def test_a_next_link_that_the_spec_does_not_find_is_noticed_in_the_first_run(server):
    shop(server, link="onward")
    spec = write("s.yaml", SHOP, url=server.url, paginate="paginate: {by: next, css: a.next}")
    assert "page 2 still has rows" in ifish("run", spec, "--strict", status=3).err


def test_a_server_that_starts_to_ignore_the_page_is_broken(server):
    shop(server)
    ifish("run", write("s.yaml", SHOP, url=server.url, paginate="paginate: {by: page}"))
    pages = server.routes["/shop"]
    server["/shop"] = lambda seen: pages(replace(seen, target="/shop"))
    for _ in range(2):
        ifish("run", "--refresh", "--strict", status=3)
    assert len(data("product")) == 23


@pytest.mark.parametrize(
    ("path", "link", "status"),
    [
        ("/p/4711", "/p/4712", 0),
        ("/product/1", "/product/2", 0),
        ("/", "/all/page-2.html", 3),
        ("/c", "/c/2", 3),
    ],
)
def test_a_link_to_the_next_thing_is_no_next_page(server, path, link, status):
    server[path] = f"<li>red<li>green<a rel=next href={link}>Next</a>"
    service(server, {"type": "colour", "css": "li"}, "--strict", request=server.url + path, status=status)


@pytest.mark.parametrize(
    ("rest", "left"),
    [
        ("<p>No products found.</p></html>", 0),
        ("<p>We are back at ten.</p></html>", 5),
        ("$row Fatal error", 5),
    ],
)
def test_a_page_without_its_list_is_empty_only_if_it_says_so(server, rest, left):
    frame = "<title>Shop</title><nav><a href=/>Home</a></nav>"
    rows = [f"<li class=product><h2>Thing {n}</h2></li>" for n in range(5)]
    server["/shop"] = f"{frame}<ul>{''.join(rows)}</ul></html>"
    ifish("run", write("s.yaml", SHOP, url=server.url, paginate=""))
    server["/shop"] = frame + rest.replace("$row", "".join(rows[:4]))
    for _ in range(2):
        ifish("run", "--refresh")
    assert len(data("product")) == left


def test_a_deletion_during_the_first_read_loses_no_row_if_the_total_shows_it(server):
    tracker = Tracker(server, total=True)
    tracker.after_page[1] = lambda: tracker.ids.remove(3)
    tracker.run(paginate=PAGINGS["page"])
    assert ids() == tracker.ids


def test_a_row_that_comes_twice_does_not_make_up_the_total(server):
    tracker = Tracker(server, total=True)
    tracker.after_page[1] = lambda: tracker.ids.insert(15, tracker.ids.pop(0))
    tracker.run(paginate="auto")
    assert ids() == list(range(1, 51))


def test_an_empty_last_page_that_is_still_linked_needs_a_later_read(server):
    tracker = Tracker(server, 42)
    tracker.run(paginate=PAGINGS["next"])
    tracker.faults[5] = {"items": []}
    tracker.refresh(status=3)
    assert ids() == tracker.ids


DETAILS = """
    types: {issue: {key: id}, detail: {key: id}}
    services:
      issues: {request: $url/issues, output: {type: issue, json: items}}
      details:
        input: issue
        request: "$url/issue/{{ input.id }}"
        output: {type: detail, css: main, fields: {id: h1, state: .state}}
"""


@pytest.fixture
def details(server):
    tracker = Tracker(server, 10)
    tracker.pages = {}
    server["/issue/*"] = lambda seen: tracker.pages.get(
        int(seen.last), f"<title>Tracker</title><main><h1>{seen.last}</h1><p class=state>open</main>"
    )
    ifish("run", write("s.yaml", DETAILS, url=server.url))
    return tracker


@pytest.mark.store
def test_a_404_for_one_input_among_many_is_believed_and_for_most_it_is_not(details):
    details.pages = {4: reply("no", 404)}
    assert details.refresh() == 11 and len(data("detail")) == 9
    details.pages = dict.fromkeys(details.ids[:8], reply("no", 404))
    for _ in range(2):
        details.refresh(status=3)
        assert len(data("detail")) == 9
    ifish("run", "--accept", "--strict")
    assert len(data("detail")) == 2


@pytest.mark.parametrize("page", ["<h2>Back soon</h2>", "<title>Tracker</title><main><h1>$id</h1></main>"])
def test_a_page_or_field_that_most_inputs_lose_is_broken(details, page):
    before = data("detail")
    details.pages = {n: page.replace("$id", str(n)) for n in details.ids}
    for _ in range(2):
        details.refresh(status=3)
    assert data("detail") == before


def test_a_field_that_one_input_loses_is_believed_at_the_next_refresh(details):
    details.pages = {4: "<title>Tracker</title><main><h1>4</h1></main>"}
    details.refresh(status=3)
    assert details.refresh() == 11 and {"id": "4", "state": None} in data("detail")


def test_a_refresh_does_not_ask_for_the_children_of_what_it_retires(details, server):
    details.ids.remove(7)
    details.pages = {7: reply("no", 403)}
    assert details.refresh() == 10 and len(data("detail")) == 9


def test_the_findings_for_a_record_stay_while_its_next_version_waits(details):
    issues = [{"id": n, "title": "renamed"} for n in details.ids]
    details.faults[1] = {"items": issues}
    details.refresh("--max-requests", 1, status=3)
    assert len(data("detail")) == 10
    ifish("run", "--strict")
    assert len(data("detail")) == 10


PAGING_CODE = """
    (deftype-info issue :key id)
    (defrule issues []
      (setv address "/issues")
      (while address
        (setv body (.json (fetch (+ "$url" address))))
        (for [item (.get body "items" [])] (emit issue item))
        (setv address (.get body "next"))))
"""


@pytest.mark.parametrize(
    "last", [{"error": "down"}, {"items": [{"id": 31}], "next_url": "/issues?page=5"}], ids=str
)
def test_code_that_stops_paging_at_a_broken_reply_retires_nothing(server, last):
    tracker = Tracker(server)
    ifish("run", write("s.hy", PAGING_CODE, url=server.url))
    tracker.faults[4] = last
    tracker.refresh(status=3)
    tracker.refresh(status=3)
    assert ids() == tracker.ids
    tracker.faults.clear()
    del tracker.ids[40:]
    tracker.refresh()
    assert ids() == tracker.ids


def test_code_that_pages_is_judged_in_the_same_way(server):
    tracker = Tracker(server)
    ifish("run", write("s.hy", PAGING_CODE, url=server.url))
    tracker.after_page[1] = lambda: tracker.ids.remove(3)
    tracker.refresh()
    assert ids() == tracker.ids
    tracker.faults[3] = {"items": [], "next": None}
    tracker.refresh(status=3)
    tracker.faults[3] = reply("no", 404)
    tracker.refresh(status=3)
    assert ids() == tracker.ids


def test_an_edit_does_not_hide_that_a_refresh_has_failed(server):
    tracker = Tracker(server, 5)
    tracker.run()
    tracker.faults[1] = "<h1>Back soon</h1>"
    tracker.refresh(status=3)
    tracker.run("--offline", output={"type": "issue", "json": "items", "fields": {"id": "id"}}, status=3)
    assert data("issue") == [{"id": n} for n in tracker.ids]
    ifish("run", "--strict", status=3)
    assert [row["kind"] for row in failures()] == ["suspect"]


def test_a_run_without_requests_leaves_a_refresh_waiting(server):
    tracker = Tracker(server)
    tracker.run(paginate=PAGINGS["page"])
    tracker.ids.remove(45)
    tracker.refresh("--max-requests", 2, status=3)
    ifish("run", "--offline", "--strict", status=3)
    ifish("run", "--strict")
    assert (ids(), changes()) == (tracker.ids, [("gone", 45)])


class TestMirror:
    SPEC = """
        types: {issue: {key: id}}
        services:
          issues:
            request: {url: $url/issues, query: {since: "{{ last_run }}"}}
            $more
            output: {type: issue, json: "@"}
    """

    @pytest.fixture(autouse=True)
    def source(self, server):
        self.ids = list(range(1, 21))
        server["/issues"] = lambda seen: [] if seen.query else [{"id": n} for n in self.ids]
        self.start = lambda more="": ifish("run", write("s.yaml", self.SPEC, url=server.url, more=more))

    def test_deletions_arrive_with_a_full_read(self, server):
        self.start()
        self.ids.remove(7)
        ifish("run", "--refresh")
        assert len(ids()) == 20
        ifish("run", "--refresh", "--full", "--strict")
        ifish("run", "--refresh", "--strict")
        assert ids() == self.ids
        assert [bool(seen.query) for seen in server.log] == [False, True, False, True]

    def test_it_reads_everything_when_resync_has_passed(self):
        self.start("resync: 0.01s")
        self.ids.remove(7)
        ifish("run", "--refresh", "--strict")
        assert ids() == self.ids

    def test_a_service_that_says_keep_is_left_alone(self):
        self.start("keep: true")
        self.ids.remove(7)
        ifish("run", "--refresh", "--full", "--strict")
        assert len(ids()) == 20

    @pytest.mark.parametrize("gone", [{1}, {1, 2}, {3, 5, 8, 13, 19}])
    def test_a_loss_of_the_oldest_rows_or_of_many_needs_to_be_accepted(self, gone):
        self.start()
        self.ids = [n for n in self.ids if n not in gone]
        for _ in range(2):
            ifish("run", "--refresh", "--full", "--strict", status=3)
        assert len(ids()) == 20
        ifish("run", "--accept", "--strict")
        assert ids() == self.ids


@pytest.mark.store
def test_equal_rows_are_counted_over_all_pages(server):
    pages = {"1": [["Bus", 3.25], ["Tea", 2], ["Bus", 3.25]], "2": [["Bus", 3.25]]}
    server["/r"] = lambda seen: [
        {"what": what, "cost": cost} for what, cost in pages.get(seen.query["page"], [])
    ]
    spec = "services: {s: {request: $url/r, paginate: {by: page}, output: {type: expense, json: '@'}}}"

    def total():
        with Fish("s.fish") as fish:
            return fish.sql("select sum(cost) as sum from expense")[0]["sum"]

    ifish("run", write("s.yaml", spec, url=server.url))
    assert total() == 11.75
    ifish("run", "--refresh")
    assert total() == 11.75
    pages["1"].pop()
    ifish("run", "--refresh")
    assert total() == 8.5


class Statement:
    """A list without a key, five rows a page, in which most rows have equals."""

    def __init__(self, server, paginate):
        self.costs = [5, 4, 3, 2, 1, 1, 2, 3, 4, 5, 1, 2, 6, 4, 5, 1, 2]
        self.size = 5 if paginate == "auto" else 20
        self.after_page = {}
        self.faults = {}
        server["/r"] = self.page
        spec = "services: {s: {request: $url/r, paginate: $paginate, output: {type: expense, json: rows}}}"
        ifish("run", write("s.yaml", spec, url=server.url, paginate=paginate), "--strict")

    def page(self, seen):
        number = int(seen.query.get("page", 1))
        end = number * self.size
        rows = [{"cost": cost} for cost in self.costs[end - self.size : end]]
        body = {"rows": rows, "next": f"/r?page={number + 1}" if end < len(self.costs) else None}
        self.after_page.pop(number, lambda: None)()
        return self.faults.get(number, body)

    def refresh(self, status=0):
        """Returns the costs that the fish then has."""
        ifish("run", "--refresh", "--strict", status=status)
        rows = ifish("show", "expense", "--format=jsonl").rows
        return sorted(row["data"]["cost"] for row in rows for _ in range(row["count"]))


@pytest.mark.store
@pytest.mark.parametrize("fault", [{"error": "down"}, reply("no", 403)], ids=["suspect", "failed"])
def test_a_broken_page_lowers_no_count(server, fault):
    statement = Statement(server, "auto")
    statement.faults[3] = fault
    assert statement.refresh(status=3) == sorted(statement.costs)
    statement.faults.clear()
    assert statement.refresh() == sorted(statement.costs)


@pytest.mark.parametrize("paginate", ["auto", "none"])
def test_a_list_that_loses_many_equal_rows_has_shrunk(server, paginate):
    statement = Statement(server, paginate)
    before = sorted(statement.costs)
    del statement.costs[13:]
    assert statement.refresh(status=3) == before
    assert statement.refresh() == sorted(statement.costs)


def test_an_equal_row_that_slips_out_of_view_is_still_counted(server):
    statement = Statement(server, "auto")
    statement.after_page[1] = lambda: statement.costs.pop(1)
    assert statement.refresh() == sorted(statement.costs)


@pytest.mark.parametrize("count", [8, 42])
@pytest.mark.parametrize("rest", [{"title": None}, {"heading": "Issue"}], ids=str)
def test_a_key_that_all_whole_records_lose_is_broken(server, count, rest):
    tracker = Tracker(server, count)
    tracker.run(**({"paginate": "auto"} if count > 10 else {}))
    before = data("issue")

    def page(seen):
        body = tracker.page(seen)
        return body | {"items": [{"id": item["id"]} | rest for item in body["items"]]}

    server["/issues"] = page
    tracker.refresh(status=3)
    tracker.refresh(status=3)
    assert data("issue") == before and "the field title" in failures()[0]["error"]
    tracker.refresh("--accept")
    assert not any(row.get("title") for row in data("issue"))


def test_other_whole_records_may_lack_a_key(server):
    tracker = Tracker(server, 5)
    tracker.run()
    tracker.faults[1] = {"items": [{"id": n} for n in range(6, 11)]}
    tracker.refresh()
    assert ids() == [6, 7, 8, 9, 10]


def test_a_key_that_the_whole_records_of_a_later_page_lose_is_no_sign(server):
    tracker = Tracker(server, 20)
    tracker.run(paginate="auto")
    tracker.faults[2] = {"items": [{"id": n, "title": None} for n in range(11, 21)]}
    assert tracker.refresh() == 2
    assert sum(row["title"] is None for row in data("issue")) == 10


@pytest.mark.parametrize("count", [3, 7])
@pytest.mark.parametrize(
    ("row", "selector"),
    [
        ("<tr><td><a href=/t/{0}>{0}</a><td>Thing {0}<td>1", "tr"),
        ("<li><a href=/t/{0}>{0}</a> Thing {0}", "li"),
    ],
)
def test_the_id_of_a_row_is_no_number_of_a_page(server, row, selector, count):
    def page(seen):
        after = int(seen.query.get("_next", 0))
        rows = "".join(row.format(n) for n in range(after + 1, min(after + 4, count) + 1))
        holder = "table" if selector == "tr" else "ul"
        onward = f"<p><a href=/t?_next={after + 4}>Next page</a>" if after + 4 < count else ""
        return f"<{holder}>{rows}</{holder}>{onward}"

    server["/t"] = page
    output = {"type": "thing", "css": selector}
    service(server, output, "--strict", request=f"{server.url}/t", paginate="auto")
    assert len(data("thing")) == count and not any("/t/" in target for target in server.targets)


@pytest.mark.parametrize("parameter", ["page", "p"])
def test_a_pager_may_say_more_of_the_current_page(server, parameter):
    def page(seen):
        number = int(seen.query.get(parameter, 1))
        marks = {number: ("Current page", "aria-current=page")}
        links = (
            "<li><span>{2}</span> <a href=?{0}={1} {3}>{1}</a>".format(
                parameter, n, *marks.get(n, ("Page", ""))
            )
            for n in (1, 2, 3)
        )
        return f"<h2>{number}a</h2><h2>{number}b</h2><ul>{''.join(links)}</ul>"

    server["/t"] = page
    service(server, {"type": "thing", "css": "h2"}, "--strict", request=f"{server.url}/t", paginate="auto")
    assert len(data("thing")) == 6


@pytest.mark.parametrize(("text", "left"), [("id,price\n", 0), ("Service unavailable", 4)])
def test_a_table_is_empty_only_with_its_header(server, text, left):
    server["/t"] = reply("id,price\n1,2\n2,3\n3,4\n4,5\n", type="text/csv")
    service(server, {"type": "thing", "json": "@"}, request=f"{server.url}/t")
    server["/t"] = reply(text, type="text/csv")
    ifish("run", "--refresh", "--strict", status=3)
    ifish("run", "--refresh", "--strict", status=3 if left else 0)
    assert len(data("thing")) == left


def test_a_single_reply_may_be_capped(server):
    server["/s"] = {"total": 3500, "hits": list(range(100))}
    output = {"type": "hit", "json": "hits"}
    assert "100 of 3,500" in service(server, output, "--strict", request=f"{server.url}/s", status=3).err
    service(server, output, "--strict", request=f"{server.url}/s", paginate="none")


def test_a_total_with_its_precision_is_read(server):
    hits = {"total": {"value": 3500, "relation": "eq"}}
    server["/s"] = lambda seen: {
        "hits": hits | {"hits": list(range(100)) if seen.query["page"] == "1" else []}
    }
    output = {"type": "hit", "json": "hits.hits"}
    keys = {"request": f"{server.url}/s", "paginate": {"by": "page"}}
    assert "100 of 3,500" in service(server, output, "--strict", status=3, **keys).err


def test_a_rejected_value_is_the_reason_even_if_the_rule_sets_an_interest():
    source = """
        (deftype-info count :is integer)
        (defrule guess [word word] (set-interest chunk 0.5) (emit count word))
        (seed word "many")
    """
    ifish("run", write("s.hy", source))
    assert ifish("why-not", "count", "many", "--format=jsonl").rows[0]["reason"] == "invalid"
