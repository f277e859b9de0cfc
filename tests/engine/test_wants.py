"""`get` and `run --want` do only what leads to a type, and a want stays with its seed."""

import json
import time

import pytest
from support import data, ifish, redirect, reply, until, write

from ifish_lang import Fish
from ifish_lang.core.errors import UsageError
from ifish_lang.store.tables.paths import Paths

pytestmark = pytest.mark.store

SPEC = """
services:
  person: {input: name, request: "$URL/person/{{ input }}", output: {type: person, json: id}}
  address: {input: person, request: "$URL/address/{{ input }}", output: {type: address, json: street}}
  phone: {input: person, request: "$URL/phone/{{ input }}", output: {type: phone, json: number}}
  neighbour: {input: address, request: "$URL/neighbour/{{ input }}", output: {type: name, json: name}}
  news: {request: "$URL/news/all", output: {type: headline, json: title}}
"""


@pytest.fixture
def town(server):
    server["/person/*"] = lambda seen: (
        {"id": "p-" + seen.last.removesuffix("ie")} if seen.last != "nobody" else {}
    )
    server["/address/*"] = lambda seen: {"street": f"street-of-{seen.last}"}
    server["/phone/*"] = lambda seen: {"number": f"phone-of-{seen.last}"}
    server["/neighbour/*"] = {"name": "nobody"}
    server["/news/all"] = {"title": "calm"}
    write("town.yaml", SPEC, URL=server.url)
    return server


def asked(server):
    """Returns the requests since the last call."""
    targets = sorted(server.targets)
    server.log.clear()
    return targets


def get(*words, status=0):
    return [row["data"] for row in ifish("get", *words, "--format", "jsonl", status=status).rows]


def edit(old, new):
    with open("town.yaml") as file:
        write("town.yaml", file.read().replace(old, new))


def test_get_runs_only_the_way_and_prints_only_what_followed(town):
    assert get("address", "name=ann", "--use", "town.yaml") == ["street-of-p-ann"]
    assert asked(town) == ["/address/p-ann", "/person/ann"]
    assert get("address", "name=bob") == ["street-of-p-bob"]
    asked(town)
    assert get("address", "name=ann") == ["street-of-p-ann"]
    assert get("phone", "name=ann") == ["phone-of-p-ann"]
    assert asked(town) == ["/phone/p-ann"]
    assert ifish("show", "address").err == ""
    assert "not-needed" in ifish("why-not", "phone", "bob").out


def test_the_exit_status_tells_no_answer_from_no_way(town):
    assert (
        "no rule leads from phone to address"
        in ifish("get", "address", "phone=1", "--use", "town.yaml", status=2).err
    )
    assert "did you mean 'address'" in ifish("get", "adress", "name=a", "--use", "town.yaml", status=2).err
    assert asked(town) == []
    assert "person: no-match" in ifish("get", "address", "name=nobody", "--use", "town.yaml", status=1).err


def test_get_starts_no_other_work_and_takes_none_away(town):
    ifish("load", "town.yaml")
    ifish("add", "name", "ann", "bob")
    result = ifish("get", "address", "name=ann")
    assert (asked(town), result.err) == (["/address/p-ann", "/person/ann"], "")
    ifish("run")
    assert data("phone") == ["phone-of-p-ann", "phone-of-p-bob"]
    assert data("headline") == ["calm"]


def test_a_want_stays_until_its_seed_is_given_again(town):
    ifish("run", "town.yaml", "--seed", "name=ann", "--want", "address", "--strict")
    way = ["/address/p-ann", "/person/ann"]
    assert asked(town) == way
    ifish("run", "--strict")
    assert asked(town) == []
    ifish("run", "--refresh", "--strict")
    assert asked(town) == way
    edit("/phone/{{ input }}", "/phone/{{ input }}?v=2")
    ifish("load", "town.yaml")
    ifish("run", "--strict")
    assert asked(town) == []
    ifish("run", "--seed", "name=ann", "--want", "phone", "person")
    assert asked(town) == ["/phone/p-ann?v=2"]
    ifish("run", "--refresh", "--strict")
    assert asked(town) == ["/person/ann", "/phone/p-ann?v=2"]
    ifish("run", "town.yaml", "--seed", "name=ann", "--strict")
    assert data("name") == ["ann", "nobody"]
    assert data("headline") == ["calm"]


