"""Every change of a source is told once, even if it comes with an edit. What the edit causes is not."""

import random

import pytest
from support import data, ifish, reply, until, write

from ifish_lang import Fish

FIELDS = "sku: sku, price: price"
SPEC = """
    types: {product: {key: $identity}, offer: {key: sku}, review: {key: sku}, bargain: {key: sku}}
    services:
      shop:
        request: $url/shop$query
        $paging
        output: {type: product, json: "$path", fields: {$fields}}
      $services
    rules: {$rules}
    notify:
      news: {input: [$watched], to: "{{ secrets.alerts }}", $entry}
"""
REVIEWS = (
    """reviews: {input: product, request: "$url/review/{{ input.sku }}", output: {type: review, json: "@"}}"""
)
OFFERS = (
    """offers: {input: product, output: {type: offer, fields: {sku: sku, gross: "{{ item.price * 2 }}"}}}"""
)


class Shop:
    def __init__(self, server):
        self.server = server
        self.prices = {"a": 10, "b": 20, "c": 30}
        self.stars = {}
        self.list_name = "products"
        self.told = []
        self.spec = {"identity": "sku", "path": "products", "fields": FIELDS, "watched": "product"}
        self.spec |= dict.fromkeys(("query", "paging", "services", "rules", "entry"), "")
        server["/shop"] = self.listing
        server["/review/*"] = lambda seen: {"sku": seen.last, "stars": self.stars.get(seen.last, 3)}
        server["/hook"] = lambda seen: self.told.extend(seen.json()["message"].splitlines()) or "ok"

    def rows(self):
        return [{"sku": sku, "price": price, "name": sku.upper()} for sku, price in self.prices.items()]

    def listing(self, _):
        return {self.list_name: self.rows()}

    def write(self, **edits):
        self.spec |= edits
        services = self.spec["services"].replace("$url", self.server.url)
        return write("s.yaml", SPEC, url=self.server.url, **self.spec | {"services": services})

    def run(self, *flags, **edits):
        """Gives the lines that this run has told."""
        count = len(self.told)
        result = ifish("run", self.write(**edits), *flags, status=None)
        assert "s.yaml:" not in result.err
        return sorted(self.told[count:])

    def trade(self):
        self.prices["a"] = 8
        self.prices["d"] = 40
        del self.prices["b"]


TRADE = ["changed product a: price: 10 → 8", "gone product b: price: 20", "new product d: price: 40"]


