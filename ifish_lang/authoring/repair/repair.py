"""`repair`: mends the selectors of a fish's services from their stored replies, and edits the spec."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...core.errors import Failure, FishError, SpecError, UsageError, did_you_mean
from ...core.values import Json
from ...lang.compile.outputs import Extractor
from ...lang.compile.rules import Definition
from ...lang.spec.model import YAML, Node
from ...lang.templates.selectors import Reply
from ...store.queries.versions import versions_for
from ...store.tables.catalog import Catalog
from .. import examples
from ..drafts import Drafts
from ..infer import paging
from ..infer.selector import shortest
from ..trial import attempt
from . import edits
from .cases import Case, Unsure
from .mending import Address, Change, Mender, findings

_INPUTS, _BROKEN, _WORKING = 300, 8, 4  # looked at, and of each sort kept


@dataclass
class Repair:
    """What `repair` makes of one service. If it is unsure, `doubt` says why, and there is no `diff`."""

    rule: str
    file: str
    replies: int  # new ones, on which the selectors were checked
    doubt: str | None = None
    diff: str = ""
    old_values: int = 0
    found_again: int = 0
    notes: list[str] = field(default_factory=list)
    _apply: Callable[[], None] | None = field(default=None, repr=False)

    def apply(self) -> None:
        """Edits the file, and loads it."""
        if not self._apply:
            raise UsageError(f"{self.rule} cannot be mended: {self.doubt}")
        self._apply()


def repairs(drafts: Drafts, rule: str | None) -> Iterator[Repair]:
    """One for each service whose selectors have stopped finding what they used to."""
    catalog = Catalog(drafts.db)
    # A fish may hold Hy, which this runs, as any change to it does.
    program = drafts.loader.build(catalog.specs(), catalog["vars"]).program
    if rule is not None and rule not in program.definitions:
        hint = did_you_mean(rule, program.definitions) or f"there are: {', '.join(program.definitions)}"
        raise UsageError(f"there is no rule '{rule}'; {hint}")
    for name in [rule] if rule else list(program.definitions):
        program = drafts.loader.build(
            catalog.specs(), catalog["vars"]
        ).program  # an earlier one may be applied
        definition = program.definitions[name]
        if definition.request and definition.outputs:
            broken, working = _cases(drafts, definition, program.vars)
            if broken:
                yield _Repairer(drafts, definition, broken, working).repair()


def _cases(drafts: Drafts, definition: Definition, variables: Json) -> tuple[list[Case], list[Case]]:
    """Requests whose latest reply lacks something, and recent ones whose latest reply does not."""
    broken: list[Case] = []
    working: list[Case] = []
    for value, responses in versions_for(drafts.db, definition.rule.name, _INPUTS):
        new, *older = (Reply(response, definition.node["format"].value) for response in responses)
        cases = [Case(old, new, {"input": value, "vars": variables}) for old in (new, *older)]
        case = max(cases, key=lambda case: _fullness(definition, case)) if older else cases[0]
        if case.old is new:
            case = next((each for each in cases[1:] if _has_lost_link(definition, each)), case)
        if case.old is not new and new.response.status < 300:
            broken.append(case)
        elif case.old is new and len(working) < _WORKING * 10:
            working.append(case)
        if len(broken) == _BROKEN:
            break
    since = min((case.new.response.fetched for case in broken), default=0)
    recent = (case for case in working if case.new.response.checked >= since and _fullness(definition, case))
    return broken, list(recent)[:_WORKING]


def _fullness(definition: Definition, case: Case) -> int:
    return len(findings(definition.outputs, case.old, case.scope(case.old)))


def _has_next(definition: Definition, case: Case, reply: Reply) -> bool:
    variables = ("input", "vars", "body", "response")
    extractor = Extractor(definition.node["paginate"], definition.templates, variables, {}, "json")
    try:
        return bool(extractor.first(reply, case.scope(reply), link=True))
    except Failure:
        return False


def _has_lost_link(definition: Definition, case: Case) -> bool:
    """Tells whether the spec no longer finds the link to a next page that the new reply still has."""
    by = definition.node["paginate"]["by"].value
    if by not in ("next", "cursor") or _has_next(definition, case, case.new):
        return False
    had_link = _has_next(definition, case, case.old)
    return had_link and any(guess["by"] == by for guess in paging.guesses(case.new))


class _Repairer:
    def __init__(
        self, drafts: Drafts, definition: Definition, broken: list[Case], working: list[Case]
    ) -> None:
        self._drafts, self._definition, self._node = drafts, definition, definition.node
        self._broken, self._cases = broken, broken + working
        self._source = definition.node.spec.source
        self._result = Repair(definition.rule.name, self._source.file, len(self._cases))

    def repair(self) -> Repair:
        try:
            self._mend()
        except (Unsure, Failure) as doubt:
            self._result.doubt = str(doubt)
        return self._result

    def _mend(self) -> None:
        source, result = self._source, self._result
        changes = dict(Mender(self._cases).changes(self._definition.outputs))
        if not (changes or any(_has_lost_link(self._definition, case) for case in self._broken)):
            raise Unsure("no other selector finds its old values in the new replies")
        if source.kind != "file" or source.language != YAML:
            advice = "; ".join(
                f"{self._name(a)}: `{change.selector.expression}`" for a, change in changes.items()
            )
            raise Unsure(
                f"only a YAML file of your own can be edited. Put in these selectors by hand: {advice}"
            )
        text = source.text
        for address, change in self._with_bare_fields(changes).items():
            text = self._edited(text, address, change, changes)
        text = self._with_paging(text)
        self._check(self._defined_by(text))
        old, new = source.text.splitlines(), text.splitlines()
        result.diff = "\n".join(difflib.unified_diff(old, new, source.file, source.file, n=2, lineterm=""))
        result._apply = lambda: self._apply(text)

    def _name(self, address: Address) -> str:
        return ".".join([self._definition.outputs[int(address[0])].type, *map(str, address[1:])])

    def _at(self, address: Address) -> tuple[Node, Extractor]:
        node = self._node["output"].each()[int(address[0])]
        output = self._definition.outputs[int(address[0])]
        return (node["fields"][address[1]], output.fields[str(address[1])]) if address[1:] else (node, output)

    def _with_bare_fields(self, changes: Mapping[Address, Change]) -> dict[Address, Change | None]:
        """A bare field is in the language of its output, and has to name its own once that changes."""
        bare: dict[Address, Change | None] = {
            (*address, name): None
            for address in changes
            for name, inner in self._at(address)[1].fields.items()
            if len(address) == 1 and inner.language
        }
        return bare | dict(changes)

    def _edited(
        self, text: str, address: Address, change: Change | None, changes: Mapping[Address, Change]
    ) -> str:
        node, extractor = self._at(address)
        outer = changes[address[:1]].selector if address[:1] in changes else self._at(address[:1])[1]
        inherited = "json" if outer.json else outer.language or "json"
        if change is None:
            is_kept = isinstance(node.value, dict) or extractor.language == inherited
            return text if is_kept else edits.replaced(text, node.path, {extractor.language: node.value})
        selector = replace(change.selector, or_sale=extractor.or_sale)
        keys = (
            {"json": None} | selector.keys() | ({"first": True} if change.first and not address[1:] else {})
        )
        template = None if change.drops_template else node["value"].value
        if filters := "".join(f" | {each}" for each in selector.filters() if each not in str(template)):
            template = re.sub(r"\bitem\b", lambda _: f"item{filters}", template or "{{ item }}")
        if template != node["value"].value:
            keys["value"] = template
        if isinstance(node.value, dict):
            return edits.updated(text, node.path, keys, (str(extractor.language), selector.language))
        return edits.replaced(text, node.path, shortest({k: v for k, v in keys.items() if v}, inherited))

    def _with_paging(self, text: str) -> str:
        """A lost link to the next page would end the list after its first page, in silence."""
        node = self._node["paginate"]
        if node["by"].value not in ("next", "cursor"):
            return text
        language = next((name for name in ("css", "xpath", "regex", "json") if node[name]), None)
        for case in self._broken if language else ():
            if _has_next(self._definition, case, case.old) and not _has_next(
                self._definition, case, case.new
            ):
                guesses = paging.guesses(case.new)
                if guess := next((each for each in guesses if each["by"] == node["by"].value), None):
                    new = next(name for name in ("css", "xpath", "json") if name in guess)
                    return edits.updated(text, node.path, {new: guess[new]}, (str(language), new))
                raise Unsure("the old reply led to a next page, and the new one has no such link")
        return text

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

    def _check(self, mended: Definition) -> None:
        """By the finished values, as the edited spec gives them."""
        result, barren, lost = self._result, 0, set[Address]()
        for case in self._cases:
            old = findings(self._definition.outputs, case.old, case.scope(case.old))
            new = findings(mended.outputs, case.new, case.scope(case.new))
            result.old_values += sum(map(len, old.values()))
            result.found_again += sum(
                len(values & new.get(address, set())) for address, values in old.items()
            )
            barren += not new
            lost |= old.keys() - new.keys()
        if barren > len(self._cases) / 5:
            raise Unsure(f"the best selectors find nothing in {barren} of {len(self._cases)} new replies")
        if result.found_again < result.old_values / 2:
            raise Unsure(
                f"the best selectors find only {result.found_again} of its {result.old_values} old values"
            )
        result.notes += [
            f"{self._name(address)} is still missing from some replies." for address in sorted(lost, key=str)
        ]

    def _apply(self, text: str) -> None:
        drafts, source = self._drafts, self._source
        since = min(case.new.response.fetched for case in self._broken)
        text, bodies = self._with_new_example(text, drafts.loader.library.path(source.name))
        # Replies that are older than the redesign would give nothing now, so they are asked for again.
        drafts.open(source.name, text).save_outdating(source.text, {self._result.rule: since})
        examples.save_bodies(bodies)

    def _with_new_example(self, text: str, path: Path) -> tuple[str, dict[Path, bytes]]:
        """In place of those that show the old design."""
        draft, name, case = self._drafts.open(self._source.name, text), self._result.rule, self._broken[0]
        program, loader = draft.program(), self._drafts.loader
        node, value = program.definitions[name].node, case.variables["input"]

        def fails(example: Node) -> bool:
            try:
                replies = examples.replies_of(example, path.parent)
                outcome = attempt(
                    loader, program, example["vars"].value or {}, name, example["input"].value, replies
                )
            except FishError:
                return False
            return not example["fails"].value and bool(examples.differences(example, outcome.found, False))

        stale: Sequence[int] = [
            number for number, example in enumerate(node["examples"].each()) if fails(example)
        ]
        if not stale or not isinstance(node["examples"].value, list):
            return text, {}
        variables, responses = Catalog(self._drafts.db)["vars"], [case.new.response]
        found = attempt(loader, program, variables, name, value, responses).found
        example, bodies = examples.example_of(node, path, value, responses, found, variables)
        text = examples.with_example(text, node, example)
        for number in reversed(stale):
            text = edits.without_item(text, node["examples"].path, number + 1)
        self._result.notes.append("A new example has replaced those of the old design.")
        return text, bodies
