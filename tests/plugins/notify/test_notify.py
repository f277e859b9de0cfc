"""`notify`, with a real SMTP server and a webhook."""

import threading
from pathlib import Path

import pytest
from support import data, ifish, mail_server, reply, until, write

from ifish_lang import Fish

SPEC = """
    types: {product: {key: sku}}
    services:
      shop: {request: $url/shop, every: $every, output: {type: product, json: products}}
    notify:
      news: {input: product, to: "{{ secrets.alerts }}", $keys}
"""


class Shop:
    def __init__(self, server):
        self.server, self.prices, self.told = server, {"a": 10, "b": 20}, []
        server["/shop"] = lambda _: {
            "products": [{"sku": sku, "price": price} for sku, price in self.prices.items()]
        }
        server["/hook"] = self.hook

    def hook(self, seen):
        self.told.append(seen.json()["message"])
        return "ok"

    def start(self, keys="", every="1d"):
        return ifish("run", write("s.yaml", SPEC, url=self.server.url, keys=keys, every=every))

    def refresh(self, *flags, **prices):
        self.prices |= prices
        return ifish("run", "--refresh", *flags, status=None)


@pytest.fixture
def shop(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_ALERTS", f"json://{server.place}/hook")
    return Shop(server)


def outbox():
    return [row["status"] for row in ifish("notify", "--format", "jsonl").rows]


@pytest.mark.store
def test_the_changes_of_a_run_are_one_message_and_are_told_once(shop):
    shop.start()
    shop.refresh()
    assert shop.told == []
    del shop.prices["b"]
    shop.refresh(a=8, c=30)
    shop.refresh()
    (message,) = shop.told
    assert sorted(message.splitlines()) == [
        "changed product a: price: 10 → 8",
        "gone product b: price: 20",
        "new product c: price: 30",
    ]
    for price in (10, 8):  # the same words again are news again
        shop.refresh(a=price)
    assert shop.told[1:] == ["changed product a: price: 8 → 10", "changed product a: price: 10 → 8"]
    assert outbox() == ["sent"] * 3


def test_changes_when_and_text_choose_what_is_told(shop):
    shop.start("""changes: [changed], when: "{{ input.price < before.price }}",
        text: "{{ input.sku }} fell from {{ before.price }} to {{ input.price }}" """)
    shop.refresh(a=11, b=15, c=1)
    assert shop.told == ["b fell from 20 to 15"]


@pytest.mark.store
def test_an_edit_and_a_back_fill_send_nothing_but_hide_no_real_change(shop):
    shop.start()
    spec = Path("s.yaml").read_text()
    ifish(
        "run",
        write("s.yaml", spec.replace("json: products", "json: products, fields: {sku: sku, cost: price}")),
    )
    more = "rules: {twin: {input: product, when: \"{{ input.sku == 'a' }}\", output: {type: product, fields: {sku: \"{{ 'z' }}\"}}}}"
    ifish("run", write("more.yaml", more), "--fish", "s.fish")
    assert (len(data("product")), shop.told) == (3, [])
    shop.prices["b"] = 19
    ifish("run", write("s.yaml", spec), "--refresh")
    assert shop.told == ["changed product b: price: 20 → 19"]


def test_a_first_fill_that_takes_several_runs_sends_nothing(shop, server):
    server["/p/*"] = lambda seen: {"sku": seen.last}
    spec = """
        types: {product: {key: sku}}
        services: {one: {input: sku, request: "$url/p/{{ input }}", output: {type: product, json: "@"}}}
        notify: {news: {input: product, to: "{{ secrets.alerts }}"}}
        seeds: [{sku: [a, b, c, d, e]}]
    """
    for _ in range(3):
        ifish("run", write("s.yaml", spec, url=server.url), "--max-requests", 2)
    assert (len(data("product")), shop.told) == (5, [])


def test_a_first_fill_after_a_failed_first_run_sends_nothing(shop, server):
    good, server["/shop"] = server.routes["/shop"], reply("no", 403)
    ifish("run", write("s.yaml", SPEC, url=server.url, keys="", every="1d"), status=1)
    ifish("run")
    server["/shop"] = good
    shop.refresh()
    assert (len(data("product")), shop.told) == (2, [])
    shop.refresh(c=1)
    assert shop.told == ["new product c: price: 1"]


def test_a_message_waits_while_the_receiver_is_down_and_offline(shop, server):
    shop.start()
    server["/hook"] = reply("busy", 503)
    said = shop.refresh(a=8).err
    assert "waits" in said
    assert server.place not in said
    server["/hook"] = shop.hook
    ifish("run", "--offline")
    assert (shop.told, outbox()) == ([], ["waiting"])
    shop.refresh(a=7)
    assert shop.told == ["changed product a: price: 10 → 8", "changed product a: price: 8 → 7"]


def test_a_receiver_that_has_the_message_does_not_get_it_again_for_another(shop, server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_ALERTS", f"json://{server.place}/hook, json://{server.place}/other")
    shop.start()
    shop.refresh(a=8)
    server["/other"] = "ok"
    ifish("run")
    assert (len(shop.told), server.targets.count("/other"), outbox()) == (1, 2, ["sent"])


def test_a_kill_before_the_receiver_has_taken_it_loses_nothing(shop, server, processes):
    shop.start()
    shop.prices["a"], arrived = 8, threading.Event()
    server["/hook"] = lambda _: arrived.set() or (server.closing.wait() and None)
    process = processes("run", "--refresh")
    assert arrived.wait(30)
    process.kill()
    process.wait()
    server["/hook"] = shop.hook
    for _ in range(2):
        shop.refresh()
    assert shop.told == ["changed product a: price: 10 → 8"]


def test_a_kill_between_the_facts_and_the_message_loses_nothing(shop, server, processes):
    server["/slow"] = {}
    shop.start()
    ifish(
        "run",
        write(
            "slow.yaml",
            "services: {slow: {request: '$url/slow', output: {type: x, json: x}}}",
            url=server.url,
        ),
        "--fish",
        "s.fish",
    )
    shop.prices["a"], server["/slow"] = 8, lambda _: server.closing.wait() and None
    process = processes("run", "--refresh")
    until(lambda: data("product")[1]["price"] == 8)
    process.kill()
    process.wait()
    server["/slow"] = {}
    ifish("run")
    assert shop.told == ["changed product a: price: 10 → 8"]


def test_a_failure_is_told_when_it_starts_and_when_it_ends(shop, server):
    write(
        "s.yaml",
        SPEC.replace("input: product", "input: [product, failure]"),
        url=server.url,
        keys="",
        every="1d",
    )
    ifish("run", "s.yaml")
    good = server.routes["/shop"]
    for route in ("<h1>Back soon</h1>", reply("no", 403), good, good):
        server["/shop"] = route
        shop.refresh()
    assert [message.partition(":")[0] for message in shop.told] == ["shop fails", "shop has recovered"]


def test_a_fish_that_stays_sends_when_it_falls_idle(shop):
    shop.start(every="1s")
    with Fish("s.fish") as fish:
        fish.start()
        fish.wait()
        shop.prices["a"] = 8
        assert until(lambda: shop.told) == ["changed product a: price: 10 → 8"]
        fish.stop()


def test_a_servers_text_stays_text_in_a_mail(shop, monkeypatch):
    with mail_server() as (url, mails):
        monkeypatch.setenv("IFISH_SECRET_ALERTS", url)
        shop.start()
        shop.refresh(a="<a href=x>9 €</a>\r\nBcc: x@example.org")
        ifish("notify", "--test")
    mail, trial = mails
    assert mail.get_content_type() == "text/plain"
    assert "10 → <a href=x>9 €</a> Bcc: x@example.org" in mail.get_content()
    assert (mail["Bcc"], mail["Subject"]) == (None, "s/news: 1 changed (#1)")
    assert "trial" in trial["Subject"]


def test_a_spec_alone_can_send_nothing(shop, server, monkeypatch):
    write("s.yaml", "notify: {n: {input: product, to: 'json://$place/hook'}}", place=server.place)
    assert "must be a secret" in ifish("check", "s.yaml", status=2).err
    monkeypatch.delenv("IFISH_SECRET_ALERTS")
    assert "IFISH_SECRET_ALERTS" in shop.start().err


def test_check_names_the_receivers_secret_and_a_misspelt_type(shop, server):
    spec = SPEC.replace("input: product", "input: [prodcut, failure]")
    result = ifish("check", write("s.yaml", spec, url=server.url, keys="", every="1d"))
    assert "IFISH_SECRET_ALERTS is set" in result.out
    assert "warning: nothing gives the type 'prodcut'" in result.err
    assert "'failure'" not in result.err


def test_a_notification_in_hy_sees_the_time(shop, server):
    source = """
        (deftype-info product :key sku)
        (defservice shop :request "$url/shop" :output {:type product :json "products"})
        (defnotify news :input product :changes [changed] :to "{{ secrets.alerts }}"
          :when "{{ now > '2020' }}" :text (fn [input before] (- (get input "price") (get before "price"))))
    """
    ifish("run", write("s.hy", source, url=server.url))
    shop.refresh(a=8, c=1)
    assert shop.told == ["-2"]
