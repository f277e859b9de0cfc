"""Finds new selectors for a service's outputs, from old and new replies to the same requests. It does no I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...core.errors import UsageError, did_you_mean
from ...lang.compile.outputs import Extractor, Output
from ..infer.selector import Selector
from . import given
from .cases import Case, Unsure
from .changes import Change, Mending, as_it_is
from .fields import field_changes
from .findings import Address, findings
from .lists import KEYED_ROWS, subjects_of
from .rows import RowFinder, container_of
from .values import ValueMender


def name_of(outputs: Sequence[Output], address: Address) -> str:
    return ".".join([outputs[int(address[0])].type, *map(str, address[1:])])


def _has_rows(output: Output) -> bool:
    is_selected = isinstance(output.expression, str) and output.template in (None, KEYED_ROWS)
    return is_selected and bool(output.fields)


def parts_of(outputs: Sequence[Output]) -> dict[Address, Extractor]:
    """Gives the fields and plain outputs whose selectors can be mended."""
    parts: dict[Address, Extractor] = {}
    for number, output in enumerate(outputs):
        if _has_rows(output) or not output.language:
            parts |= {(number, name): field for name, field in output.fields.items()}
        else:
            parts[(number,)] = output
    return {address: part for address, part in parts.items() if isinstance(part.expression, str)}


def short_name(outputs: Sequence[Output], address: Address) -> str:
    """Gives the name by which a user gives a value: the field's own, unless another output has it too."""
    name = name_of(outputs, address)
    own = str(address[1]) if address[1:] else name
    others = (name_of(outputs, each) for each in parts_of(outputs))
    return name if any(other != name and other.rpartition(".")[2] == own for other in others) else own


def addressed(outputs: Sequence[Output], values: Mapping[str, Sequence[str]]) -> dict[Address, Sequence[str]]:
    """Raises UsageError for a name that is no field."""
    found: dict[Address, Sequence[str]] = {}
    for name, texts in values.items():
        addresses = [
            address
            for address in parts_of(outputs)
            if name.casefold()
            in (short_name(outputs, address).casefold(), name_of(outputs, address).casefold())
        ]
        if not addresses:
            known = [short_name(outputs, address) for address in parts_of(outputs)]
            hint = did_you_mean(name, known) or f"it has: {', '.join(known)}"
            raise UsageError(f"the service has no selector for '{name}'; {hint}")
        found |= dict.fromkeys(addresses, tuple(filter(str.strip, texts)))
    return found


def mend(cases: Sequence[Case], outputs: Sequence[Output]) -> Mending:
    """Works out the changes. Where one selector has failed, others may now match the wrong things, so all are tested.

    Raises Unsure if the rows of a list cannot be found.
    """
    verdicts: dict[Address, Change | Unsure | None] = {}
    for number, output in enumerate(outputs):
        finder = RowFinder(cases, output) if _has_rows(output) else None
        if finder and (found := finder.find()):
            rows, fit = found
            if rows.selector != container_of(output):
                is_plain = output.has_value and type(rows.selector) is Selector
                verdicts[(number,)] = rows._replace(replaces_template=is_plain)
            for name, verdict in field_changes(cases, output, rows.selector, fit.fields, finder.choices):
                verdicts[number, name] = verdict
    for address, part in parts_of(outputs).items():
        if not _has_rows(outputs[int(address[0])]):
            try:
                verdicts[address] = ValueMender(cases).change(part, name_of(outputs, address))
            except Unsure as doubt:
                verdicts[address] = doubt
    mending = Mending(
        {address: verdict for address, verdict in verdicts.items() if isinstance(verdict, Change)},
        {address: str(verdict) for address, verdict in verdicts.items() if isinstance(verdict, Unsure)},
    )
    if mending.changes:
        _leave_vanished(mending, cases, outputs)
    return mending


def _container(mending: Mending, outputs: Sequence[Output], address: Address) -> Selector | None:
    """Gives the mended selector of the rows that a field is in."""
    output = outputs[int(address[0])]
    if not _has_rows(output):
        return None
    change = mending.changes.get(address[:1])
    return change.selector if change else container_of(output)


def _leave_vanished(mending: Mending, cases: Sequence[Case], outputs: Sequence[Output]) -> None:
    """Names as left each field that some records had and none has now, which would else stay empty for good."""
    had = {address[:2] for case in cases for address in findings(outputs, case.old, case.scope(case.old))}
    for address, part in parts_of(outputs).items():
        if address in had and address not in mending.changes and address not in mending.left:
            subjects = subjects_of(cases, _container(mending, outputs, address))
            if not any(as_it_is(part).texts(subject, False) for subject in subjects):
                name = name_of(outputs, address)
                mending.left[address] = f"no selector finds the old values of {name} in the new replies"


def settle(
    mending: Mending,
    cases: Sequence[Case],
    outputs: Sequence[Output],
    values: Mapping[Address, Sequence[str]],
) -> None:
    """Lets the user's values decide. A name without a value removes its field. Raises UsageError."""
    parts = parts_of(outputs)
    for address, part in parts.items():
        if part.is_lost:
            mending.left[address] = f"an earlier repair has left {name_of(outputs, address)}"
    for address, texts in values.items():
        mending.left.pop(address, None)
        mending.changes.pop(address, None)
        if texts:
            container = _container(mending, outputs, address)
            name = name_of(outputs, address)
            mending.changes[address] = given.change_for(cases, parts[address], name, container, texts)
        else:
            mending.removed.append(address)
