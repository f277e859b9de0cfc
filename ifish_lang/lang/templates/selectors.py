"""Implements the four selector languages. Each takes a subject (a reply, an element or a value) and gives matches."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from itertools import zip_longest
from typing import Any, NamedTuple

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from jmespath.functions import Functions, signature
from jmespath.visitor import TreeInterpreter

from ...content import documents, markup, media, tables, urls
from ...content.markup import Element, Tree
from ...content.response import Response
from ...core.context import OUTSIDE, active
from ...core.errors import Failure, did_you_mean
from ...core.values import Json, as_text, brief

Select = Callable[[Any], Any]  # JSON selectors give their result as it is; the others a list
_JSON_OPENING = re.compile(r"(?:\s|//|/\*|\*/|<!--|<!\[CDATA\[)*+(?=[{\[])")
_JSON_CLOSING = re.compile(r"\s*(?:$|;|/[/*]|\]\]>|-->|(?<=\n))")
_LENIENT = json.JSONDecoder(strict=False)
_URL_ATTRIBUTES = ("href", "src", "action")


class Match(NamedTuple):
    element: Element
    tree: Tree


class Reply:
    """Holds a response, as one rule reads it."""

    def __init__(self, response: Response, format_name: str | None = None) -> None:
        self.response = response
        self.format = (
            response.own_format or format_name or ("pdf" if media.is_pdf(response) else response.format)
        )

    def _once(self, purpose: str, make: Callable[[], Any]) -> Any:
        parsed = self.response.parsed
        key = (purpose, self.format)
        if key not in parsed:
            parsed[key] = make()
        return parsed[key]

    @property
    def structured(self) -> bool:
        return self.format in ("json", "jsonl", "csv")

    def data(self) -> Json:
        """Returns the reply as JSON, which is often served under another type, and so is always worth a try."""
        if self.format in ("jsonl", "csv"):
            return self._once("data", self._rows)
        return self.response.json()

    def _rows(self) -> Json:
        try:
            if self.format == "csv":
                return tables.read_records(self.response.text)
            lines = re.split("[\r\n]", self.response.text)  # A string may hold Unicode's other line breaks.
            return [json.loads(line) for line in lines if line.strip()]
        except (ValueError, RecursionError, csv.Error) as error:
            raise self.response.unreadable("CSV" if self.format == "csv" else "JSON Lines", error) from None

    def body(self) -> Json:
        """Returns the value as templates get it."""
        return self.data() if self.structured else self.text

    @property
    def text(self) -> str:
        """Returns the text of the reply, or of a PDF the text on its pages."""
        if self.format != "pdf":
            return self.response.text
        return str(self._once("text", lambda: documents.read_pdf(self.response).text))

    def tree(self) -> Tree | None:
        tree: Tree | None = self._once("tree", self._parse)
        return tree

    def _parse(self) -> Tree | None:
        response = self.response
        if self.structured or self.format == "pdf" or not response.content.strip():
            return None
        if self.format == "xml" or (self.format == "text" and response.text.lstrip().startswith("<?xml")):
            try:
                tree = markup.xml_tree(response.text, response.url)
            except ValueError as error:
                raise response.unreadable("well-formed XML", error) from None
            if tree.flaw and (context := _applying()):
                flaw = re.sub(r",? line \d+.*", "", tree.flaw)
                context.environment.notice(
                    f"{context.rule.name}: a reply is not well-formed XML ({flaw}), and was mended"
                )
            return tree
        return markup.html_tree(response.html, response.url)


def _applying() -> Any:
    context = active.get()
    return context if context and context.phase != OUTSIDE else None


def value_of(subject: Any) -> Json:
    if isinstance(subject, Match):
        return markup.visible_text(subject.element, subject.tree.is_html)
    return subject.body() if isinstance(subject, Reply) else subject


class _Functions(Functions):
    @signature({"types": ["array"], "variadic": True})
    def _func_zip(self, *columns: list[Json]) -> list[list[Json]]:
        return [list(row) for row in zip_longest(*columns)]


class _Interpreter(TreeInterpreter):
    """Takes one object for a list of one, as servers often send it."""

    def visit_listed(self, node: Any, value: Any) -> Any:
        result = self.visit(node["children"][0], value)
        return [result] if isinstance(result, dict) else result

    def visit_function_expression(self, node: Any, value: Any) -> Any:
        try:
            return super().visit_function_expression(node, value)
        except JMESPathTypeError as error:
            if error.current_value is None:
                return None
            raise


def _prepared(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node["type"] == "function_expression" and node["value"] not in _Functions.FUNCTION_TABLE:
        hint = did_you_mean(node["value"], _Functions.FUNCTION_TABLE) or "see jmespath.org for the list"
        raise ValueError(f"JMESPath has no function '{node['value']}'; {hint}")
    children = [_prepared(child) for child in node["children"]]
    if node["type"] in ("projection", "flatten", "filter_projection"):
        children[0] = {"type": "listed", "children": [children[0]]}
    return {**node, "children": children}


def json_selector(expression: str) -> Select:
    try:
        parsed = _prepared(jmespath.compile(expression).parsed)
    except (JMESPathError, RecursionError) as error:
        fix = "write a path such as `items[].name`"
        if expression.startswith(("$", ".")):
            fix = "JMESPath has no leading `$` or `.`, and `@` is the whole value"
        elif re.search(r"\w[- :]\w|(^|\.)[\d@#]", expression):
            fix = 'a key that is not one plain word needs double quotes: message."next-cursor"'
        reason = str(error).splitlines()[0].removesuffix(", for expression:").rstrip(":")
        raise ValueError(f"bad JMESPath '{brief(expression)}': {reason}; {fix}") from None
    visit = _Interpreter(jmespath.Options(custom_functions=_Functions())).visit
    key = parsed["value"] if parsed["type"] == "field" else None  # Most selectors are one key.

    def select(subject: Any) -> Any:
        if isinstance(subject, Reply):
            subject = subject.data()
        elif isinstance(subject, (Match, str)) and expression != "@":
            subject = embedded_json(subject.element.text or "" if isinstance(subject, Match) else subject)
        if key and type(subject) is dict:
            return subject.get(key)
        try:
            return visit(parsed, subject)
        except (TypeError, ValueError, OverflowError) as error:
            raise Failure(f"the selector '{expression}' failed: {error}") from None

    return select


def embedded_json(text: str) -> Json:
    """Reads JSON as pages hold it: in a comment or CDATA, with raw line breaks in strings, or before script."""
    opening = _JSON_OPENING.match(text)
    try:
        if opening:
            value, end = _LENIENT.raw_decode(text, opening.end())
            return value if _JSON_CLOSING.match(text, end) else text
    except (ValueError, RecursionError) as error:
        if re.match(r'[\s\[]*\{\s*"', text[opening.end() :] if opening else "") and (context := _applying()):
            context.reject("JSON", text.strip(), brief(str(error), 120))
    return text


def chained(outer: Select, inner: Select) -> Select:
    def select(subject: Any) -> list[Any]:
        results = (inner(match) for match in outer(subject))
        found = (item for result in results for item in (result if isinstance(result, list) else [result]))
        return [item for item in found if item is not None]

    return select


def regex_selector(expression: str) -> Select:
    try:
        pattern = re.compile(expression)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"bad regular expression: {error}; put a backslash before a literal ( [ * + ?"
        ) from None
    group = 1 if pattern.groups else 0

    def select(subject: Any) -> list[Json]:
        value = subject.text if isinstance(subject, Reply) else value_of(subject)
        return [] if value is None else [match[group] for match in pattern.finditer(as_text(value))]

    return select


def css_selector(expression: str, namespaces: Mapping[str, str]) -> Select:
    from cssselect import SelectorError
    from parsel.csstranslator import GenericTranslator, HTMLTranslator

    try:
        for_html, for_xml = (kind().css_to_xpath(expression) for kind in (HTMLTranslator, GenericTranslator))
    except (SelectorError, RecursionError) as error:
        fix = (
            "that looks like XPath: use `xpath`"
            if "/" in expression
            else "write it as in `div.name a::attr(href)`"
        )
        raise ValueError(f"bad CSS selector '{brief(expression)}': {error}; {fix}") from None
    return _tree_selector(for_html, for_xml, namespaces)


def xpath_selector(expression: str, namespaces: Mapping[str, str]) -> Select:
    return _tree_selector(expression, expression, namespaces)


def _tree_selector(for_html: str, for_xml: str, namespaces: Mapping[str, str]) -> Select:
    from lxml import etree

    from ...content.grids import column_cells
    from ...content.sorts import nth_value

    functions = {(None, "column"): column_cells, (None, "nth-value"): nth_value}
    try:
        etree.XPath(for_html)
    except (etree.XPathError, ValueError) as error:
        raise ValueError(
            f"bad XPath '{brief(for_html)}': {error}; write it as in `//div[@class='name']/a/@href`"
        ) from None

    @cache
    def compiled(
        is_html: bool, inside: bool, prefixes: tuple[tuple[str, str], ...], bare: frozenset[str]
    ) -> Any:
        path = for_html if is_html else for_xml
        known = {**dict(prefixes), **namespaces}
        for prefix, uri in known.items():
            if uri in bare:
                path = re.sub(rf"(?<![\w@'\"-]){re.escape(prefix)}:(?=[\w*])", "", path)
        if inside:  # A field is relative to its match, even when it starts with //.
            path = re.sub(r"(^|[(|]\s*)//(?=(?:[^'\"]|'[^']*'|\"[^\"]*\")*$)", r"\1.//", path)
        return etree.XPath(path, namespaces=known, extensions=functions)

    def select(subject: Any) -> list[Any]:
        inside = isinstance(subject, Match)
        tree = subject.tree if inside else _tree_of(subject)
        if tree is None:
            return []
        try:
            xpath = compiled(tree.is_html, inside, tuple(tree.prefixes.items()), tree.unprefixed)
            found = xpath(subject.element if inside else tree.root)
        except etree.XPathError as error:
            if "namespace prefix" in str(error):
                return []  # This document has nothing under that prefix.
            raise Failure(f"the selector '{for_html}' failed: {error}") from None
        return [_match(result, tree) for result in (found if isinstance(found, list) else [found])]

    return select


def _tree_of(subject: Any) -> Tree | None:
    if isinstance(subject, Reply):
        return subject.tree()
    return markup.tree_of_text(subject, None) if isinstance(subject, str) and subject.strip() else None


def _match(result: Any, tree: Tree) -> Any:
    if isinstance(result, str):
        if getattr(result, "attrname", None) in _URL_ATTRIBUTES and tree.base:
            return urls.resolve(str(result), tree.base) or str(result)
        return markup.fold(result)
    if isinstance(result, (bool, float)):
        return result if result == result else None  # XPath's NaN
    return Match(result, tree) if hasattr(result, "tag") else None


def compile_selector(language: str, expression: str, namespaces: Mapping[str, str]) -> Select:
    """Raises ValueError, saying what is wrong and what to do."""
    if language == "json":
        return json_selector(expression)
    if language == "regex":
        return regex_selector(expression)
    return (css_selector if language == "css" else xpath_selector)(expression, namespaces)
