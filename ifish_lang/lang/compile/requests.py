"""Compiles a service's `request` and `errors`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from ...content import urls
from ...content.response import Response
from ...core import units
from ...core.errors import Failure
from ...core.values import as_text, brief
from ...net.request import FAIL, OK, RETRY, SKIP, Quota, Request, build, default_verdict
from ..api.rules import environment
from ..spec.model import AGENT, Code, Node
from ..templates.expression import Evaluate, Scope
from ..templates.selectors import Reply
from ..templates.template import Templates
from .outputs import Variables

_LONGEST_NOTICE = 500
_PARTS = ("query", "headers", "json", "form", "body", "submit")
# A URL that is never null, and in which the input comes after the host.
_PLAIN_URL = re.compile(r"(\{\{ *vars\.\w+ *\}\}|https?://[^/{]+)/([^{]|\{\{ *input( *\| *path)? *\}\})*")
Parts = dict[str, Any]  # These are the arguments of `build`.


class RequestTemplate:
    def __init__(self, node: Node, templates: Templates, variables: Sequence[str]) -> None:
        url = node["url"] if isinstance(node.value, dict) else node
        self._url, self.origin = templates.url(url, variables)
        is_plain = self.origin and _PLAIN_URL.fullmatch(url.value.strip())
        self.only_host = urls.endpoint(self.origin or "") if is_plain else None  # It is that of every input.
        self._method = node["method"].value
        self._parts = {name: templates.value(node[name], variables) for name in _PARTS if node[name]}
        bodies = [name for name in self._parts if name not in ("query", "headers")]
        for extra in bodies[1:]:
            node[extra].complain(f"'{extra}' and '{bodies[0]}' cannot go together", "keep one body", key=True)
        if node["submit"] and node["method"]:
            node["method"].complain("with `submit`, the form decides the method", "remove it", key=True)
        if node["submit"].value == {}:
            node["submit"].complain("`submit` names no field", "give one, as in {q: '{{ input }}'}", key=True)
        trusted = node.spec.source.is_trusted
        self._is_by_agent = node.spec.source.kind == AGENT
        self._named = templates.origins_in_code() | (
            {self.origin} if self.origin and trusted else frozenset()
        )

    def require_origin(self, node: Node, has_secrets: bool, only_for_login: bool = False) -> None:
        url = node["url"] if isinstance(node.value, dict) else node
        from_var = not isinstance(url.value, str) or re.match(r"\s*\{\{\s*vars\b[^}]*\}\}", url.value)
        if has_secrets and not node.spec.source.is_trusted:
            fix = "ask the user to load this service" if self._is_by_agent else "put this service in a file"
            node.complain(f"{node.spec.source.noun} cannot use secrets", fix)
        elif has_secrets and not (self.origin or from_var or only_for_login):
            url.complain(
                "a request with a secret needs a fixed origin", "start the URL with its host, or with a var"
            )

    def parts(self, scope: Scope) -> Parts | None:
        """Returns the parts of the request, or None where its URL is null."""
        url = self._url(scope)
        parts = dict(url) if isinstance(url, dict) else {"url": url, "method": self._method}
        if not parts.get("url"):
            return None
        if not isinstance(parts["url"], str) or not parts.keys() <= {"url", "method", *_PARTS}:
            raise Failure(f"the request must be a URL, not {brief(url)}")
        parts |= {name: evaluate(scope) for name, evaluate in self._parts.items()}
        if parts.get("body") is not None:
            parts["body"] = as_text(parts["body"])
        return parts

    def build(self, parts: Parts, scope: Scope) -> Request:
        request = build(**parts)
        if not urls.is_web(request.url):
            raise Failure(f"{brief(request.url)} is not an http or https URL")
        request.named = self._named
        if self._is_by_agent:  # It must not send the cookies that the user's services have been given.
            request.jar = AGENT
        request.secrets = frozenset(scope.get("secrets") or ())
        return request

    def host(self, scope: Scope) -> str | None:
        url = self._url(scope)
        url = url.get("url") if isinstance(url, dict) else url
        return urls.endpoint(urls.resolve(url) or "") if url else None


def compile_quota(node: Node, templates: Templates) -> Quota | None:
    return Quota(node["name"].value, templates.setting(node["rate"]).parse(units.interval)) if node else None


class Lenient(Variables):
    """Reads a reply without raising, since an error page is seldom in the format of a good reply."""

    def __missing__(self, name: str) -> Any:
        try:
            return super().__missing__(name)
        except Failure:
            return self.reply and self.reply.response.text


def compile_pauses(node: Node) -> tuple[tuple[str, float], ...]:
    entries = [] if isinstance(node.value, Code) else node.each()
    return tuple(
        (status, seconds)
        for entry in entries
        if (seconds := entry["pause"].parse(units.duration))
        for status in [str(each.value).lower() for each in entry["status"].each()] or [""]
    )


def compile_errors(
    node: Node, templates: Templates, variables: Sequence[str], format_name: str | None
) -> Callable[[Response, Scope], str] | None:
    entries: list[tuple[set[str], Evaluate | None, Evaluate, str]] = []
    decide = templates.function(node, ("response", *variables)) if isinstance(node.value, Code) else None
    for entry in () if decide else node.each():
        statuses = {str(status.value).lower() for status in entry["status"].each()}
        when = templates.condition(entry["when"], ("response", *variables))
        say = templates.value(entry["say"], ("response", *variables))
        entries.append((statuses, when, say, entry["do"].value))

    def classify(response: Response, outer: Scope) -> str:
        scope = Lenient(outer)
        scope.reply = Reply(response, format_name)
        if decide and (verdict := decide(scope)) is not None:
            verdict = getattr(verdict, "name", str(verdict))
            if verdict not in (OK, SKIP, RETRY, FAIL):
                raise Failure(
                    f"the `errors` function gave '{verdict}'; it may give ok, skip, retry, fail or None"
                )
            return str(verdict)
        spellings = {str(response.status), f"{response.status // 100}xx"}
        for statuses, when, say, action in entries:
            if (not statuses or statuses & spellings) and (when is None or when(scope)):
                if words := say(scope):
                    environment().notice(brief(" ".join(as_text(words).split()), _LONGEST_NOTICE))
                return action
        return default_verdict(response)

    return classify if entries or decide else None
