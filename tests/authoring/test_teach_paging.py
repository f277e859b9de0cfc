"""`teach` finds the next page however a site shows it, and what it writes reads the whole list."""

import re
from pathlib import Path

import pytest
from support import data, ifish, reply

LAST = 3
ALL = sorted(f"Thing {n}" for n in range(1, 3 * LAST + 1))
ASIDE = "<div class=carousel><a class=next href=/slide/2>›</a></div><a href=/about>More about us</a>"


def things(page):
    return [f"Thing {n}" for n in range(3 * page - 2, 3 * page + 1)] if 1 <= page <= LAST else []


def rows(page):
    return "".join(f"<li class=thing><b>{name}</b> <a href=/t/{name[6:]}>more</a>" for name in things(page))


def number_in(seen):
    found = re.search(r"(start=)?(\d+)\D*$", seen.target)
    return 1 if not found else int(found[2]) // 3 + 1 if found[1] else int(found[2])


def serve(server, pager):
    server["/*"] = lambda seen: f"{ASIDE}<ul id=all>{rows(number_in(seen))}</ul>{pager(number_in(seen))}"
    server["/robots.txt"] = reply("", 404)


def teach(server):
    return ifish("teach", f"{server.url}/list", "--rows", "thing", "name=Thing 2", "-o", "s.yaml")


def read_all(server):
    teach(server)
    server.log.clear()
    ifish("run", "s.yaml", "--strict")
    assert sorted(row["name"] for row in data("thing")) == ALL, Path("s.yaml").read_text()


def both(back, onward, url="?page={}"):
    def pager(n):
        before = f"<a href={url.format(n - 1)}>{back}</a>" * (n > 1)
        return before + f"<a href={url.format(n + 1)}>{onward}</a>" * (n < LAST)

    return pager


def numbers(n, link, current="<b>{}</b>"):
    links = (current.format(k) if k == n else f"<a href={link(k)}>{k}</a>" for k in range(1, LAST + 1))
    return f"<div class=row>{' '.join(links)}</div>"


PAGERS = {
    "turkish": both("Önceki", "Sonraki"),
    "chinese": both("上一页", "下一页", "/list_{}.html"),
    "unknown words": both("Emuva", "Phambili", "/list/page/{}/"),
    "unknown words and a query": both("Emuva", "Phambili"),
    "icon": both("<i class='fa fa-chevron-left'></i>", "<i class='fa fa-chevron-right'></i>", "?n={}"),
    "image": both("<img src=/i/prev.gif>", "<img src=/i/btn_next.gif>", "?n={}"),
    "hostile text": both("Back", 'Next\'s {{ 1 }} "page"'),
    "arrows": lambda n: both("‹", "›")(n) + f"<a href=?page={LAST}>»</a>",
    "blog": lambda n: (
        f"<p class=nav-previous><a href=?paged={n + 1}>← Older posts</a></p>" * (n < LAST)
        + f"<p class=nav-next><a href=?paged={n - 1}>Newer posts →</a></p>" * (n > 1)
    ),
    "one class for both ways": lambda n: (
        f"<a class=more href=?page={n - 1}>Emuva</a>" * (n > 1)
        + f"<a class=more href=?page={n + 1}>Phambili</a>" * (n < LAST)
    ),
    "dead on the last page": lambda n: (
        f"<a class=on href={f'?page={n + 1}' if n < LAST else 'javascript:;'}>Next</a>"
    ),
    "no address on the last page": lambda n: f"<a {f'href=?page={n + 1}' * (n < LAST)}>Next</a>",
    "stays on the last page": lambda n: f"<a href=?page={min(n + 1, LAST)}>Next</a>",
    "wraps around": lambda n: f"<a href=?page={n % LAST + 1}>Next</a>",
    "offsets": lambda n: numbers(n, lambda k: f"?start={3 * k - 3}"),
    "linked current": lambda n: numbers(n, "/list-{}.html".format, "<a class=active href=#>{}</a>"),
    "numbers elsewhere": lambda n: numbers(n, "/archive/all/{}".format, "[{}]") + "<a href=/t/7>7</a>",
    "button": lambda n: f"<button data-url=/list?page={n + 1}>Load more</button>" * (n < LAST),
}


