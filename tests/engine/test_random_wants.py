"""On random graphs of rules, a want gives the answers of a full run within its reach, and runs nothing else."""

import json
import random
from pathlib import Path

import pytest

from ifish_lang import Fish
from ifish_lang.core.errors import UsageError

TYPES = ["a", "b", "c", "d", "e", "sub"]
VALUES = ["x", "y", "z"]
ANCESTRY = {"sub": {"sub", "b"}}


def kinds(name):
    return ANCESTRY.get(name, {name})


class World:
    """Has random rules with cycles. Some join a `rate`, which comes from another seed and from a rule without input."""

    def __init__(self, number, server):
        self.random = chance = random.Random(number)
        self.rules = {}
        for n in range(chance.randint(5, 9)):
            self.rules[f"r{n}"] = {
                "input": chance.choice(TYPES),
                "gives": chance.sample(TYPES, chance.choice([1, 1, 2])),
                "depth": chance.choice([1, 1, 1, 0, None]),  # The last is a local rule.
                "joins": chance.random() < 0.25,
                "table": {value: chance.sample(VALUES, chance.choice([0, 1, 1, 2])) for value in VALUES},
            }
        server["/r*"] = lambda seen: self.rules[seen.path.split("/")[1]]["table"][seen.last]
        server["/own"] = ["x"]
        server["/other/*"] = ["y"]
        spec = {"types": {"sub": {"is": "b"}}, "rules": {}}
        spec["services"] = {
            "own": {"request": f"{server.url}/own", "output": {"type": "rate", "json": "[*]"}},
            "other": {
                "input": "bank",
                "request": f"{server.url}/other/1",
                "output": {"type": "rate", "json": "[*]"},
            },
        }
        for name, rule in self.rules.items():
            entry = {"input": rule["input"]}
            if rule["joins"]:
                entry |= {
                    "with": {"rate": {"type": "rate", "where": "{{ input }}"}},
                    "when": "{{ with.rate }}",
                }
            if rule["depth"] is None:
                rule["table"] = {value: [value] for value in VALUES}
                outputs = [{"type": kind, "value": "{{ input }}"} for kind in rule["gives"]]
                spec["rules"][name] = entry | {"output": outputs}
            else:
                entry |= {"request": f"{server.url}/{name}/{{{{ input }}}}", "depth": rule["depth"]}
                spec["services"][name] = entry | {
                    "output": [{"type": kind, "json": "[*]"} for kind in rule["gives"]]
                }
        Path("world.yaml").write_text(json.dumps(spec))

    def steps(self, kind, value):
        """Yields the rule, type and value of each link of a full run. Without a value, it goes by types alone."""
        for name, rule in self.rules.items():
            if rule["input"] in kinds(kind) and not (rule["joins"] and value == "z"):
                for gives in rule["gives"]:
                    yield from ((name, gives, found) for found in (rule["table"][value] if value else [None]))

    def reach(self, seed, wanted):
        """Walks every path that comes back to no type at a greater depth. Returns the answers and the useful requests."""
        answers = set()
        useful = set()

        def onward(kind, value, depths, depth):
            for name, gives, found in self.steps(kind, value):
                deeper = depth + (self.rules[name]["depth"] or 0)
                if dict(depths).get(gives, deeper) == deeper:
                    yield name, (gives, found, depths | {(gives, deeper)}, deeper)

        def closure(start):
            seen = {start}
            waiting = [start]
            while waiting:
                new = {place for _, place in onward(*waiting.pop())} - seen
                seen |= new
                waiting += new
            return seen

        for kind, value, *path in closure((*seed, frozenset([(seed[0], 0)] if seed[0] != wanted else []), 0)):
            answers |= {place[1] for _, place in onward(kind, value, *path) if wanted in kinds(place[0])}
            for name, place in onward(kind, None, *path):
                rule = self.rules[name]
                is_request = rule["depth"] is not None and not (rule["joins"] and value == "z")
                if is_request and any(wanted in kinds(later[0]) for later in closure(place)):
                    useful.add(f"/{name}/{value}")
        return answers | ({seed[1]} if seed[0] != wanted and wanted in kinds(seed[0]) else set()), useful


def facts(fish):
    return {kind: sorted((row.data, row.sources) for row in fish.show(kind)) for kind in [*TYPES, "rate"]}


def check(number, server):
    world = World(number, server)
    chance = world.random
    seeds = chance.sample([(kind, value) for kind in TYPES for value in VALUES], 4)
    allowed = set()
    given = []
    with Fish("wants.fish") as fish, Fish("full.fish") as full:
        fish.run("world.yaml", seeds=[("bank", "1")], want="rate", max_requests=0, max_depth=None)
        for seed in seeds:
            wanted = chance.choice(TYPES)
            answers, useful = world.reach(seed, wanted)
            first = chance.random() < 0.3
            try:
                if chance.random() < 0.4:
                    fish.run(seeds=[seed], want=wanted, first=first, max_requests=number % 3)
                    fish.run()
                    before = len(server.log)
                    answer = fish.ask(wanted, [seed], first=first)
                    assert len(server.log) == before
                else:
                    answer = fish.ask(wanted, [seed], first=first)
            except UsageError:
                assert not (answers or useful)
                continue
            given.append(seed)
            found = {row.data for row in answer.rows}
            assert (found <= answers and bool(found) == bool(answers)) if first else found == answers
            assert answer.completeness.complete and bool(answer.reasons) != bool(found)
            allowed |= useful
            requests = {target for target in server.targets if target.startswith("/r")}
            assert requests <= allowed and (first or useful <= requests)
        fish.run(refresh=True)
        assert {target for target in server.targets if target.startswith("/r")} <= allowed
        assert fish.completeness().complete
        fish.run("world.yaml", seeds=[*given, ("bank", "1")])
        full.run("world.yaml", seeds=[*given, ("bank", "1")], max_depth=None)
        assert facts(fish) == facts(full)


@pytest.mark.parametrize("number", [*range(4), 58])  # In the last, a join arrives in the middle of a search.
def test_a_want_gives_the_answers_of_a_full_run(number, server):
    check(number, server)


@pytest.mark.soak
@pytest.mark.parametrize("number", range(4, 300))
def test_a_want_gives_the_answers_of_a_full_run_on_many_graphs(number, server):
    check(number, server)
