"""Compiles a service's `auth`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...content.response import Response
from ...core.errors import Failure
from ...core.values import Json, as_text
from ...net.request import Request, TokenSource, add_headers
from ..spec.model import Code, Node
from ..templates.expression import Scope
from ..templates.selectors import Reply
from ..templates.template import Templates
from .outputs import Extractor, Variables
from .requests import RequestTemplate

Authorize = Callable[[Request, Scope], None]


def compile_auth(node: Node, templates: Templates, variables: Sequence[str]) -> Authorize:
    kinds = [name for name, _ in node.entries()]
    for extra in kinds[1:]:
        node[extra].complain(f"'{extra}' and '{kinds[0]}' cannot go together", "keep one", key=True)
    if node["token"]:
        return _by_token(node["token"], templates, variables)
    evaluate = templates.value(node, variables)
    is_code = isinstance(node.value, Code)

    def authorize(request: Request, scope: Scope) -> None:
        given = evaluate(scope) or {}
        if not isinstance(given, dict):
            raise Failure("an `auth` function gives {:bearer …}, {:basic […]}, a mapping of headers, or None")
        if "basic" in given:
            pair = given["basic"] or [None]
            request.basic = None if None in pair or not any(pair) else ":".join(map(as_text, pair))
        elif "bearer" in given:
            add_headers(request, {"authorization": given["bearer"] and f"Bearer {given['bearer']}"})
        elif is_code:
            add_headers(request, given)

    return authorize


def _by_token(node: Node, templates: Templates, variables: Sequence[str]) -> Authorize:
    template = RequestTemplate(node["request"], templates, variables)
    own_auth = compile_auth(node["auth"], templates, variables)
    template.insist_on_origin(
        node["request"], any("secrets" in str(part.value) for _, part in node.entries())
    )
    extractor = Extractor(node, templates, ("body", "response"), {}, "json")

    def read(response: Response) -> Json:
        scope = Variables()
        scope.reply = Reply(response)
        if not (extractor.language or extractor.has_value):
            found = scope.reply.data()
            return found.get("access_token") if isinstance(found, dict) else None
        return extractor.first(scope.reply, scope)

    def authorize(request: Request, scope: Scope) -> None:
        if parts := template.parts(scope):
            asking = template.build(parts, scope)
            own_auth(asking, scope)
            asking.stored, asking.secrets = False, asking.secrets_in_it()
            request.token = TokenSource(asking, read)

    return authorize
