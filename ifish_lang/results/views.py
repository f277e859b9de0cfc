"""`where`, `sort` and `fields`: a view of the rows of one type."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ..core.errors import Failure, UsageError, did_you_mean
from ..core.values import Json, brief
from ..store.queries.findings import Finding

_OWN = ("id", "interest", "depth")  # of a row, unless its record has such a field


def names_in(written: str | Sequence[str] | None) -> list[str]:
    return [
        name.strip()
        for name in (written.split(",") if isinstance(written, str) else written or ())
        if name.strip()
    ]


def _record(row: Finding, type_name: str) -> dict[str, Json]:
    return row.data if isinstance(row.data, dict) else {"value": row.data, type_name: row.data}


def view(
    rows: Iterable[Finding], type_name: str, where: str | None, sort: Sequence[str], fields: Sequence[str]
) -> Iterator[Finding]:
    by = [name.lstrip("+-") for name in sort]
    passes, read = _condition(where) if where else (None, set())
    rows = _having(rows, type_name, {*by, *fields} - {*_OWN} | read)
    if passes:
        rows = filter(passes, rows)
    if by:
        from ..store.queries.sorting import in_order

        def keys(row: Finding) -> list[Json]:
            return [
                _record(row, type_name).get(name, getattr(row, name) if name in _OWN else None) for name in by
            ]

        rows = in_order(rows, keys, [name.startswith("-") for name in sort])
    return (_narrowed(row, fields) for row in rows) if fields else iter(rows)


def _narrowed(row: Finding, fields: Sequence[str]) -> Finding:
    if not isinstance(row.data, dict):
        return row
    conflicts = row.conflicts and {name: lost for name, lost in row.conflicts.items() if name in fields}
    own = {name: row.data.get(name, getattr(row, name) if name in _OWN else None) for name in fields}
    return replace(row, data=own, conflicts=conflicts)


def _having(rows: Iterable[Finding], type_name: str, names: set[str]) -> Iterator[Finding]:
    """A field that no row has is a mistake, which would otherwise pass for an answer."""
    seen: set[str] = set()
    for row in rows:
        if not names <= seen:
            seen.update(_record(row, type_name))
        yield row
    if seen and (missing := sorted(names - seen)):
        hint = did_you_mean(missing[0], seen) or f"there are: {brief(', '.join(sorted(seen)), 300)}"
        raise UsageError(f"no {type_name} has a field '{missing[0]}'; {hint}")


def _condition(expression: str) -> tuple[Callable[[Finding], bool], set[str]]:
    """The test of a row, and the fields that it reads."""
    from ..lang.spec.model import DATA, Node, Source, Spec
    from ..lang.templates.template import Templates

    text, templates = expression.strip(), Templates({}, [])
    node = Node(
        Spec(Source("", DATA, "", "--where")), (), text if text.startswith("{{") else f"{{{{ {text} }}}}", []
    )
    evaluate = templates.condition(node, ("item",))
    if node.problems or not evaluate:
        problem = node.problems[0]
        fix = (
            "write a field as item.NAME, and a text in quotes"
            if "variable" in problem.message
            else problem.fix
        )
        raise UsageError(f"--where: {problem.message}; {fix}")

    def passes(row: Finding) -> bool:
        try:
            return bool(evaluate({"item": row.data}))
        except Failure as error:
            reason = str(error).rpartition("failed: ")[2]
            raise UsageError(f"--where fails on {brief(row.data)}: {reason}") from None

    return passes, {key for _, key in templates.reads if key != "*" and not key.isdigit()}
