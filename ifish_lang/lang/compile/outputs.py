"""Compiles outputs, which lead from a subject through selectors and fields to emitted chunks."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any

from ...content import urls
from ...core.context import RuleContext
from ...core.reasons import Reason
from ...core.units import timestamp
from ...core.values import Json, plain
from ..api.rules import environment
from ..spec.model import AGENT, Code, Node
from ..spec.schema import SELECTORS
from ..templates.expression import Evaluate
from ..templates.selectors import Match, Reply, Select, chained, compile_selector, json_selector, value_of
from ..templates.template import Templates
from .agents import objection_to
from .current import with_current_prices
from .scopes import Scope

Typed = list[tuple[str, Json]]


class Variables(dict[str, Any]):
    """Holds what templates see. `body` and `item` are worked out only for a template that reads them."""

    reply: Reply | None = None
    match: Any = None
    now: float | None = None

    def __missing__(self, name: str) -> Any:
        if name == "item":
            return value_of(self.match)
        if name == "now":
            return timestamp(self.now or time.time())
        if self.reply is None:
            return None
        if name == "body":
            return self.reply.body()
        response = self.reply.response
        return {"status": response.status, "headers": response.headers, "url": response.url}


def _empty(value: Json) -> bool:
    return value is None or (isinstance(value, (str, list, dict)) and not value)


def _is_blank(value: Json) -> bool:
    return not value.strip() if isinstance(value, str) else value == {}


def _listed(result: Any) -> list[Any]:
    return result if isinstance(result, list) else [result]


class Extractor:
    """Holds a selector with its `value` and `fields`, which outputs and fields have in common."""

    def __init__(
        self,
        node: Node,
        templates: Templates,
        variables: Sequence[str],
        namespaces: Mapping[str, str],
        inherited: str,
    ) -> None:
        parts = dict(node.entries())
        if not isinstance(node.value, dict):
            is_template = isinstance(node.value, Code) or "{{" in str(node.value)
            parts = {"value" if is_template else inherited: node}
        languages = [name for name in SELECTORS if parts.get(name)]
        # Beside another selector, `json` reads each of its matches.
        is_chain = len(languages) == 2 and all(isinstance(parts[name].value, str) for name in languages)
        inner = parts["json"].parse(json_selector) if is_chain and "json" in languages else None
        languages = [name for name in languages if not (is_chain and name == "json")]
        for extra in languages[1:]:
            parts[extra].complain(
                f"'{extra}' and '{languages[0]}' cannot go together", "keep one selector", key=True
            )
        self.language = languages[0] if languages else None
        self.expression = parts[self.language].value if self.language else None
        self.json: str | None = parts["json"].value if inner else None
        self._select: Select | None = None
        self._function: Evaluate | None = None
        if isinstance(self.expression, Code):
            self._function = templates.function(parts[languages[0]], ("item", *variables))
        elif self.language:
            self._select = parts[self.language].parse(
                lambda text: compile_selector(languages[0], text, namespaces)
            )
            if self._select and inner:
                self._select = chained(self._select, inner)
        self.current = bool(node["current"].value)
        self.or_sale = bool(node["or-sale"].value)
        if self._select and (self.current or self.or_sale):
            self._select = with_current_prices(self._select, self.or_sale)
        self.is_lost = bool(node["lost"].value)
        self.template = parts["value"].value if parts.get("value") else None
        self._value = templates.value(parts["value"], ("item", *variables)) if parts.get("value") else None
        for_fields = (
            "json" if self._function or inner else self.language or ("value" if self._value else inherited)
        )
        self.fields = {
            name: Field(child, templates, variables, namespaces, for_fields)
            for name, child in node["fields"].entries()
        }
        self._read = [(name, field) for name, field in self.fields.items() if not field.is_lost]
        self.has_value = bool(parts.get("value"))

    def lost_names(self, own: str) -> list[str]:
        """Gives the names of what is marked as `lost`, which is this itself or some of its fields."""
        inner = [name for each, field in self.fields.items() for name in field.lost_names(each)]
        return [own] if self.is_lost else inner

    def select(self, subject: Any, scope: Variables) -> Any:
        if self.is_lost:
            return []
        if self._function:
            scope.match = subject
            result = self._function(scope)
            return plain(list(result) if hasattr(result, "__next__") else result)
        return self._select(subject) if self._select else subject

    def transform(self, match: Any, scope: Variables) -> Any:
        if self._value is None:
            return match
        scope.match = match
        return self._value(scope)

    def first(self, subject: Any, scope: Variables, link: bool = False) -> Json:
        """Returns one value. With `link`, an element gives its href."""
        found = self.select(subject, scope)
        if isinstance(found, list) and (link or self.language != "json"):
            found = found[0] if found else None
        if link and isinstance(found, Match) and (href := found.element.get("href")):
            found = urls.resolve(href, found.tree.base)
        return value_of(self.transform(found, scope))

    def finish(self, match: Any, scope: Variables, context: RuleContext | None, typed: Typed) -> Json:
        if not self.fields or match is None:
            return value_of(match)
        record = {name: field.read(match, scope, context, typed) for name, field in self._read}
        return record if any(value is not None for value in record.values()) else None


class Field(Extractor):
    def __init__(
        self,
        node: Node,
        templates: Templates,
        variables: Sequence[str],
        namespaces: Mapping[str, str],
        inherited: str,
    ) -> None:
        super().__init__(node, templates, variables, namespaces, inherited)
        self.all = bool(node["all"].value)
        self._then = templates.value(node["then"], ("item", *variables)) if node["then"] else None
        self.type: str | None = node["type"].value

    def read(self, subject: Any, scope: Variables, context: RuleContext | None, typed: Typed) -> Json:
        found = self.select(subject, scope)
        as_it_is = self._function or self.language in ("json", None)
        if not as_it_is and not self.all:
            found = found[0] if found else None
        if isinstance(found, list) and (self.all or self.fields):
            results = (self.finish(self.transform(match, scope), scope, context, typed) for match in found)
            value: Json = [result for result in results if not _empty(result)]
        else:
            value = self.finish(self.transform(found, scope), scope, context, typed)
        if self._then and not _empty(value):
            scope.match = value
            value = self._then(scope)
        if self.type and context and not _empty(value):
            normal = [context.normalize(self.type, item) for item in _listed(value) if not _empty(item)]
            normal = [item for item in normal if not _empty(item)]
            typed.extend((self.type, item) for item in normal)
            value = normal if isinstance(value, list) else next(iter(normal), None)
        return None if _empty(value) else value


class Output(Extractor):
    def __init__(
        self, node: Node, templates: Templates, variables: Sequence[str], namespaces: Mapping[str, str]
    ) -> None:
        super().__init__(node, templates, variables, namespaces, "json")
        if not (self.language or self.has_value or self.fields or node.damaged):
            node.complain("an output needs a selector", "add one of: json, css, xpath, regex, value")
        self.type: str = node["type"].value or ""
        self.key_scope: Scope | None = None
        self._is_by_agent = node.spec.source.kind == AGENT
        self.first_only = bool(node["first"].value)
        with_item = ("item", *variables)
        self._when = templates.condition(node["when"], with_item)
        self._interest = templates.value(node["interest"], with_item) if node["interest"] else None
        self._note = templates.value(node["note"], with_item) if node["note"] else None
        if isinstance(node["interest"].value, str) and "{{" not in node["interest"].value:
            node["interest"].complain("interest is a number or a template", 'write 0.5 or "{{ item.score }}"')

    @property
    def reads_json(self) -> bool:
        """Tells whether it takes the reply for JSON, by its own selector or else by that of a field."""
        selecting = [self] if self.language else self.fields.values()
        return any(each.language == "json" for each in selecting)

    @property
    def takes_whole_records(self) -> bool:
        """Tells whether its rows are the reply's own records, so that their keys are its fields."""
        return self.language == "json" and not (self.fields or self.has_value)

    def types(self) -> set[str]:
        def of_fields(extractor: Extractor) -> set[str]:
            return {
                kind
                for field in extractor.fields.values()
                for kind in {field.type, *of_fields(field)}
                if kind
            }

        return {self.type} | of_fields(self)

    def matches(self, subject: Any, scope: Variables) -> list[Any]:
        if not self.language and not self.has_value:
            subject = subject.data() if isinstance(subject, Reply) and subject.structured else subject
        found = [match for match in _listed(self.select(subject, scope)) if match is not None]
        return found[:1] if self.first_only else found

    def page_items(self, matches: list[Any], scope: Variables) -> list[Any]:
        """Returns what paging counts and compares: the matches, or without a selector what `value` gives."""
        if self.language or not self.has_value:
            return matches
        return [item for item in self.items(matches, scope) if item is not None]

    def items(self, matches: Iterable[Any], scope: Variables) -> Iterable[Any]:
        """Returns what the fields are read from: the matches, or else what `value` makes of them."""
        if not self.has_value:
            return matches
        return (item for match in matches for item in _listed(self.transform(match, scope)))

    def emit(self, matches: Sequence[Any], scope: Variables, context: RuleContext) -> int:
        """Returns the number of rows: the values that it has emitted, and those that its `when` has left out."""
        has_templates = self.has_value or self._when or self._note or self._interest
        if not (self.fields or has_templates or self.key_scope or self._is_by_agent):
            return context.emit_all(self.type, filterfalse(_is_blank, map(value_of, matches)))
        rows = 0
        for item in self.items(matches, scope):
            typed: Typed = []
            value = self.finish(item, scope, context, typed)
            if value is not None and not _is_blank(value):
                rows += self._emit_one(value, typed, scope, context)
        return rows

    def _objection(self, value: Json, typed: Typed) -> str | None:
        """Holds what an agent's rule gives to the same test as the values that the agent gives itself."""
        if not self._is_by_agent:
            return None
        return objection_to([value, *(part for _, part in typed)], environment().schemes.own)

    def _emit_one(self, value: Json, typed: Typed, scope: Variables, context: RuleContext) -> bool:
        """Returns false if the value does not fit its type."""
        scope.match = value
        if self._when and not self._when(scope):
            context.remark = context.remark or (Reason.WHEN, f"the `when` of its output {self.type} is false")
            return True
        value = context.normalize(self.type, value)
        if value is None:
            return False
        if objection := self._objection(value, typed):
            context.reject(self.type, value, objection)
            return False
        note = self._note(scope) if self._note else None
        if self.key_scope:
            value = self.key_scope.marked(value)
        context.emit(self.type, value, note, _number(self._interest, scope))
        for type_name, part in typed:
            context.emit(type_name, part)
        return True


def _number(evaluate: Callable[[Variables], Any] | None, scope: Variables) -> Any:
    value = evaluate(scope) if evaluate else None
    try:
        return float(value) if isinstance(value, str) else value  # Markup gives numbers as text.
    except ValueError:
        return value
