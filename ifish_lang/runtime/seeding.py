"""The user's seeds, and the origins that they name."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from itertools import islice

from ..content import urls
from ..core.context import Application, current
from ..core.errors import InvalidValue, UsageError
from ..core.infochunk import ROOT, Infochunk
from ..core.ledger import Ledger
from ..core.rule import LOCAL, Rule
from ..core.storage import Task
from ..core.types import Types
from ..core.values import Json, brief
from ..lang.compile.program import Program, Seeds, sow_seeds
from ..lang.spec.fingerprint import fingerprint
from ..net import files
from ..store.queries.findings import SEED_RULE
from ..store.tables.catalog import Catalog

_NO_HURRY = 3600.0
_BATCH = 5000


def seed_rule(catalog: Catalog, edition: int) -> Rule:
    """Seeds are the findings of a rule like any other, so a mended type re-derives them."""

    def sow(_: Infochunk) -> None:
        for number, batch in enumerate(_in_batches(catalog.seeds())):
            if number:
                current().checkpoint(number)
            sow_seeds(batch)

    return Rule(SEED_RULE, sow, version=f"edition {edition}", timeout=_NO_HURRY)


def _in_batches(seeds: Iterable[tuple[str, Json]]) -> Iterator[Seeds]:
    remaining = iter(seeds)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def type_marks(program: Program, kinds: Iterable[str]) -> dict[str, str]:
    """A type's mark changes with what it makes of a value."""
    return {kind: fingerprint(program.types.versions([kind])) for kind in kinds}


def _make_room(ledger: Ledger) -> None:
    ledger.settle(sweep=False)
    ledger.store.make_room()


def sow_outdated(ledger: Ledger) -> None:
    """Applies the seed rules at once, so that a resting fish shows its seeds too."""

    def hand_over(application: Application) -> None:
        ledger.checkpoint(application)
        _make_room(ledger)

    for rule in ledger.book.rules.values():
        record = ledger.store.records.get(ROOT, rule.id)
        if rule.name.split()[0] == SEED_RULE and (record is None or record.version != rule.version):
            application = _application(ledger, rule)
            application.on_checkpoint = hand_over
            ledger.watchdog.apply_inline(application)
            ledger.finish(application, queued=False)


def _application(ledger: Ledger, rule: Rule) -> Application:
    root, record = ledger.store.facts.get(ROOT), ledger.store.records.get(ROOT, rule.id)
    task = Task(ROOT, rule.id, LOCAL, root.interest)
    return Application(rule, ledger.chunk(root), task, record, ledger.book.types, ledger.store.now())


def sow_more(ledger: Ledger, seeds: Seeds) -> list[str]:
    """Links new seeds without going over the old ones. Gives what to say of those that do not fit."""
    rule = ledger.book.named(SEED_RULE)
    application = _application(ledger, rule)
    tally = ledger.book.states[rule.id].tally
    for number, batch in enumerate(_in_batches(seeds)):
        if number:
            _make_room(ledger)
        for type_name, value in batch:
            application.emit(type_name, application.normalize(type_name, value))
        ledger.graph.link(
            ledger.store.facts.get(ROOT), rule.id, application.emissions[ROOT], 1.0, None, tally
        )
        application.discard()
    # A seed that is given again may be the user's latest word on something, so observers should look.
    ledger.store.facts.changes.update({type_name for type_name, _ in seeds})
    said = []
    for type_name, (count, example, reason) in application.rejects.items():
        ledger.store.records.reject(rule.id, type_name, count, example, reason)
        ledger.counts["rejected"] += count
        said.append(
            f"{count:,} of the seeds left out, such as '{example}': not a valid {type_name} ({reason})"
        )
    return said


def insist_on_one_valid(seeds: Seeds, types: Types) -> None:
    complaint = ""
    for type_name, value in seeds:
        try:
            if types.normalize(type_name, value) not in (None, ""):
                return
            complaint = complaint or f"the seed '{brief(value)}' is empty as a {type_name}"
        except InvalidValue as error:
            complaint = complaint or f"the seed '{brief(value)}' is not a valid {type_name}: {error}"
    if complaint:
        raise UsageError(complaint)


def origins_of(seeds: Iterable[tuple[str, Json]], types: Types) -> set[str]:
    found = set()
    for type_name, value in seeds:
        with contextlib.suppress(InvalidValue):
            for text in _texts(types.normalize(type_name, value)):
                if url := ":" in text[:20] and urls.resolve(text):
                    found.add(urls.origin(url) or url.partition(":")[0] + ":")
    return found


def files_named(seeds: Seeds) -> dict[str, str]:
    """Each `file:` URL among the user's own seeds, with the folder that it opens."""
    found = {}
    for _, value in seeds:
        if isinstance(value, str) and value.lstrip().lower().startswith("file:"):
            url = urls.resolve_link(value, None) or ""
            if not (url.startswith("file:///") and files.path_of(url).exists()):
                raise UsageError(f"there is nothing at {value}; write file:// and a full path")
            found[url] = files.folder_named_by(url)
    return found


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
