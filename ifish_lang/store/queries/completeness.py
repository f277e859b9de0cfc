"""Finds the work that is missing from a fish, and the types that it leads to."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.completeness import Completeness, Gap
from ...core.infochunk import DEPTH
from ...core.limits import Limits
from ...core.plan import TypeGraph
from ...core.reasons import SUSPECT, Reason
from ...core.units import counted
from ...core.values import Json, batches
from ...core.work import CUT, DOUBTED, FAILED
from ..db.database import marks
from ..tables.catalog import Catalog
from ..tables.failures import IS_CURRENT, IS_UNNEEDED
from ..tables.tasks import IS_HELD
from . import decisions
from .findings import Findings
from .routes import loaded_rules, type_graph

# For each kind of reason, the gravest first: what it counts, what it says of the rule, and its remedy.
_KINDS = {
    "suspect": (
        "input",
        "has a suspect reply for {}",
        "`ifish failures` says why, and `ifish run --accept` believes it",
    ),
    "failed": ("input", "has failed on {}", "`ifish failures` says why, and `ifish retry` tries again"),
    "lost": ("field", "has lost {} in a redesign", "`ifish repair RULE FIELD=VALUE --apply` finds it again"),
    "unpaged": ("input", "has read only the first page for {}", "add `paginate: auto`"),
    "capped": ("input", "was cut short by a cap on {}", "ask for less at a time, or set `max-pages`"),
    "stopped": ("input", "stopped paging early on {}", "`ifish run --refresh` asks again"),
    "doubted": ("input", "has yet to confirm that rows are gone for {}", "`ifish run` goes on"),
    "waiting": ("input", "has {} waiting", "`ifish run` goes on"),
    "untried": ("seed", "may still be asked for {}", "`ifish run` goes on"),
    "depth": ("input", "has {} beyond the default depth", "give `ifish run` a --max-depth of your own"),
    "steps": ("input", "has {} beyond the default steps", "give `ifish run` a --max-steps of your own"),
    "dropped": (
        "input",
        "has dropped {} from its full frontier",
        "give `ifish run --refresh` a --var frontier=N of your own",
    ),
    "links": ("page", "has left out links of {}", "give `ifish run` a --var max-links=N of your own"),
    "questions": ("question", "has {} open", "`ifish questions` lists them"),
    "dormant": ("rule", "lies dormant", "define it again, or `ifish unload` it"),
}
_BUNDLED = "bundled:"
_MAX_LINKS = 10_000  # This is the default of the web pack.
_HAS_TASK = (
    "SELECT 1 FROM agenda t WHERE t.fact = a.fact AND t.rule = a.rule "
    "AND (t.state <> 'sleeping' OR t.attempts > 0)"
)


class Missing(NamedTuple):
    rule: int
    kind: str
    amount: int
    example: str | None = None  # It says what is missing, and after a semicolon what to do.


def completeness(findings: Findings, types: Sequence[str] | None) -> Completeness:
    """Returns what the types still lack, and why. Without types, it covers the whole fish."""
    with findings.db.snapshot():
        loaded = loaded_rules(findings)
        graph = type_graph(findings, loaded)
        leading = {kind: graph.rules_leading_to(kind) for kind in types or ()}
        rules = set(loaded) if types is None else set[int]().union(*leading.values())
        missing = (
            _Search(findings, graph, {number: loaded[number] for number in sorted(rules)}).missing()
            if rules
            else []
        )
    if types is None and missing:
        declared = Catalog(findings.db).type_definitions()
        shown = (kind for kind in findings.known_types() if not declared.get(kind, {}).get("internal"))
        leading = {kind: graph.rules_leading_to(kind) for kind in sorted(shown)}
    lacking = {item.rule for item in missing}
    return Completeness(
        complete=not missing,
        reasons=gaps(loaded, missing),
        types=[kind for kind, own in leading.items() if own & lacking],
    )


def gaps(rules: dict[int, dict[str, Json]], missing: Sequence[Missing]) -> list[Gap]:
    """Returns a reason for each item, the gravest first."""
    ordered = sorted(missing, key=lambda item: (list(_KINDS).index(item.kind), -item.amount, item.rule))
    return [_reason(rules[item.rule]["rule"], item) for item in ordered]


def _reason(rule: str, item: Missing) -> Gap:
    noun, wording, remedy = _KINDS[item.kind]
    detail = f"{rule} {wording.format(counted(item.amount, noun))}"
    if item.example:
        what, _, own_remedy = item.example.partition("; ")
        detail += f": {what}"
        remedy = own_remedy or remedy
    return Gap(rule=rule, kind=item.kind, count=item.amount, detail=detail, remedy=remedy)


class _Search:
    """Looks for what some rules have left undone. It reads no finished work."""

    def __init__(self, findings: Findings, graph: TypeGraph[int], rules: dict[int, dict[str, Json]]) -> None:
        self._graph = graph
        self._db = findings.db
        self._types = findings.types
        self._catalog = Catalog(findings.db)
        self._rules = rules

    def missing(self) -> list[Missing]:
        amounts = Counter[tuple[int, str]]()
        examples: dict[tuple[int, str], str | None] = {}
        searches = (
            self._applications,
            self._tasks,
            self._held,
            self._searches,
            self._unreviewed,
            self._questions,
            self._caps,
            self._lost_fields,
        )
        for search in searches:
            for item in search():
                if item.amount and item.rule in self._rules:
                    amounts[item.rule, item.kind] += item.amount
                    examples[item.rule, item.kind] = item.example
        return [Missing(rule, kind, n, examples[rule, kind]) for (rule, kind), n in amounts.items()]

    def _applications(self) -> Iterator[Missing]:
        """Counts the applications that are not done. One that is under way, and has a task, is left to `_tasks`."""
        for rule, status, reason, count, example in self._db.all(
            "SELECT a.rule, a.status, a.reason, count(*), max(a.detail) FROM application a "
            "CROSS JOIN fact f WHERE a.status <> 'done' AND f.id = a.fact AND +f.retired IS NULL "
            f"AND a.version <> '' AND (a.status IN ('failed', 'cut') OR NOT EXISTS ({_HAS_TASK})) "
            f"AND NOT EXISTS ({IS_UNNEEDED}) AND (a.status <> 'failed' OR {IS_CURRENT}) "
            "GROUP BY a.status, a.rule, a.reason"
        ):
            if status == FAILED:
                yield Missing(rule, "suspect" if reason in SUSPECT else "failed", count)
            elif status != CUT:
                yield Missing(rule, "doubted" if status == DOUBTED else "waiting", count)
            elif reason != Reason.SCOPE:
                kind = reason if reason in (Reason.CAPPED, Reason.UNPAGED) else "stopped"
                yield Missing(rule, kind, count, example)

    def _tasks(self) -> Iterator[Missing]:
        for condition in (
            "state = 'ready' AND due = 0",
            "state = 'deferred' AND due = 0",
            "attempts > 0 AND due > 0",
        ):
            for rule, count in self._db.all(
                f"SELECT rule, count(*) FROM agenda WHERE {condition} GROUP BY 1"
            ):
                yield Missing(rule, "waiting", count)

    def _searches(self) -> Iterator[Missing]:
        """Counts the seeds that still look for their first answer, for each rule that gives that type."""
        for wanted, count in self._db.all(
            "SELECT type, count(*) FROM search WHERE answered = 0 GROUP BY type"
        ):
            for rule in self._graph.rules_giving(wanted):
                if not self._graph.rules[rule].gives_seeds:
                    yield Missing(rule, "untried", count)

    def _held(self) -> Iterator[Missing]:
        own_limits = self._catalog["own limits"]
        max_depth = (self._catalog["progress"] or {}).get("max_depth")
        # A bundled spec that lowers the depth, as `papers` does, says what its job is.
        is_scope = "max_depth" in own_limits or (max_depth or 0) < (Limits().max_depth or 0)
        for rule, count in self._db.all(f"SELECT rule, count(*) FROM agenda WHERE {IS_HELD} GROUP BY 1"):
            if rule not in self._rules:
                continue
            if not self._rules[rule].get("service"):
                if "max_steps" not in own_limits:
                    yield Missing(rule, "steps", count)
                continue
            beyond = 0 if max_depth is None else self._count_beyond(rule, max_depth)
            yield Missing(rule, "waiting", count - beyond)
            if not is_scope:
                yield Missing(rule, "depth", beyond)

    def _count_beyond(self, rule: int, max_depth: int) -> int:
        sql = (
            f"SELECT count(*) FROM agenda a CROSS JOIN fact f WHERE {IS_HELD} AND rule = ? AND f.id = a.fact"
        )
        return int(self._db.value(f"{sql} AND f.distance >= ?", (rule, (max_depth + 1) * DEPTH)))

    def _unreviewed(self) -> Iterator[Missing]:
        """Counts the inputs that a back-fill has not reached, or that an ordered refresh will ask again."""
        refreshes = self._catalog["refresh ordered"]
        for number, scanned, scan_end in self._db.all("SELECT id, scanned, scan_end FROM rule"):
            rule = self._rules.get(number, {})
            if rule.get("state") == "dormant":
                yield Missing(number, "dormant", 1)
            elif refreshes and rule.get("service"):
                yield Missing(number, "waiting", self._count_inputs(number, -1, 2**62))
            elif (
                scanned < scan_end
                and "inputs" in rule
                and rule["rule"] != "seed"
                and not rule.get("on_demand")
            ):
                yield Missing(number, "waiting", self._count_inputs(number, scanned, scan_end))

    def _count_inputs(self, rule: int, after: int, last: int) -> int:
        """Counts the rule's inputs within a range of ids, leaving out those that have a task already."""
        inputs = self._rules[rule]["inputs"]
        kinds = sorted({kind for name in inputs for kind in self._types.family(name)}) or [""]
        taken = "type <> ''" if "*" in inputs else f"type IN ({marks(kinds)})"
        return int(
            self._db.value(
                f"SELECT count(*) FROM fact f WHERE {taken} AND retired IS NULL AND +id > ? AND +id <= ? "
                "AND NOT EXISTS (SELECT 1 FROM agenda t WHERE t.fact = f.id AND t.rule = ? "
                "AND (t.state <> 'sleeping' OR t.attempts > 0))",
                (*(() if "*" in inputs else kinds), after, last, rule),
            )
        )

    def _questions(self) -> Iterator[Missing]:
        def count_by_rule(chosen: str, chunks: Sequence[int] = ()) -> dict[int, int]:
            sql = (
                "SELECT l.rule, count(DISTINCT q.chunk) FROM fact q CROSS JOIN link l CROSS JOIN fact s "
                f"WHERE q.type = 'question' AND {chosen} AND l.target = q.id AND l.retired IS NULL "
                "AND s.id = l.source AND +s.retired IS NULL GROUP BY l.rule"
            )
            return dict(self._db.all(sql, chunks))

        undecided = Counter(count_by_rule("q.retired IS NULL"))
        for some in batches(decisions.decided(self._db)):
            undecided.subtract(count_by_rule(f"q.chunk IN ({marks(some)}) AND +q.retired IS NULL", some))
        for rule, count in undecided.items():
            about = self._rules.get(rule, {})
            if about.get("rule") != "seed" and not about.get("optional"):
                yield Missing(rule, "questions", count)

    def _lost_fields(self) -> Iterator[Missing]:
        for number, rule in self._rules.items():
            if lost := rule.get("lost"):
                command = shlex.join(
                    ["ifish", "repair", rule["rule"], *(f"{name}=VALUE" for name in lost), "--apply"]
                )
                remedy = f"give a value that the site shows: `{command}`"
                yield Missing(number, "lost", len(lost), f"{', '.join(lost)}; {remedy}")

    def _caps(self) -> Iterator[Missing]:
        """Finds what the defaults of a bundled spec have left out."""
        for number, rule in self._rules.items():
            if not rule.get("spec", "").startswith(_BUNDLED):
                continue
            if rule["tally"]["dropped"] and not self._has_set("frontier"):
                yield Missing(number, "dropped", rule["tally"]["dropped"])
            if rule["rule"] == "web/links" and not self._has_set("max-links"):
                yield Missing(number, "links", self._count_crowded_pages(number))

    def _has_set(self, var: str) -> bool:
        return var in self._catalog["own vars"] or var in self._catalog["vars"]

    def _count_crowded_pages(self, rule: int) -> int:
        """Counts the pages with too many links. Only the first refusal is recorded, so links are counted too."""
        if not self._db.one("SELECT 1 FROM reject WHERE rule = ?", (rule,)):
            return 0
        links = "SELECT count(*) FROM link WHERE source = a.fact AND rule = a.rule AND retired IS NULL"
        return int(
            self._db.value(
                "SELECT count(*) FROM fact f CROSS JOIN application a WHERE f.type = 'page' AND f.retired IS NULL "
                "AND a.fact = f.id AND a.rule = ? AND a.reason = 'invalid' "
                f"AND (a.detail LIKE '%more links than max-links%' OR ({links}) >= ?)",
                (rule, _MAX_LINKS),
            )
        )
