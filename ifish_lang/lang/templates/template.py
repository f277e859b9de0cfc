"""Compiles templates: text with `{{ expressions }}`, structures that hold such text, or functions in their place."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from jinja2 import TemplateSyntaxError, nodes

from ...content import urls
from ...core.context import VAR, active
from ...core.errors import Failure, FishError, Problem, did_you_mean
from ...core.plugins import provided
from ...core.values import Json, as_text, brief, plain
from ..spec.model import Code, Node
from .expression import EVERY_KEY, Evaluate, Scope, Translator, concatenate
from .filters import ENVIRONMENT, Encoded

MAX_TEMPLATE = 100_000
Part = str | Evaluate


def _noting(method: Callable[..., Any], by_name: bool) -> Callable[..., Any]:
    def noted(self: Any, *arguments: Any) -> Any:
        if context := active.get():
            context.depends_on(f"{VAR} {arguments[0]}" if by_name else VAR)
        return method(self, *arguments)

    return noted


class Vars(dict[str, Json]):
    """Gives code the vars, and notes that the running rule depends on those that it reads."""

    __getitem__, get, __contains__ = (
        _noting(read, True) for read in (dict.__getitem__, dict.get, dict.__contains__)
    )
    __iter__, keys, values, items = (
        _noting(read, False) for read in (dict.__iter__, dict.keys, dict.values, dict.items)
    )


@dataclass
class Templates:
    """Compiles the templates of one rule or type, and notes what they depend on."""

    vars: Mapping[str, Json]
    warnings: list[Problem]
    reads: set[tuple[str, str]] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # Its functions mention these.
    filters: set[str] = field(default_factory=set)
    origins: set[str] = field(default_factory=set)  # Its URLs name these.

    def uses(self, variable: str) -> bool:
        return any(name == variable for name, _ in self.reads)

    def vars_used(self) -> dict[str, Json]:
        names = {key for variable, key in self.reads if variable == "vars"} | self.words
        return {
            name: value
            for name, value in self.vars.items()
            if name in names or ("vars", EVERY_KEY) in self.reads
        }

    def filter_versions(self) -> list[str]:
        """Returns the version of each filter of a plug-in that it uses."""
        added = provided("filters")
        return [added.version(name) for name in sorted(self.filters) if name in added]

    def origins_in_code(self) -> frozenset[str]:
        """Returns the origins that its functions name, in a literal or through a var."""
        texts = self.words | {
            value for name, value in self.vars.items() if name in self.words and isinstance(value, str)
        }
        resolved = (urls.resolve(text) for text in texts if text.lower().startswith("http"))
        return frozenset(origin for url in resolved if url and (origin := urls.origin(url)))

    def value(self, node: Node, variables: Sequence[str]) -> Evaluate:
        if isinstance(node.value, Code):
            call = self.function(node, variables)
            return lambda scope: plain(call(scope))
        if isinstance(node.value, dict):
            entries = [(key, self.value(child, variables)) for key, child in node.entries()]
            return lambda scope: {key: evaluate(scope) for key, evaluate in entries}
        if isinstance(node.value, list):
            items = [self.value(node[i], variables) for i in range(len(node.value))]
            return lambda scope: [evaluate(scope) for evaluate in items]
        if not isinstance(node.value, str):
            return lambda scope: node.value
        parts = [part for part, _ in self._parts(node, variables)]
        # A YAML block ends with a line break.
        if len(parts) == 2 and callable(parts[0]) and parts[1] == "\n":
            parts.pop()
        if len(parts) == 1 and callable(parts[0]):
            return parts[0]
        return lambda scope: concatenate([part if isinstance(part, str) else part(scope) for part in parts])

    def setting(self, node: Node) -> Node:
        """Returns the node with its template over `vars` filled in. That does not count as a use of them."""
        evaluate = Templates(self.vars, self.warnings).value(node, ("vars",))
        try:
            return replace(node, value=node.parse(lambda _: evaluate({"vars": self.vars})))
        except Failure as error:
            node.complain(str(error).removeprefix(f"{node.where}: "), "correct it, or the vars that it reads")
            return replace(node, value=None)

    def condition(self, node: Node, variables: Sequence[str]) -> Evaluate | None:
        if not node:
            return None
        if isinstance(node.value, Code):
            return self.function(node, variables)
        if isinstance(node.value, str) and not _is_one_template(node.value.strip()):
            whole = node.value.replace("{{", "").replace("}}", "").strip()
            node.complain(
                "a condition must be one template, or it is always true", f'write "{{{{ {whole} }}}}"'
            )
            return None
        text = node.value.strip() if isinstance(node.value, str) else node.value
        return self.value(Node(node.spec, node.path, text, node.problems), variables)

    def function(self, node: Node, variables: Sequence[str]) -> Evaluate:
        """Wraps a function as a template.

        A parameter named as a variable gets it, and any other the first of `variables`.
        """
        code: Code = node.value
        self.words |= code.words
        try:
            parameters = inspect.signature(code.function).parameters.values()
            names = [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
        except ValueError:  # It is a built-in such as int.
            names = ["value"]
        names = ["with" if name == "with_" else name for name in names]  # Python reserves the word
        if sum(name not in variables for name in names) > 1:
            node.complain(
                "only one parameter may have a name of its own", f"name the others: {', '.join(variables)}"
            )
        wanted = [name if name in variables else variables[0] for name in names]
        self.reads |= {(name, EVERY_KEY) for name in wanted if name != "vars"}
        return lambda scope: code.function(
            *(Vars(scope[name]) if name == "vars" else scope[name] for name in wanted)
        )

    def url(self, node: Node, variables: Sequence[str]) -> tuple[Evaluate, str | None]:
        """Returns the template, and the origin that it names by itself, through its text and vars."""
        if not isinstance(node.value, str):
            return self.value(node, variables), None
        described = self._parts(Node(node.spec, node.path, node.value.strip(), node.problems), variables)
        parts = [part for part, _ in described]
        fixed = next((i for i, (_, constant) in enumerate(described) if not constant), len(parts))
        if parts and isinstance(parts[0], str) and not re.match(r"[a-zA-Z][-+.\w]*:(//|$)", parts[0]):
            node.complain(f"'{brief(node.value, 50)}' is not a URL", "start it with https://")
        try:
            start = urls.resolve(_assemble(parts[:fixed], {"vars": self.vars}) or "")
        except FishError:
            start = None
        origin = start and urls.origin(start)
        self.origins.update(filter(None, [origin]))
        return (lambda scope: _assemble(parts, scope)), origin

    def _parts(self, node: Node, variables: Sequence[str]) -> list[tuple[Part, bool]]:
        """Returns each piece of the text, and whether it is the same for every input."""
        text: str = node.value
        if re.search(r"\{%[-+]?\s*(if|for|set|raw|include|import|macro|with|extends|block)\b", text):
            node.complain(
                "templates have expressions only, no {% statements %}", "write {{ a if test else b }}"
            )
            return []
        if "{{" not in text:
            return [(text, True)]
        if len(text) > MAX_TEMPLATE:
            node.complain(f"a template may have {MAX_TEMPLATE:,} characters at most", "put the text in a var")
            return []
        try:
            with warnings.catch_warnings(action="ignore"):  # Python would warn about escapes such as \d.
                body = ENVIRONMENT.parse(_raw_backreferences(text)).body
            if len(body) != 1 or not isinstance(body[0], nodes.Output):
                raise TemplateSyntaxError("it has a {% statement %}", 1)
            return [self._part(node, piece, variables) for piece in body[0].nodes]
        except (TemplateSyntaxError, ValueError, SyntaxError) as error:
            fix = (
                "close it with }}"
                if text.count("{{") > text.count("}}")
                else "check its quotes, brackets and operators"
            )
            node.complain(f"bad template: {getattr(error, 'message', error)}", fix)
        except RecursionError:
            node.complain("the template is nested too deeply", "split it over several rules")
        return []

    def _part(self, node: Node, piece: nodes.Expr, variables: Sequence[str]) -> tuple[Part, bool]:
        if isinstance(piece, nodes.TemplateData):
            return piece.data, True
        translate = Translator(variables)
        evaluate = translate(piece)
        for message, fix in translate.mistakes:
            hyphenated = re.search(r"(?<![\w.])([\w.]+)\.(\w+(?:-\w+)+)", node.value)
            if hyphenated and any(message.endswith(f"'{word}'") for word in hyphenated[2].split("-")[1:]):
                fix = f"a key with a hyphen is written {hyphenated[1]}['{hyphenated[2]}']"
            node.complain(message, fix)
        for variable, key in translate.reads:
            if variable == "vars" and key != EVERY_KEY and key not in self.vars:
                fix = did_you_mean(key, self.vars) or f"declare it under `vars`, or pass --var {key}=…"
                self.warnings.append(
                    node.describe(f"warning: the var '{key}' is not set, so it is null", fix)
                )
        self.reads |= translate.reads
        self.filters |= translate.filters
        return _located(evaluate, node), all(variable == "vars" for variable, _ in translate.reads)


def _is_one_template(text: str) -> bool:
    return text.startswith("{{") and text.endswith("}}") and "{{" not in text.partition("}}")[2]


def _raw_backreferences(text: str) -> str:
    r"""Keeps \1 and \b in quoted strings for a regex, as users mean them.

    Jinja would read them as control characters.
    """
    return re.sub(
        r"\{\{.*?(\}\}|\Z)", lambda m: re.sub(r"\\(\\|[1-9b])", _keep_backslash, m[0]), text, flags=re.S
    )


def _keep_backslash(match: re.Match[str]) -> str:
    return match[0] if match[1] == "\\" else "\\" + match[0]


def _located(evaluate: Evaluate, node: Node) -> Callable[[Scope], Any]:
    def guarded(scope: Scope) -> Any:
        try:
            return evaluate(scope)
        except FishError:
            raise
        except Exception as error:
            raise Failure(f"{node.where}: {brief(node.value)} failed: {error}") from None

    return guarded


def _assemble(parts: Sequence[Part], scope: Scope) -> str | None:
    url = ""
    spans = []  # These are the spans of the values that lie in the path.
    for index, part in enumerate(parts):
        if isinstance(part, str):
            url = (url.removesuffix("/") if index == 1 and part.startswith("/") else url) + part
            continue
        value = part(scope)
        if value is None:
            return None
        is_safe = index == 0 or isinstance(value, (Encoded, int))
        text = as_text(value) if is_safe else quote(as_text(value), safe="")
        if index and "?" not in url and "#" not in url:
            spans.append((len(url), len(url) + len(text)))
        url += text
    if spans and ("/." in url or "/%2" in url):
        for dots in re.finditer(r"(?<=/)(\.|%2[eE]){1,2}(?=[/?#]|$)", url):
            if any(start <= dots.end() and dots.start() <= end for start, end in spans):
                raise Failure(f"a value would put the segment '{dots[0]}' into the path of {brief(url, 200)}")
    return url
