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


@dataclass(frozen=True)
class Reading:
    """A rule in Hy that reads a var, an answer or its chunk's types, in ways that its words do not show."""

    input: str
    output: str
    reads: str  # var, answer or types
    thread: bool
    in_precondition: bool
    kind = "rule"

    @property
    def gives(self):
        """What depends on types feeds no other rule, or it could come to be its own reason."""
        return "typed" if self.reads == "types" else self.output

    def code(self, name):
        number = {
            "var": '(var (+ "off" "set"))',
            "answer": '(ask f"{(% n 2)}?")',
            "types": '(when (in "b" chunk.types) 1)',
        }[self.reads]
        when = f":when {number}" if self.in_precondition and self.reads != "answer" else ""
        body = f"(setv k {1 if when else number}) (when k (emit {self.gives} (% (+ n k) {SIZE})))"
        return f"(defrule {name} [n {self.input}] :thread {self.thread} {when} {body})"

    def find(self, n, facts, offset, answers):
        number = {"var": offset, "answer": answers.get(f"{n % 2}?"), "types": ("b", n) in facts}[self.reads]
        if number and self.in_precondition and self.reads != "answer":
            number = 1
        return {(self.gives, (n + number) % SIZE)} if number else set()


STUCK = '(defrule stuck [n [a b c]] :when (= n $n) :timeout "2ms" (while True (chunks "a")))'
reading_steps = st.builds(
    Reading,
    *[st.sampled_from(TYPES)] * 2,
    st.sampled_from(["var", "answer", "types"]),
    st.booleans(),
    st.booleans(),
)
steps = st.builds(
    Step,
    st.sampled_from(TYPES),
    st.sampled_from(TYPES),
    st.integers(0, 3),
    st.lists(st.integers(0, SIZE - 1), max_size=3).map(tuple),
    st.sampled_from(["rule", "service", "service", "lookup"]),
)
seeds = st.tuples(st.sampled_from(TYPES), st.integers(0, SIZE - 1))


def fixpoint(rules, seeded, max_depth=None, shift=0, offset=0, answers=None):
    """Each fact's depth, and the links."""
    depths = dict.fromkeys(seeded, 0)
    links = {(None, "seed", fact) for fact in seeded}
    while True:
        before = (dict(depths), len(links))
        for (kind, n), depth in list(depths.items()):
            for name, step in rules.items():
                takes = kind == step.input or (kind, step.input) == ("sub", "a")
                if takes and (step.kind == "rule" or max_depth is None or depth <= max_depth):
                    if isinstance(step, Reading):
                        given = step.find(n, depths, offset, answers)
                    else:
                        given = {(step.output, m) for m in step.apply(n, shift)}
                    for found in given:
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
    found = {row[0]: row[3] for row in live if row[1] != "question"}
    links = {
        (facts[source], name.split()[0], facts[target])
        for source, name, target in standing
        if target in found
    }
    return {facts[fact]: depth for fact, depth in found.items()}, links
