"""Watches a shop through 200 refreshes with faults, and holds the messages against what really changed.

python tests/soak/watch.py [--refreshes 200] [--seed 1]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import COMMAND, Server, redirect, reply, write

SPEC = """
    types: {product: {key: sku}}
    services:
      prices:
        request: $url/shop/0
        auth:
          login:
            url: $url/login
            form: {user: ann, password: "{{ secrets.shop }}"}
            expired: "{{ '/login' in response.url }}"
        paginate: {by: next, css: "a[rel=next]::attr(href)"}
        output:
          type: product
          css: .$product
          fields: {sku: "::attr(data-sku)", price: {css: b, value: "{{ item | number('de') }}"}}
    notify:
      news:
        input: product
        to: "{{ secrets.alerts }}"
        text: "{{ input.sku }} {{ before.price or 0 }} {{ 0 if change == 'gone' else input.price }}"
"""
PAGES = 3
FAULTS = ("none", "none", "none", "session", "maintenance", "503", "outage", "kill", "kill in send")


class Shop:
    """A product that is not on sale has the price 0. No price comes twice."""

    def __init__(self, chance):
        self.chance, self.server, self.fresh = chance, Server(), count(1000)
        self.prices = {f"s{n}": [next(self.fresh)] for n in range(30)}
        self.product, self.fault, self.at_page, self.sessions = "product", "none", 0, set()
        self.messages, self.process = [], None
        self.server["/login"], self.server["/shop/*"], self.server["/hook"] = self.login, self.page, self.hook
        self.server["/"] = "Welcome"

    def change(self):
        for sku in self.chance.sample(sorted(self.prices), self.chance.randrange(4)):
            goes = self.prices[sku][-1] and self.chance.random() < 0.1
            self.prices[sku].append(0 if goes else next(self.fresh))

    def login(self, seen):
        if seen.method == "GET":
            return "<form method=post><input name=user><input name=password></form>"
        self.sessions.add(cookie := f"sid={self.chance.getrandbits(64):x}")
        return reply(status=303, Location="/", Set_Cookie=cookie)

    def page(self, seen):
        number = int(seen.last)
        fault = self.fault if number == self.at_page else "none"
        if fault in ("session", "503"):  # these pass
            self.fault = "none"
            self.sessions.clear()
        if fault in ("503", "outage"):
            return reply("busy", 503, Retry_After=0)
        if seen.headers.get("cookie") not in self.sessions:
            return redirect("/login")
        if fault == "maintenance":
            return "<h1>Back soon</h1>"
        items = (
            f"<li class={self.product} data-sku={sku}><b>{history[-1] // 1000}.{history[-1] % 1000:03},00 €</b>"
            for sku, history in list(self.prices.items())[number::PAGES]
            if history[-1]
        )
        return "".join(items) + f"<a rel=next href=/shop/{number + 1}>on</a>" * (number + 1 < PAGES)

    def hook(self, seen):
        self.messages.append((seen.json()["title"], seen.json()["message"]))
        if self.fault == "kill in send":
            self.process.kill()
        return "ok"

    def run(self, *words):
        """Whether it was killed."""
        self.process = subprocess.Popen([*COMMAND, "run", *words], stderr=subprocess.PIPE, text=True)
        if self.fault == "kill":
            time.sleep(self.chance.uniform(0.3, 0.9))
            self.process.kill()
        said = self.process.communicate()[1]
        assert "Traceback" not in said, said
        return self.process.returncode < 0


def soak(refreshes, seed):
    shop, faults = Shop(chance := random.Random(seed)), Counter()
    os.environ.update(IFISH_SECRET_SHOP="a password", IFISH_SECRET_ALERTS=f"json://{shop.server.place}/hook")
    shop.run(write("s.yaml", SPEC, url=shop.server.url, product=shop.product))
    told = dict.fromkeys(shop.prices, 0)  # how far along its history
    seen, may_repeat, lines, repeats = set(), set(), 0, 0
    for step in range(refreshes + 1):
        shop.fault, shop.at_page = (
            chance.choice(FAULTS) if step < refreshes else "none",
            chance.randrange(PAGES),
        )
        if (
            step == refreshes // 2
        ):  # what changes while the spec is being mended comes with the edit, and is not told
            shop.fault = "none"
            shop.run("--refresh")
            shop.product = "article"
            shop.run("--refresh")
            shop.run(write("s.yaml", SPEC, url=shop.server.url, product=shop.product))
        shop.change()
        fault = shop.fault
        killed = shop.run("--refresh", *(["--for", "1s"] if fault == "outage" else []))
        faults[fault if killed or "kill" not in fault else "none"] += 1
        for title, text in shop.messages:
            assert title not in seen or title in may_repeat, f"step {step}: {title} came twice"
            repeats += title in seen
            for sku, old, new in (line.split() for line in text.splitlines() if title not in seen):
                history = shop.prices[sku]
                assert history[told[sku]] == int(old), f"step {step}: {sku} was not {old}: {history}"
                assert int(new) in history[told[sku] + 1 :], (
                    f"step {step}: {sku} never became {new}: {history}"
                )
                told[sku], lines = history.index(int(new), told[sku] + 1), lines + 1
            seen.add(title)
        may_repeat |= {title for title, _ in shop.messages[-1:] if killed}
        shop.messages.clear()
        if fault in ("none", "session", "503"):
            untold = [sku for sku, history in shop.prices.items() if history[told[sku]] != history[-1]]
            assert not untold, f"step {step}: nothing was said of {untold}"
    print(
        f"{refreshes} refreshes ({dict(faults)}): {lines} changes in {len(seen)} messages, none false or missed;"
    )
    print(f"{repeats} messages came again, each after a kill in mid-send")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refreshes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        soak(**vars(parser.parse_args()))