@pytest.fixture
def shop(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_ALERTS", f"json://{server.place}/hook")
    return Shop(server)


def test_changes_that_come_with_an_edit_of_the_request_are_told_once(shop):
    assert shop.run() == []
    shop.trade()
    assert shop.run(query="?v=2") == TRADE
    assert shop.run("--refresh") == []


def test_changes_that_come_with_a_redesign_are_told_after_the_edit(shop):
    shop.run(watched="product, failure")
    shop.trade()
    shop.list_name = "items"
    assert [line.partition(":")[0] for line in shop.run("--refresh")] == ["shop fails"]
    assert shop.run("--refresh") == []
    assert shop.run(path="items") == [*TRADE, "shop has recovered: it works again"]
    assert shop.run(fields="""sku: sku, price: "{{ item.price * 100 }}" """) == []
    assert shop.run("--refresh") == []


def test_a_price_that_falls_during_a_redesign_is_told_after_repair(shop, server):
    def page(card, cost, first):
        prices = [first, *range(201, 208)]
        server["/p"] = "".join(
            f'<div class="{card}"><h2>Thing {n}</h2><span class="{cost}">{price}</span></div>'
            for n, price in enumerate(prices)
        )

    spec = """
        types: {product: {key: name}}
        services:
          prices:
            request: $url/p
            output:
              type: product
              css: .product
              fields:
                name: h2
                price: {css: .price, value: "{{ item | number }}"}
        notify: {news: {input: product, to: "{{ secrets.alerts }}"}}
    """
    page("product", "price", 100)
    ifish("run", write("s.yaml", spec, url=server.url))
    page("card", "cost", 50)
    ifish("run", "--refresh", status=None)
    ifish("repair", "--apply")
    ifish("run")
    ifish("run", "--refresh")
    assert shop.told == ["changed product Thing 0: price: 100 → 50"]


def test_todays_rule_reads_the_old_reply_too(shop):
    shop.run(path="products[?price > `10`]")
    shop.prices |= {"b": 19, "d": 40}
    cents = """sku: sku, name: name, price: "{{ item.price * 100 }}" """
    assert shop.run(query="?v=2", path="products[?price != `30`]", fields=cents) == [
        "changed product b, B: price: 2000 → 1900",
        "new product d, D: price: 4000",
    ]


def test_a_wider_selector_is_no_news_though_the_request_is_edited_too(shop):
    shop.run(path="products[?price > `10`]")
    shop.prices["d"] = 40
    assert shop.run(query="?v=2", path="products") == ["new product d: price: 40"]


def test_rows_without_a_key_come_and_go(shop):
    shop.run(identity="[]")
    shop.trade()
    assert shop.run(query="?v=2", fields="""sku: sku, price: "{{ item.price * 100 }}" """) == [
        "gone product: sku: a; price: 10",
        "gone product: sku: b; price: 20",
        "new product: sku: a; price: 800",
        "new product: sku: d; price: 4000",
    ]


def test_what_follows_from_a_change_is_told_and_a_new_rule_is_not(shop):
    cheap = """cheap: {input: product, when: "{{ input.price < 9 }}", output: {type: bargain, fields: {sku: sku}}}"""
    shop.run(services=REVIEWS, rules=f"{OFFERS}, {cheap}", watched="offer, review, bargain")
    shop.trade()
    assert shop.run(query="?v=2", fields=f"{FIELDS}, name: name") == [
        "changed offer a: gross: 20 → 16",
        "gone offer b: gross: 40",
        "gone review b: stars: 3",
        "new bargain a",
        "new offer d: gross: 80",
        "new review d: stars: 3",
    ]
    shop.run(rules="", services="")
    shop.prices["a"] = 7
    assert shop.run(query="?v=3", rules=OFFERS.replace("offers", "other").replace("gross", "net")) == []


def test_an_edit_of_both_requests_tells_of_a_childs_change(shop):
    shop.run(services=REVIEWS, watched="product, review")
    shop.stars["b"] = 1
    edited = REVIEWS.replace('}}"', '}}?v=2"')
    assert shop.run(services=edited, fields=f"{FIELDS}, name: name") == ["changed review b: stars: 3 → 1"]


def test_a_row_that_is_joined_passes_its_change_on(shop):
    join = """both: {input: review, with: {p: {type: product, where: {sku: "{{ input.sku }}"}}},
        output: {type: offer, fields: {sku: sku, gross: "{{ with.p.price }}"}}}"""
    shop.server["/all"] = [{"sku": "a"}, {"sku": "b"}]
    shop.run(
        services="all: {request: $url/all, output: {type: review, json: '@'}}", rules=join, watched="offer"
    )
    shop.prices["a"] = 8
    assert shop.run(query="?v=2") == ["changed offer a: gross: 10 → 8"]


def test_paging_that_is_added_is_a_first_fill(shop, server):
    server["/more"] = {"products": [{"sku": "z", "price": 1}]}
    server["/shop"] = lambda _: {"products": shop.rows(), "next": f"{server.url}/more"}
    shop.run(paging="paginate: {by: next, json: next, max-pages: 1}")
    assert shop.run(paging="paginate: {by: next, json: next}") == []
    assert len(data("product")) == 4


def test_a_request_that_was_wrong_from_the_start_gives_a_first_fill(shop):
    shop.run(query="/wrong")
    assert shop.run(query="") == []
    assert len(data("product")) == 3


def test_a_refresh_that_was_cut_short_before_an_edit_is_told_in_full(shop):
    shop.run(services=REVIEWS, watched="review")
    shop.prices |= {"d": 40, "e": 50}
    shop.stars = {"a": 1, "b": 2, "c": 5}
    shop.run("--refresh", "--max-requests", 2)
    shop.run(fields=f"{FIELDS}, name: name")
    shop.run("--refresh")
    assert sorted(shop.told) == [
        "changed review a: stars: 3 → 1",
        "changed review b: stars: 3 → 2",
        "changed review c: stars: 3 → 5",
        "new review d: stars: 3",
        "new review e: stars: 3",
    ]


def test_the_children_of_a_new_row_are_told_though_they_wait_for_a_later_run(shop):
    shop.run(services=REVIEWS, watched="review")
    shop.prices |= {"d": 40, "e": 50}
    shop.run("--max-requests", 1, query="?v=2")
    shop.run("--max-requests", 1)
    shop.run()
    assert sorted(shop.told) == ["new review d: stars: 3", "new review e: stars: 3"]


def test_a_childs_change_is_told_though_a_budget_splits_the_edit_of_its_input(shop):
    shop.run(services=REVIEWS, watched="review")
    shop.stars = {"a": 1, "c": 5}
    shop.run("--max-requests", 1, services=REVIEWS.replace('}}"', '}}?v=2"'), fields=f"{FIELDS}, name: name")
    shop.run()
    assert sorted(shop.told) == ["changed review a: stars: 3 → 1", "changed review c: stars: 3 → 5"]


def test_an_edit_that_a_budget_stops_between_two_pages_stays_untold(shop, server):
    server["/shop"] = lambda seen: {"products": shop.rows()[int(seen.query.get("p", 1)) - 1 :][:1]}
    shop.run(paging="paginate: {by: page, param: p}")
    shop.prices["c"] = 29
    shop.run("--max-requests", 1, query="?v=2", fields=f"{FIELDS}, name: name")
    shop.run()
    assert shop.told == ["changed product c, C: price: 30 → 29"]


def test_a_change_is_told_though_the_source_breaks_before_the_edit_has_read_all_pages(shop, server):
    server["/shop"] = lambda seen: {"products": shop.rows()[int(seen.query.get("p", 1)) - 1 :][:1]}
    shop.run(paging="paginate: {by: page, param: p}")
    shop.prices["a"] = 9
    shop.run("--max-requests", 1, query="?v=2", fields="""sku: sku, price: "{{ item.price * 100 }}" """)
    server["/shop"] = reply("no", 403)
    shop.run("--refresh")
    assert shop.told == ["changed product a: price: 1000 → 900"]


def test_a_rule_that_has_never_worked_hides_no_change_of_the_others(shop, server):
    server["/broken"] = reply("no", 403)
    shop.run(services="broken: {request: $url/broken, output: {type: x, json: x}}")
    shop.trade()
    assert shop.run("--refresh") == TRADE
    assert shop.run("--refresh") == []


def test_a_kill_while_an_edit_is_worked_off_loses_nothing(shop, server, processes):
    shop.run()
    shop.trade()
    server["/slow"] = lambda _: server.closing.wait() and None
    spec = shop.write(query="?v=2", services="slow: {request: $url/slow, output: {type: x, json: x}}")
    process = processes("run", spec)
    until(lambda: {"sku": "a", "price": 8} in data("product"))
    process.kill()
    process.wait()
    server["/slow"] = {}
    assert shop.run(fields="price: price, sku: sku") == TRADE
    assert shop.run("--refresh") == []


def test_a_fish_that_an_earlier_release_left_quiet_goes_on(shop):
    shop.run()
    with Fish("s.fish") as fish:
        fish._db.set_meta("quiet", "filling")
        fish._db.commit()
    shop.trade()
    assert shop.run("--refresh") == TRADE


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(4))
def test_the_messages_of_a_random_history_replay_to_the_truth(shop, seed):
    dice = random.Random(seed)
    text = """text: "{{ change }} {{ input.sku }} {{ input.price or input.gross / 2 }} {{ 'price' in input }}" """
    shop.prices = dict.fromkeys("abcdefgh", 10)
    shop.run(rules=OFFERS, watched="product, offer", entry=text)
    known = {"true": dict(shop.prices), "false": dict(shop.prices)}
    for step in range(8):
        shop.prices[dice.choice("abcdefghijkl")] = dice.randint(1, 99)
        shop.prices.pop(dice.choice("abcdefghijkl"), None)
        edits = {"fields": dice.choice([FIELDS, f"{FIELDS}, name: name"])}
        lines = []
        if (event := dice.choice(["request", "redesign", "refresh"])) == "request":
            edits["query"] = f"?v={step}"
        elif event == "redesign":
            shop.list_name = edits["path"] = f"list{step}"
            lines += shop.run("--refresh")
        lines += shop.run(*(["--refresh"] if event == "refresh" else []), **edits)
        for change, sku, price, is_product in map(str.split, lines):
            prices = known[is_product.lower()]
            assert (sku in prices) == (change != "new")
            if change == "gone":
                del prices[sku]
            else:
                assert prices.get(sku) != float(price)
                prices[sku] = float(price)
        assert list(known.values()) == [shop.prices] * 2