QUICK = ("icon", "blog", "one class for both ways", "wraps around", "numbers elsewhere", "button")


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.soak) for name in PAGERS]
)
def test_each_page_is_read_once(server, name):
    serve(server, PAGERS[name])
    read_all(server)
    assert len(server.targets) == LAST


def test_pages_that_count_down(server):
    def page(seen):
        number = int(seen.query.get("page", LAST))
        return f"<ul>{rows(LAST + 1 - number)}</ul>" + f"<a href=?page={number - 1}>Next</a>" * (number > 1)

    server["/list"] = page
    read_all(server)


@pytest.mark.soak
def test_a_form_that_gets_the_next_page(server):
    serve(server, lambda n: f"<form><button name=pg value={n + 1}>Next</button></form>" * (n < LAST))
    read_all(server)


def test_load_more_that_answers_with_bare_rows(server):
    def part(n):
        more = f"<tr><td><button hx-get=/rows?page={n + 1}>Load more</button>" * (n < LAST)
        return "".join(f"<tr class=r><td class=name>{name}<td>x" for name in things(n)) + more

    server["/list"] = f"<table id=all>{part(1)}</table>"
    server["/rows"] = lambda seen: part(number_in(seen))
    read_all(server)


def by_offset(seen):
    skip = int(seen.query.get("skip", 0))
    return skip // 3 + 1, {"total": 3 * LAST}


def from_zero(seen):
    page = int(seen.query.get("page", 0))
    return page + 1, {"page": page, "nbPages": LAST}


def by_token(seen):
    page = int(seen.query.get("_next", "t1")[1:])
    return page, {"next": f"t{page + 1}" if page < LAST else None}


def by_endless_cursor(seen):
    page = int(seen.query.get("after", "c1")[1:])
    assert page <= LAST
    return page, {"pageInfo": {"endCursor": f"c{page + 1}", "hasNextPage": page < LAST}}


@pytest.mark.parametrize(
    "paged",
    [
        by_token,
        by_endless_cursor,
        *(pytest.param(each, marks=pytest.mark.soak) for each in (by_offset, from_zero)),
    ],
)
def test_json(server, paged):
    def answer(seen):
        page, envelope = paged(seen)
        return {"items": [{"name": name} for name in things(page)], **envelope}

    server["/list"] = answer
    read_all(server)


@pytest.mark.parametrize(
    ("pager", "advice"),
    [
        ("<button onclick=more()>Load more</button>", "--render"),
        ("<form method=post><input type=submit name=go value=Next></form>", "by POST"),
        ("<p>Showing 1–3 of 9</p>", "1–3 of 9"),
        ("<a rel=next href=/gone?page=2>Next</a>", "404"),
    ],
)
def test_more_that_cannot_be_followed_is_told(server, pager, advice):
    server["/list"] = f"<ul>{rows(1)}</ul>{pager}"
    said = teach(server).err
    assert "only the first page" in said and advice in said


def test_what_leads_to_other_things_is_not_asked_for(server):
    slider = "<div class=slider><button class=next>Next</button></div>"
    menu = "".join(f"<a href=?page={n}>Part {'ABCDEF'[n]}</a>" for n in range(1, 6))
    server["/list"] = f"{ASIDE}{menu}{slider}<ul>{rows(1)}</ul><a rel=next href=/other>Next article</a>"
    assert "only the first page" not in teach(server).err
    assert server.targets == ["/list"]


def test_pages_that_count_from_zero_in_the_path_are_followed(server):
    for page in range(LAST):
        link = f"<a rel=next href={page + 1}.html>Next</a>" if page + 1 < LAST else ""
        server[f"/list/{page}.html"] = f"<ul id=all>{rows(page + 1)}</ul>{link}"
    ifish("teach", f"{server.url}/list/0.html", "--rows", "thing", "name=Thing 2", "-o", "s.yaml")
    ifish("run", "s.yaml", "--strict")
    assert sorted(row["name"] for row in data("thing")) == ALL
