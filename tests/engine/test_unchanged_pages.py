"""A refresh confirms the pages that have not changed, and still ends where a first run would."""

import random

import pytest
from support import write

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