def test_last_sees_across_sold_out_and_across_a_time_off_the_list(shop):
    entry = (
        """when: "{{ input.price < last.price }}", text: "{{ change }} {{ last.price }} {{ input.price }}" """
    )
    shop.run(entry=entry)
    for price in (12, None, 11, None, 11, None, 13):
        shop.prices["a"] = price
        shop.run("--refresh")
    del shop.prices["a"]
    shop.run("--refresh")
    shop.prices["a"] = 9
    shop.run("--refresh")
    assert shop.told == ["changed 12 11", "new 13 9"]


def test_a_notification_in_hy_sees_last(shop, server):
    source = """
        (deftype-info product :key sku)
        (defservice shop :request "$url/shop" :output {:type product :json "products"})
        (defnotify news :input product :to "{{ secrets.alerts }}" :text (fn [last] (get last "price")))
    """
    ifish("run", write("s.hy", source, url=server.url))
    for price in (None, 8):
        shop.prices["a"] = price
        ifish("run", "--refresh")
    assert shop.told == ["10", "10"]


def test_a_suspect_source_is_told_once_each_time_that_it_comes_and_goes(shop, server):
    shop.run(watched="failure")
    for route in ({}, {}, shop.listing, shop.listing, {}, shop.listing):
        server["/shop"] = route
        shop.run("--refresh")
    assert [line.partition(":")[0] for line in shop.told] == ["shop fails", "shop has recovered"] * 2
