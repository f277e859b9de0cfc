"""A refresh confirms the pages that have not changed, and still ends where a first run would."""

import random

import pytest
from support import reply, write

from ifish_lang import Fish
from ifish_lang.lang.compile.outputs import Output

pytestmark = pytest.mark.store
SPEC = """
    types: {item: $definition}
    services:
      list: {request: $url/0, paginate: {by: next, json: next}, output: {type: item, json: rows}}
"""


def publish(server, pages):
    for number, rows in enumerate(pages):
        following = f"/{number + 1}" if number + 1 < len(pages) else None
        server[f"/{number}"] = {"rows": rows, "next": following}


def page(*numbers, price=1):
    return [{"id": number, "price": price} for number in numbers]


def rows_of(fish):
    return sorted((row.data["id"], row.data["price"], row.count) for row in fish.show("item", raw=True))


def times_last_seen(fish):
    return [seen for (seen,) in fish._db.all("SELECT last_seen FROM link WHERE retired IS NULL")]


def test_only_the_changed_page_is_emitted_and_every_row_is_seen_again(server, fish, monkeypatch):
    spec = write("s.yaml", SPEC, url=server.url, definition="{key: id}")
    publish(server, [page(1, 2), page(3, 4), page(5, 6)])
    fish.run(spec)
    first = max(times_last_seen(fish))
    emitted = []
    emit = Output.emit
    monkeypatch.setattr(
        Output, "emit", lambda own, rows, *more: emitted.extend(rows) or emit(own, rows, *more)
    )
    publish(server, [page(1, 2), page(3, 4, price=2), page(5, 6)])
    assert fish.run(refresh=True).requests == 3
    assert emitted == page(3, 4, price=2)
    assert [price for _, price, _ in rows_of(fish)] == [1, 1, 2, 2, 1, 1]
    assert min(times_last_seen(fish)) > first
    assert fish.completeness("item").complete


@pytest.mark.soak
@pytest.mark.parametrize("definition", ["{key: id}", "{}"])
def test_rows_that_wander_between_pages_end_as_in_a_first_run(server, fish, definition):
    chance = random.Random(1)
    spec = write("s.yaml", SPEC, url=server.url, definition=definition)
    own = [page(1, 2, 3), page(4, 5, 6), page(7, 8, 9)]
    pages = list(own)
    for _ in range(25):
        number = chance.randrange(3)
        stranger = page(chance.randint(1, 9), price=chance.choice([1, 1, 2]))
        pages[number] = own[number] + stranger * chance.randint(0, 1)
        publish(server, pages)
        fish.run(spec, refresh=True, accept=True)
        with Fish(":memory:") as fresh:
            fresh.run(spec)
            assert rows_of(fish) == rows_of(fresh)


def test_a_kept_row_that_the_reply_no_longer_has_is_not_seen_again(server, fish):
    spec = write(
        "s.yaml",
        "services: {l: {request: $url/0, keep: true, output: {type: item, json: rows}}}",
        url=server.url,
    )
    publish(server, [page(1, 2)])
    fish.run(spec)
    first = max(times_last_seen(fish))
    publish(server, [page(2, 3)])
    fish.run(refresh=True)
    fish.run(refresh=True)
    assert sum(seen > first for seen in times_last_seen(fish)) == 2


@pytest.mark.parametrize("paginate", ["none", "auto"])
def test_a_field_from_a_header_changes_while_the_body_stays(server, fish, paginate):
    spec = """
        services:
          list:
            request: $url/0
            paginate: $paginate
            output: {type: item, json: "@", fields: {id: id, price: "{{ response.headers['x-price'] }}"}}
    """
    for price in ("1", "2"):
        server["/0"] = reply(page(1), x_price=price)
        fish.run(write("s.yaml", spec, url=server.url, paginate=paginate), refresh=True)
        assert rows_of(fish) == [(1, price, 1)]


def test_a_row_that_an_unchanged_page_has_too_costs_no_further_request(server, fish):
    publish(server, [page(1, 2), page(3, 4), page(5)])
    fish.run(write("s.yaml", SPEC, url=server.url, definition="{}"))
    publish(server, [page(1, 2), page(3, 4), page(5, 1)])
    assert fish.run(refresh=True).requests == 3
    assert rows_of(fish)[0] == (1, 1, 2) and fish.completeness("item").complete
