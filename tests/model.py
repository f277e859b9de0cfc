"""Random rule graphs, and the naive fixpoint that a fish must agree with."""

import json
from dataclasses import dataclass

from hypothesis import strategies as st

from ifish_lang import Fish
from ifish_lang.store.db.sqlite import Sqlite

TYPES = ["a", "b", "c", "sub"]  # `sub` is an `a`
SIZE = 7


@dataclass(frozen=True)
class Step:
    """From n it gives (n * times + each of plus) % SIZE, locally or by asking the server."""

    input: str
    output: str
    times: int
    plus: tuple
    kind: str  # rule, service or lookup

    def apply(self, n, shift=0):
        shift = 0 if self.kind == "rule" else shift
        return {(n * self.times + plus + shift) % SIZE for plus in self.plus}

    def spec(self, name, url):
        listed = ", ".join(f"(item * {self.times} + {plus}) % {SIZE}" for plus in self.plus)
        if self.kind == "rule":
            output = {"type": self.output, "json": "@", "value": f"{{{{ [{listed}] }}}}"}
            return {"rules": {name: {"input": self.input, "output": output}}}
        shifted = listed.replace(") %", " + body.shift) %")
        definition = {
            "input": self.input,
            "request": f"{url}/echo/{{{{ input }}}}?rule={name}",
            "depth": int(self.kind == "service"),
            "output": {"type": self.output, "json": "n", "value": f"{{{{ [{shifted}] }}}}"},
        }
        return {"services": {name: definition}}


steps = st.builds(
    Step,
    st.sampled_from(TYPES),
    st.sampled_from(TYPES),
    st.integers(0, 3),
    st.lists(st.integers(0, SIZE - 1), max_size=3).map(tuple),
    st.sampled_from(["rule", "service", "service", "lookup"]),
)
seeds = st.tuples(st.sampled_from(TYPES), st.integers(0, SIZE - 1))


def fixpoint(rules, seeded, max_depth=None, shift=0):
    """Each fact's depth, and the links."""
    depths = dict.fromkeys(seeded, 0)
    links = {(None, "seed", fact) for fact in seeded}
    while True:
        before = (dict(depths), len(links))
        for (kind, n), depth in list(depths.items()):
            for name, step in rules.items():
                takes = kind == step.input or (kind, step.input) == ("sub", "a")
                if takes and (step.kind == "rule" or max_depth is None or depth <= max_depth):
                    for found in ((step.output, m) for m in step.apply(n, shift)):
                        links.add(((kind, n), name, found))
                        depths[found] = min(depths.get(found, 999), depth + (step.kind == "service"))
        if before == (depths, len(links)):
            return depths, links


def stored(path):
    """The same, as the fish has it. Also checks that every count of support is true."""
    with Fish(path) as fish, fish._db.snapshot():
        db = fish._db
        assert not isinstance(db, Sqlite) or db.all("PRAGMA integrity_check") == [("ok",)]
        live = db.all(
            "SELECT f.id, type, data, distance >> 40, support FROM fact f JOIN chunk c ON c.id = f.chunk "
            "WHERE retired IS NULL AND f.id > 0"
        )
        facts = {0: None} | {row[0]: (row[1], json.loads(row[2])) for row in live}
        standing = db.all(
            "SELECT source, name, target FROM link JOIN rule ON rule.id = link.rule WHERE retired IS NULL"
        )
    standing = [link for link in standing if link[0] in facts]
    for fact, *_, support in live:
        assert support == sum(target == fact != source for source, _, target in standing)
    links = {(facts[source], name.split()[0], facts[target]) for source, name, target in standing}
    return {facts[row[0]]: row[3] for row in live}, links
