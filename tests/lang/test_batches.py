import random
import signal
import time

import integrity
import pytest
from support import data, failures, ifish, in_turn, reply, until, write

SPEC = """
    types: {item: {key: id}}
    services:
      item:
        input: id
        request: "$url/one/{{ input }}"
        $batch
        output:
          - {type: item, fields: {id: "{{ input }}", name: $name}}
          - {type: id, json: refs}
"""
MANY = "request: {url: '$url/many', query: {ids: \"{{ inputs | join(',') }}\"}}, json: results"


class Shop:
    """Knows the items in `self.items`, singly and in batches, whose parts it gives in reverse."""

    def __init__(self, server, count=10):
        self.server, self.items = server, {str(n): {"id": n, "name": f"N{n}"} for n in range(count)}
        server["/one/*"] = lambda seen: self.items.get(seen.last) or reply("no", 404)
        server["/many"] = self.many

    def many(self, seen):
        ids = seen.query["ids"].split(",")
        return {"results": [self.items[id] for id in reversed(ids) if id in self.items]}

    def spec(self, keys="size: 4, match: id", name="name"):
        batch = f"batch: {{{MANY}, {keys}}}" if keys else ""
        return write("s.yaml", SPEC, batch=batch, url=self.server.url, name=name)

    def run(self, *flags, ids=None, status=0, **spec):
        seeds = [f"--seed=id={id}" for id in ids or self.items]
        return ifish("run", self.spec(**spec), *seeds, *flags, status=status)

    @property
    def asked(self):
        return sorted(seen.query.get("ids") or f"alone {seen.last}" for seen in self.server.log)


@pytest.fixture
def shop(server):
    return Shop(server)


def names(*flags):
    return {item["id"]: item["name"] for item in data("item", *flags)}


def test_values_travel_together_and_each_keeps_its_own_provenance(shop):
    assert "3 requests" in shop.run().err
    assert names() == {str(n): f"N{n}" for n in range(10)}
    why = ifish("why", "N7").out
    assert "id 7" in why and "id 6" not in why and "/many" in why


def test_an_edit_costs_no_request_even_after_gc(shop):
    shop.run()
    ifish("gc", "--yes")
    assert "0 requests" in shop.run(name="id", keys="size: 3, match: id").err
    assert names() == {str(n): n for n in range(10)}


def test_adding_a_batch_to_a_service_costs_no_request(shop):
    shop.run(keys=None)
    assert "0 requests" in shop.run().err and len(names()) == 10


def test_a_lone_value_and_one_that_may_not_travel_use_the_services_own_request(shop):
    shop.run(ids=[1])
    shop.run(ids=[2, 3, 4], keys="size: 4, match: id, when: \"{{ input != '3' }}\"")
    assert shop.asked == ["2,4", "alone 1", "alone 3"] and len(names()) == 4


@pytest.mark.parametrize(("missing", "asked"), [("skip", ["1,77"]), ("ask", ["1,77", "alone 77"])])
def test_a_value_without_a_part(shop, missing, asked):
    shop.run(ids=[1, 77], keys=f"size: 4, match: id, missing: {missing}")
    assert shop.asked == asked and names() == {"1": "N1"} and not failures()
    assert ifish("why-not", "item", "77", "--format=jsonl").rows[0]["reason"] == "skipped"


@pytest.mark.parametrize("status", [400, 413, 414])
def test_a_refused_batch_is_halved_until_the_culprit_fails_alone(shop, status):
    shop.server["/many"] = lambda seen: reply("no", status) if "5" in seen.query["ids"] else shop.many(seen)
    shop.server["/one/5"] = reply("no", 400)
    shop.run(keys="size: 10, match: id")
    assert [failure["input"] for failure in failures()] == ["5"]
    assert len(names()) == 9 and len(shop.asked) <= 9


@pytest.mark.parametrize(("odd", "failing", "most"), [("5", 1, 12), ("", 10, 7)])
def test_a_value_that_crashes_the_server_fails_alone_and_an_outage_costs_little(
    shop, quick_retries, odd, failing, most
):
    shop.server["/many"] = lambda seen: reply("no", 500) if odd in seen.query["ids"] else shop.many(seen)
    shop.server["/one/5"] = reply("no", 500)
    shop.run(keys="size: 10, match: id", status=None)
    assert len(failures()) == failing and len(shop.asked) <= most


