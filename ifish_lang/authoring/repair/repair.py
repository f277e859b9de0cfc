"""Mends the selectors of a fish's services from their stored replies, and edits the spec."""

from __future__ import annotations

import difflib
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from ...core.errors import Failure, SpecError, UsageError, did_you_mean
from ...core.values import Json
from ...lang.compile.outputs import Output
from ...lang.compile.program import Program
from ...lang.compile.rules import Definition
from ...lang.spec.model import YAML
from ...store.tables.catalog import Catalog
from .. import examples
from ..drafts import Drafts
from .cases import Case, Unsure
from .changes import Mending
from .findings import Address, findings, table_of
from .history import stored_cases
from .links import has_lost_link, with_paging
from .mending import addressed, mend, name_of, parts_of, settle, short_name
from .renewal import with_new_example
from .rewriting import Rewriter

_SHOWN_ROWS = 5
Values = Mapping[str, Sequence[str]]


class LeftField(TypedDict):
    """This is a field for which no selector is sure, with the command that settles it."""

    name: str
    reason: str
    command: str


@dataclass
class Repair:
    """Says what `repair` makes of one service. If it is unsure, `doubt` says why, and there is no `diff`."""

    rule: str
    file: str
    replies: int  # The selectors were checked on this many new ones.
    doubt: str | None = None
    diff: str = ""
    old_values: int = 0
    found_again: int = 0
    notes: list[str] = field(default_factory=list)
    left: list[LeftField] = field(default_factory=list)
    before: list[dict[str, Json]] = field(default_factory=list)
    after: list[dict[str, Json]] = field(default_factory=list)
    _apply: Callable[[], None] | None = field(default=None, repr=False)

    def apply(self) -> None:
        """Edits the file, and loads it."""
        if not self._apply:
            raise UsageError(f"{self.rule} cannot be mended: {self.doubt}")
        self._apply()


def repairs(drafts: Drafts, rule: str | None, values: Values) -> Iterator[Repair]:
    """Yields one for each service whose selectors have stopped finding what they used to."""
    catalog = Catalog(drafts.db)
    # A fish may hold Hy, which this runs, as any change to it does.
    program = drafts.loader.build(catalog.specs(), catalog["vars"]).program
    if values and rule is None:
        raise UsageError(f"name the service before its values; there are: {', '.join(program.definitions)}")
    if rule is not None and rule not in program.definitions:
        hint = did_you_mean(rule, program.definitions) or f"there are: {', '.join(program.definitions)}"
        raise UsageError(f"there is no rule '{rule}'; {hint}")
    texts = [text for each in values.values() for text in each]
    for name in [rule] if rule else list(program.definitions):
        # An earlier repair may have been applied.
        program = drafts.loader.build(catalog.specs(), catalog["vars"]).program
        definition = program.definitions[name]
        given = addressed(definition.outputs, values)
        if not (definition.request and definition.outputs):
            continue
        broken, working = stored_cases(drafts, definition, program.vars, texts)
        if given and not (broken or working):
            raise UsageError(f"{name} has no stored reply to look in; `ifish run --refresh` fetches one")
        if broken or given or (working and definition.lost_names()):
            yield _Repairer(drafts, definition, broken, working, given, _needed(program, definition)).repair()


def _needed(program: Program, definition: Definition) -> set[Address]:
    """Gives the fields that a key, another rule or the output's own templates read."""
    needed: set[Address] = set()
    for number, node in enumerate(definition.node["output"].each()):
        kind = definition.outputs[number].type
        templates = " ".join(str(node[name].value) for name in ("when", "note", "interest"))
        read = re.findall(r"""\bitem(?:\.(\w+)|\[["'](.+?)["']\])""", templates)
        names = {*program.fields_read(kind), *program.types.types.key(kind), *map("".join, read)}
        needed |= {(number, name) for name in names}
    return needed