def test_a_want_follows_its_seed_into_a_new_normal_form(town):
    ifish("run", "town.yaml", "--seed", "name=Ann", "--want", "address")
    edit("services:", 'types: {name: {normalize: "{{ input | lower }}"}}\nservices:')
    asked(town)
    ifish("load", "town.yaml")
    ifish("run")
    assert asked(town) == ["/address/p-ann", "/person/ann"]


def test_a_fact_serves_each_seed_that_reaches_it(town):
    ifish("run", "town.yaml", "--seed", "name=ann", "--want", "address")
    asked(town)
    ifish("run", "--seed", "name=annie", "--want", "phone")
    assert asked(town) == ["/person/annie", "/phone/p-ann"]
    ifish("remove", "name", "ann")
    ifish("run", "--refresh")
    assert asked(town) == ["/person/annie", "/phone/p-ann"]


def test_get_asks_again_only_for_what_is_due(town):
    edit("address: {input: person,", "address: {input: person, every: 0.02s,")
    get("address", "name=ann", "name=bob", "--use", "town.yaml")
    asked(town)
    time.sleep(0.03)
    town["/address/*"] = {"street": "new"}
    assert get("address", "name=ann") == ["new"]
    assert asked(town) == ["/address/p-ann"]


def test_get_tries_again_what_a_partial_answer_lacks(town):
    edit(
        "  phone:",
        f"  post: {{input: name, request: '{town.url}/post', output: {{type: address, json: box}}}}\n  phone:",
    )
    town["/post"] = reply("no", 400)
    assert "incomplete" in ifish("get", "address", "name=ann", "--use", "town.yaml").err
    asked(town)
    town["/post"] = {"box": "7"}
    assert sorted(get("address", "name=ann")) == ["7", "street-of-p-ann"]
    assert asked(town) == ["/post"]


def test_get_tries_again_what_failed_if_there_is_no_answer(town):
    working = town.routes["/address/*"]
    town["/address/*"] = reply("no", 400)
    result = ifish("get", "address", "name=ann", "--use", "town.yaml", status=1)
    assert "address: failed" in result.err and "incomplete" in result.err
    town["/address/*"] = working
    assert get("address", "name=ann") == ["street-of-p-ann"]


def test_a_merged_rule_runs_for_the_record_that_stands_for_the_entity(server):
    server["/a/*"] = {"id": "1", "from": "a"}
    server["/b/*"] = {"id": "1", "also": "b"}
    server["/price/*"] = {"price": 5}
    spec = """
    types: {item: {key: id}}
    services:
      a: {input: code, request: "$URL/a/{{ input }}", output: {type: item, fields: {id: id, from: from}}}
      b: {input: name, request: "$URL/b/{{ input }}", output: {type: item, fields: {id: id, also: also}}}
      price: {input: item, merged: true, request: "$URL/price/{{ input.id }}", output: {type: price, json: price}}
    """
    get("item", "code=x", "--use", write("shop.yaml", spec, URL=server.url))
    assert get("price", "name=y") == [5]
    assert get("item", "name=y") == [{"id": "1", "from": "a", "also": "b"}]


def test_a_rule_on_demand_runs_only_where_it_is_wanted():
    spec = """
    vars: {all: false}
    rules:
      shout: {input: word, on-demand: "{{ not vars.all }}", output: {type: shout, value: "{{ input | upper }}"}}
    """
    ifish("run", write("s.yaml", spec), "--seed", "word=a", "--seed", "word=b", "--strict")
    assert data("shout") == []
    assert get("shout", "word=a") == data("shout") == ["A"]
    ifish("run", "--var", "all=true")
    assert data("shout") == ["A", "B"]


def test_get_is_answered_by_a_run_that_has_the_fish(town):
    with Fish("town.fish") as owner, Fish("town.fish") as other:
        owner.start("town.yaml")
        until(lambda: owner.counts().get("headline"))
        assert [row.data for row in other.get("address", name="ann")] == ["street-of-p-ann"]
        assert [row.data for row in owner.get("phone", first=True, name="bob")] == ["phone-of-p-bob"]
    assert not any("neighbour" in target for target in town.targets)