def test_parts_go_by_position_and_null_keeps_its_place(shop):
    shop.server["/many"] = lambda seen: {"results": list(map(shop.items.get, seen.query["ids"].split(",")))}
    shop.run(ids=[1, 77, 2], keys="size: 4")
    assert names() == {"1": "N1", "2": "N2"} and not failures()


def test_a_wrong_count_by_position_fails_every_value(shop):
    shop.run(ids=[1, 77, 2], keys="size: 4", status=None)
    assert not names() and len(failures()) == 3 and "expected 3 parts" in failures()[0]["error"]


def test_a_batch_is_tried_again_as_a_whole(shop, quick_retries):
    shop.server["/many"] = in_turn(reply("busy", 503), {"results": list(shop.items.values())})
    shop.run(keys="size: 10, match: id")
    assert len(names()) == 10 and len(shop.asked) == 2


def test_a_refresh_changes_and_retires_each_value_by_itself(shop):
    shop.run()
    shop.items["1"]["name"] = "New"
    del shop.items["2"]
    assert "3 requests" in ifish("run", "--refresh").err
    changed = {row["data"]["id"]: row["change"] for row in ifish("changes", "--format=jsonl").rows}
    assert changed == {"1": "changed", "2": "gone"}


@pytest.mark.parametrize(
    "broken", [{"error": "later"}, "<h1>Back soon</h1>", reply(b"", type="application/json")]
)
def test_a_broken_reply_to_a_batch_retires_nothing(shop, broken):
    shop.run()
    shop.server["/many"] = broken
    ifish("run", "--refresh", status=None)
    assert len(names()) == 10 and {failure["kind"] for failure in failures()} == {"suspect"}


def test_a_budget_counts_a_batch_as_one_request(shop):
    shop.run("--max-requests", 2)
    assert len(names()) == 8
    ifish("run")
    assert len(names()) == 10 and len(shop.asked) == 3


def test_while_the_quota_of_batches_is_spent_values_go_alone(shop):
    shop.server["/many"] = reply("tomorrow", 429, Retry_After=50_000)
    shop.run("--per-host", 1, keys="size: 4, match: id, quota: {name: lists}")
    assert len(names()) == 10 and not failures()
    assert sum("," in asked for asked in shop.asked) == 1


def test_the_parts_of_an_xml_reply_do_not_see_each_other(server):
    server["/r"] = reply("<all><a id='y'><n>Y</n></a><a id='x'><n>X</n></a></all>", type="text/xml")
    spec = """
        services:
          s:
            input: id
            batch: {size: 9, request: "$url/r?{{ inputs | join }}", xpath: //a, match: "@id"}
            output: {type: pair, xpath: //n, value: "{{ input }}{{ item }}"}
    """
    ifish("run", write("s.yaml", spec, url=server.url), "--seed=id=x", "--seed=id=y")
    assert data("pair") == ["xX", "yY"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.store
@pytest.mark.soak
def test_a_batched_run_that_is_killed_edited_and_refreshed_equals_an_unbatched_one(server, processes, seed):
    shop, chance = Shop(server, 120), random.Random(seed)

    def change(count):
        for id in chance.sample(range(120), count):
            refs = [str(ref) for ref in chance.sample(range(125), 3)]
            shop.items[str(id)] = {"id": id, "name": f"N{chance.random()}", "other": id % 7, "refs": refs}

    def killed(*flags):
        before = len(server.log)
        process = processes("run", *flags, "--max-depth=none", "--rate=40/s")
        wanted = before + chance.randint(1, 6)
        until(lambda: len(server.log) >= wanted or process.poll() is not None)
        time.sleep(chance.random() / 20)
        process.send_signal(signal.SIGKILL)
        process.wait()

    change(120)
    seeds = [f"--seed=id={id}" for id in range(5)]
    killed(shop.spec("size: 7, match: id"), *seeds)
    killed(shop.spec("size: 9, match: id", "other"))
    ifish("run", "--max-depth=none")
    change(30)
    killed("--refresh")
    ifish("run", "--refresh", "--max-depth=none")
    assert "0 requests" in ifish("run", shop.spec("size: 5, match: id"), "--max-depth=none").err
    batched = {kind: data(kind) for kind in ("id", "item")}
    ifish("run", shop.spec(None), *seeds, "--fish=alone.fish", "--max-depth=none")
    for kind, found in batched.items():
        assert found == data(kind, "--fish=alone.fish") and len(found) > 50
    assert not failures("--fish=s.fish") and not integrity.problems("s.fish")