class _Repairer:
    def __init__(
        self,
        drafts: Drafts,
        definition: Definition,
        broken: list[Case],
        working: list[Case],
        values: Mapping[Address, Sequence[str]] | None = None,
        needed: Collection[Address] = (),
    ) -> None:
        self._drafts = drafts
        self._definition = definition
        self._node = definition.node
        self._outputs = definition.outputs
        self._broken = broken
        self._cases = broken + working
        self._values = values or {}
        self._needed = needed
        self._source = definition.node.spec.source
        self._result = Repair(definition.rule.name, self._source.file, len(self._cases))

    def repair(self) -> Repair:
        try:
            self._mend()
        except (Unsure, Failure) as doubt:
            self._result.doubt = str(doubt)
        return self._result

    def _mend(self) -> None:
        source = self._source
        result = self._result
        mending = mend(self._cases, self._outputs) if self._broken else Mending()
        settle(mending, self._cases, self._outputs, self._values)
        result.left = list({each["name"]: each for each in self._left(mending)}.values())
        self._check_left(mending)
        has_changes = mending.changes or mending.removed or mending.left
        if not (has_changes or any(has_lost_link(self._definition, case) for case in self._broken)):
            raise Unsure("no other selector finds its old values in the new replies")
        if source.kind != "file" or source.language != YAML:
            advice = "; ".join(
                f"{name_of(self._outputs, address)}: `{change.selector.expression}`"
                for address, change in mending.changes.items()
            )
            raise Unsure(
                f"only a YAML file of your own can be edited. Put in these selectors by hand: {advice}"
            )
        text = with_paging(Rewriter(self._definition).text(mending), self._definition, self._broken)
        if text == source.text and not self._values:
            raise Unsure("; ".join(mending.left.values()))
        mended = self._defined_by(text)
        self._check(mended, mending)
        result.before = self._rows(self._outputs, is_new=False)
        result.after = self._rows(mended.outputs, is_new=True)
        old = source.text.splitlines()
        new = text.splitlines()
        result.diff = "\n".join(difflib.unified_diff(old, new, source.file, source.file, n=2, lineterm=""))
        result._apply = lambda: self._apply(text)

    def _left(self, mending: Mending) -> Iterator[LeftField]:
        for address, reason in mending.left.items():
            name = short_name(self._outputs, address)
            command = shlex.join(["ifish", "repair", self._result.rule, f"{name}=VALUE", "--apply"])
            yield LeftField(name=name, reason=reason, command=command)

    def _check_left(self, mending: Mending) -> None:
        """Raises Unsure if the service cannot do without the fields that are left."""
        for address in mending.removed:
            if address in self._needed:
                name = name_of(self._outputs, address)
                raise Unsure(f"a key or a template needs {name}; change that in {self._source.file} first")
        parts = parts_of(self._outputs)
        newly = [address for address in mending.left if not parts[address].is_lost]
        counts: Counter[Address] = Counter()
        for case in self._cases:
            for address, values in findings(self._outputs, case.old, case.scope(case.old)).items():
                counts[address[:2]] += len(values)
        # A page that has lost half of its values may be a notice, or may ask for a login.
        is_half = 2 * sum(counts[address] for address in newly) >= counts.total()
        if newly and (is_half or not mending.changes):
            raise Unsure("; ".join(mending.left.values()))
        for address in newly:
            if address in self._needed:
                raise Unsure(f"{mending.left[address]}, and a key or a template needs it")

    def _rows(self, outputs: Sequence[Output], is_new: bool) -> list[dict[str, Json]]:
        rows: list[dict[str, Json]] = []
        for case in self._cases:
            reply = case.new if is_new else case.old
            rows += table_of(outputs, reply, case.scope(reply), _SHOWN_ROWS - len(rows))
        return rows

    def _defined_by(self, text: str) -> Definition:
        try:
            program = self._drafts.open(self._source.name, text).program()
        except SpecError as error:
            raise Unsure(f"{self._source.file} cannot be edited as it is laid out: {error}") from None
        definition = program.definitions[self._result.rule]
        before, after = (node.spec.data[str(node.path[0])] for node in (self._node, definition.node))
        if shared := [name for name in before if before[name] != after[name] and name != self._result.rule]:
            self._result.notes.append(
                f"It shares these selectors with {', '.join(shared)}, which changes too."
            )
        return definition

    def _check(self, mended: Definition, mending: Mending) -> None:
        """Checks a repair by the finished values, as the edited spec gives them."""
        result = self._result
        barren = 0
        lost = set[Address]()
        numbers = [n for n in range(len(self._outputs)) if (n,) not in mending.removed]
        set_aside = {*mending.left, *mending.removed, *self._values}
        for case in self._cases:
            old = findings(self._definition.outputs, case.old, case.scope(case.old))
            old = {address: values for address, values in old.items() if address[:2] not in set_aside}
            found = findings(mended.outputs, case.new, case.scope(case.new))
            new = {(numbers[int(address[0])], *address[1:]): values for address, values in found.items()}
            result.old_values += sum(map(len, old.values()))
            result.found_again += sum(
                len(values & new.get(address, set())) for address, values in old.items()
            )
            if not new:
                barren += 1
            lost |= old.keys() - new.keys()
        if barren > len(self._cases) / 5:
            raise Unsure(f"the best selectors find nothing in {barren} of {len(self._cases)} new replies")
        if result.found_again < result.old_values / 2:
            raise Unsure(
                f"the best selectors find only {result.found_again} of its {result.old_values} old values"
            )
        result.notes += [
            f"{name_of(self._outputs, address)} is still missing from some replies."
            for address in sorted(lost, key=str)
        ]

    def _apply(self, text: str) -> None:
        drafts = self._drafts
        source = self._source
        rule = self._result.rule
        text, bodies = with_new_example(drafts, source.name, text, rule, self._cases[0])
        if bodies:
            self._result.notes.append("A new example has replaced those of the old design.")
        # Replies that are older than the redesign would give nothing now, so they are asked for again.
        outdated = {rule: min(case.new.response.fetched for case in self._broken)} if self._broken else {}
        drafts.open(source.name, text).save_outdating(source.text, outdated)
        examples.save_bodies(bodies)