def test_a_plan_asks_nothing_and_leaves_out_what_is_stored(town, tmp_path):
    write("names.txt", "ann\nbob\ncy\n")
    job = ("run", "town.yaml", "--seeds", "name=names.txt", "--want", "address")
    text = ifish(*job, "--plan").out
    assert "name → person → address  by person, address" in text and "6 requests" in text
    assert asked(town) == [] and not list(tmp_path.glob("*.fish"))
    ifish(*job, "--limit", 2)
    assert len(asked(town)) == 4
    assert "Expected: 2 requests" in ifish(*job, "--plan").out
    assert json.loads(ifish("get", "phone", "name=ann", "--plan", "--format", "jsonl").out)["requests"] == 1
    ifish(*job)
    assert asked(town) == ["/address/p-cy", "/person/cy"]
    assert "Expected: 0 requests" in ifish("run", "--plan").out
    assert "Expected: 6 requests" in ifish("run", "--plan", "--refresh").out
    ifish(*job, "--limit", 1)
    assert len(ifish("table", "name", "address", "--format", "jsonl").rows) == 3


def test_get_reads_one_page_and_leaves_its_site_out_of_a_crawl(servers):
    own, other = servers(), servers()
    own["/"] = f"<html><a href={other.url}/linked>Elsewhere</a>"
    other["/old"] = redirect("/new")
    other["/*"] = "<html><title>New</title><a href=/more>More</a>"
    assert get("page", f"url={other.url}/old", "--use", "web") == [
        {"url": f"{other.url}/new", "title": "New"}
    ]
    ifish("run", "--seed", f"url={own.url}/")
    assert other.targets == ["/old", "/new"]
    ifish("run", "--seed", f"url={other.url}/old")
    assert {"/linked", "/more"} < set(other.targets)


def test_a_plan_leaves_out_what_when_declines_and_says_that_a_crawl_is_open_ended(server):
    url = f"url={server.url}/"
    plan = json.loads(ifish("get", "markdown", url, "--use", "web", "--plan", "--format", "jsonl").out)
    assert (plan["requests"], plan["open_ended"], len(plan["ways"])) == (1, [], 1)
    text = ifish("run", "web", "--seed", url, "--plan", "--var", "head=true").out
    assert "Expected: 2 requests" in text and "open-ended" in text
    assert not server.log


@pytest.mark.parametrize("miss", [{}, reply("bad", 400)])
def test_first_reads_each_link_only_a_few_times_however_deep_the_misses_lie(server, monkeypatch, miss):
    server["/people"] = {"people": [f"p{n}" for n in range(60)]}
    server["/profile/*"] = lambda seen: {"profile": seen.last}
    server["/email/*"] = lambda seen: {"email": "found"} if seen.last == "p40" else miss
    spec = """
        services:
          people: {input: company, request: "$URL/people", output: {type: person, json: people}}
          profiles: {input: person, request: "$URL/profile/{{ input }}", output: {type: profile, json: profile}}
          emails: {input: profile, cost: 0, request: "$URL/email/{{ input }}", output: {type: email, json: email}}
    """
    read = []
    links_from = Paths.links_from
    monkeypatch.setattr(
        Paths, "links_from", lambda paths, facts: read.extend(facts) or links_from(paths, facts)
    )
    write("many.yaml", spec, URL=server.url)
    ifish("run", "many.yaml", "--seed", "company=a", "--want", "email", "--first")
    assert len(read) < 500
    assert data("email") == ["found"]
    assert len(server.log) == len(set(server.targets)) == 1 + 2 * 41


def test_a_list_stands_for_several_values(town):
    with Fish("town.fish") as fish:
        fish.load("town.yaml")
        assert sorted(row.data for row in fish.get("person", name=["ann", "bob"])) == ["p-ann", "p-bob"]
        for wrong in ({"name": []}, {"name": "Doe", "first": "John"}):
            with pytest.raises(UsageError):
                fish.get("person", **wrong)
    assert asked(town) == ["/person/ann", "/person/bob"]


@pytest.mark.parametrize("blank", [" ", {}])
def test_a_blank_value_is_no_first_answer(server, blank):
    server["/cheap"] = {"email": blank}
    server["/dear"] = {"email": "a@example.org"}
    spec = """
        services:
          cheap: {input: company, request: "$URL/cheap", output: {type: email, json: email}}
          dear: {input: company, cost: 9, request: "$URL/dear", output: {type: email, json: email}}
    """
    assert get("email", "company=a", "--first", "--use", write("two.yaml", spec, URL=server.url)) == [
        "a@example.org"
    ]
