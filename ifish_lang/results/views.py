"""Makes a `RowQuery` of the arguments of `show` or `browse`, and applies one to a stream of rows."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..core.columns import VALUE
from ..core.errors import Failure, UsageError, did_you_mean
from ..core.values import Json, brief
from ..store.queries.findings import Finding
from ..store.queries.row_query import ROW_COLUMNS, WHOLE, Order, RowQuery, Test

Where = (
    str | Mapping[str, Json] | None
)  # It is a template over `item`, or the value that each field must have.
Filter = Sequence[str]  # It has a field, the name of a test, and a text.


def names_in(written: str | Sequence[str] | None) -> list[str]:
    return [
        name.strip()
        for name in (written.split(",") if isinstance(written, str) else written or ())
        if name.strip()
    ]


def row_query(
    type_name: str, where: Where, orders: Sequence[Order], filters: Sequence[Filter] = ()
) -> RowQuery:
    tests: list[tuple[str, Test]] = []
    if filters:
        from ..store.queries.filters import (
            test_of,
        )  # It is slow to import, and only the web page has filters.

        tests += [(field, test_of(name, text)) for field, name, text in filters]
    named = {order.field for order in orders if order.field and not order.column}
    if isinstance(where, Mapping):
        tests += [(field, partial(operator.eq, value)) for field, value in where.items()]
        named |= where.keys() - {WHOLE}
    elif where:
        test, read = _condition(where)
        tests.append((WHOLE, test))
        named |= read
    return RowQuery(type_name, tests, orders, frozenset(named))


def orders_of_show(sort: str | Sequence[str] | None) -> list[Order]:
    """Reads names such as `-year,title`. A record's field comes before a column of the row with its name."""
    orders = []
    for written in names_in(sort):
        name = written.lstrip("+-")
        orders.append(Order(name, name if name in ROW_COLUMNS else None, written.startswith("-")))
    return orders


def order_of_browse(sort: str) -> Order:
    """Reads a name such as `-interest` or `data.year`."""
    name = sort.removeprefix("-")
    is_descending = name != sort
    if name in ROW_COLUMNS:
        return Order(None, name, is_descending)
    start, _, field = name.partition(".")
    if start != "data":
        raise UsageError(f"cannot sort by '{name}'; use interest, depth, id, data or data.FIELD")
    return Order(field, None, is_descending)


def view(
    read: Callable[[Test], Iterable[Finding]], query: RowQuery, fields: Sequence[str]
) -> Iterator[Finding]:
    """Yields the rows that the query wants, in its order. With `fields`, a record keeps only those.

    `read` gives the rows whose data passes a test.
    """
    rows = _passing(read, query, {*fields} - {*ROW_COLUMNS} | query.named)
    if query.orders:
        from ..store.queries.sorting import in_order

        rows = in_order(rows, query)
    return (_narrowed(row, fields) for row in rows) if fields else rows


def _narrowed(row: Finding, fields: Sequence[str]) -> Finding:
    if not isinstance(row.data, dict):
        return row
    conflicts = row.conflicts and {name: lost for name, lost in row.conflicts.items() if name in fields}
    own = {name: row.data.get(name, getattr(row, name) if name in ROW_COLUMNS else None) for name in fields}
    return replace(row, data=own, conflicts=conflicts)


def _passing(
    read: Callable[[Test], Iterable[Finding]], query: RowQuery, names: set[str]
) -> Iterator[Finding]:
    """Yields the rows that pass, and then raises an error for a field that none had, which would pass for an answer."""
    seen: set[str] = set()

    def passes(data: Json) -> bool:
        if not names <= seen:
            seen.update(data if isinstance(data, dict) else (VALUE, query.type))
        return query.passes(data)

    yield from read(passes)
    if seen and (missing := sorted(names - seen)):
        hint = did_you_mean(missing[0], seen) or f"there are: {brief(', '.join(sorted(seen)), 300)}"
        raise UsageError(f"no {query.type} has a field '{missing[0]}'; {hint}")


def _condition(expression: str) -> tuple[Test, set[str]]:
    """Returns the test of a row's value, and the fields that it reads."""
    from ..lang.spec.model import DATA, Node, Source, Spec
    from ..lang.templates.template import Templates

    text = expression.strip()
    templates = Templates({}, [])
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

    def passes(data: Json) -> bool:
        try:
            return bool(evaluate({"item": data}))
        except Failure as error:
            reason = str(error).rpartition("failed: ")[2]
            raise UsageError(f"--where fails on {brief(data)}: {reason}") from None

    return passes, {key for _, key in templates.reads if key != "*" and not key.isdigit()}
