"""Turns a parsed Jinja expression into a function. It has no node for a call or an attribute, so it is inert."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from jinja2 import nodes

from ...content.numbers import locale_of
from ...core.errors import Failure, did_you_mean
from ...core.plugins import missing
from ...core.values import as_text, encode, without_surrogates
from .filters import CHECKS, all_filters, bounded, look_up

Scope = Mapping[str, Any]
Evaluate = Callable[[Scope], Any]
EVERY_KEY = "*"
_COMPARISONS = {"eq": "eq", "ne": "ne", "lt": "lt", "lteq": "le", "gt": "gt", "gteq": "ge", "in": "in"}
_MAX_BITS = 10_000


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, (str, list)) and isinstance(right, (str, list)):
        bounded(len(left) + len(right))
    return left + right


def _multiply(left: Any, right: Any) -> Any:
    for many, times in ((left, right), (right, left)):
        if isinstance(many, (str, list)) and isinstance(times, int):
            bounded((len(many) if isinstance(many, str) else 10 * len(encode(many))) * times)
    if (
        isinstance(left, int)
        and isinstance(right, int)
        and left.bit_length() + right.bit_length() > _MAX_BITS
    ):
        raise Failure("the product is too large")
    return left * right


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and (base.bit_length() - 1) * exponent > _MAX_BITS:
        raise Failure("the power is too large")
    power = base**exponent
    if isinstance(power, complex):
        raise Failure("a negative number has no such root")
    return power


def _modulo(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        raise Failure("`%` is for numbers; use the `format` filter for text")
    return left % right


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": _add,
    "-": operator.sub,
    "*": _multiply,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": _modulo,
    "**": _power,
}


def concatenate(values: list[Any]) -> str | None:
    if any(value is None for value in values):
        return None
    texts = [as_text(value) for value in values]
    bounded(sum(map(len, texts)))
    return "".join(texts)


def _literal(node: nodes.Const) -> Any:
    return without_surrogates(node.value) if isinstance(node.value, str) else node.value


class Translator:
    """Collects the mistakes that it meets, the (variable, key) pairs that are read, and the filters that are named."""

    def __init__(self, variables: Collection[str]) -> None:
        self._variables = variables
        self.mistakes: list[tuple[str, str]] = []
        self.reads: set[tuple[str, str]] = set()
        self.filters: set[str] = set()

    def __call__(self, node: Any) -> Evaluate:
        for kind in type(node).__mro__:
            if method := getattr(self, f"_{kind.__name__.lower()}", None):
                translated: Evaluate = method(node)
                return translated
        return self._mistake("templates have no such syntax", "use a look-up, an operator or a filter")

    def _mistake(self, message: str, fix: str) -> Evaluate:
        self.mistakes.append((message, fix))
        return lambda scope: None

    def _const(self, node: Any) -> Evaluate:
        value = _literal(node)
        return lambda scope: value

    def _name(self, node: Any, key: str = EVERY_KEY) -> Evaluate:
        name = node.name
        if name == "null":
            return lambda scope: None
        if name not in self._variables:
            fix = did_you_mean(name, self._variables) or f"here you can use: {', '.join(self._variables)}"
            return self._mistake(f"unknown variable '{name}'", fix)
        self.reads.add((name, key))
        return operator.itemgetter(name)

    def _look_up(self, holder: Any, key: Any) -> Evaluate:
        whole = self._name(holder, str(key)) if isinstance(holder, nodes.Name) else self(holder)
        return lambda scope: look_up(whole(scope), key)

    def _getattr(self, node: Any) -> Evaluate:
        return self._look_up(node.node, node.attr)

    def _getitem(self, node: Any) -> Evaluate:
        if isinstance(node.arg, nodes.Const):
            return self._look_up(node.node, _literal(node.arg))
        whole = self(node.node)
        key = self(node.arg)
        return lambda scope: look_up(whole(scope), key(scope))

    def _slice(self, node: Any) -> Evaluate:
        parts = [self(part or nodes.Const(None)) for part in (node.start, node.stop, node.step)]
        return lambda scope: slice(*(part(scope) for part in parts))

    def _list(self, node: Any) -> Evaluate:
        items = [self(item) for item in node.items]
        return lambda scope: [item(scope) for item in items]

    _tuple = _list

    def _dict(self, node: Any) -> Evaluate:
        pairs = [(self(pair.key), self(pair.value)) for pair in node.items]
        return lambda scope: {key(scope): value(scope) for key, value in pairs}

    def _and(self, node: Any) -> Evaluate:
        left = self(node.left)
        right = self(node.right)
        return lambda scope: left(scope) and right(scope)

    def _or(self, node: Any) -> Evaluate:
        left = self(node.left)
        right = self(node.right)
        return lambda scope: left(scope) or right(scope)

    def _not(self, node: Any) -> Evaluate:
        operand = self(node.node)
        return lambda scope: not operand(scope)

    def _unaryexpr(self, node: Any) -> Evaluate:
        return self._binexpr((nodes.Sub if node.operator == "-" else nodes.Add)(nodes.Const(0), node.node))

    def _binexpr(self, node: Any) -> Evaluate:
        left = self(node.left)
        right = self(node.right)
        combine = _ARITHMETIC[node.operator]
        return lambda scope: (
            None if (a := left(scope)) is None or (b := right(scope)) is None else combine(a, b)
        )

    def _concat(self, node: Any) -> Evaluate:
        parts = [self(part) for part in node.nodes]
        return lambda scope: concatenate([part(scope) for part in parts])

    def _condexpr(self, node: Any) -> Evaluate:
        test = self(node.test)
        then = self(node.expr1)
        otherwise = self(node.expr2 or nodes.Const(None))
        return lambda scope: then(scope) if test(scope) else otherwise(scope)

    def _compare(self, node: Any) -> Evaluate:
        first = self(node.expr)
        steps = [(CHECKS[_COMPARISONS.get(op.op, "in")], op.op == "notin", self(op.expr)) for op in node.ops]

        def compare(scope: Scope) -> bool:
            left = first(scope)
            for check, negated, operand in steps:
                right = operand(scope)
                if bool(check(left, right)) == negated:
                    return False
                left = right
            return True

        return compare

    def _call(self, node: Any) -> Evaluate:
        name = getattr(node.node, "attr", None) or getattr(node.node, "name", "")
        name = {"strip": "trim", "len": "length", "str": "string"}.get(name, name)
        fix = f"write `| {name}`" if name in all_filters() else "use a filter, as in `input | split(' ')`"
        return self._mistake("templates cannot call functions or methods", fix)

    def _filter(self, node: Any) -> Evaluate:
        first = node.args[0].value if node.args and isinstance(node.args[0], nodes.Const) else None
        if node.name in ("regex", "regex_replace") and isinstance(first, str):
            try:
                re.compile(first)
            except (re.error, OverflowError) as error:
                self._mistake(
                    f"bad regular expression '{first}': {error}", "put a backslash before a literal ( [ * + ?"
                )
        if node.name in ("number", "date") and isinstance(first, str) and "%" not in first:
            try:
                locale_of(first)
            except LookupError as error:
                self._mistake(*str(error).split("; "))
        self.filters.add(node.name)
        if node.name == "map" and isinstance(first, str):
            self.filters.add(first)
            if first not in all_filters():
                fix = f"for a key, write map(attribute='{first}') ({missing('it')})"
                self._mistake(f"unknown filter '{first}'", fix)
        return self._apply(node, all_filters(), "filter")

    def _test(self, node: Any) -> Evaluate:
        return self._apply(node, CHECKS, "test")

    def _apply(self, node: Any, functions: Mapping[str, Callable[..., Any]], kind: str) -> Evaluate:
        subject = self(node.node)
        arguments = [self(argument) for argument in node.args]
        named = {keyword.key: self(keyword.value) for keyword in node.kwargs}
        if node.name not in functions:
            listed = ", ".join(sorted(filter(str.isidentifier, functions)))
            fix = did_you_mean(node.name, functions) or f"use one of: {listed}"
            if kind == "filter":
                fix += f" ({missing('it')})"
            return self._mistake(f"unknown {kind} '{node.name}'", fix)
        if node.dyn_args or node.dyn_kwargs:
            return self._mistake("templates cannot unpack arguments", "write each one out")
        function = functions[node.name]
        if not (arguments or named):
            return lambda scope: function(subject(scope))
        return lambda scope: function(
            subject(scope),
            *(argument(scope) for argument in arguments),
            **{k: v(scope) for k, v in named.items()},
        )
