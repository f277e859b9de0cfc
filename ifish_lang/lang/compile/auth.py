"""Compiles a service's `auth`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...content.response import Response
from ...core.errors import Failure
from ...core.values import Json, as_text, leaves
from ...net.masks import stand_in
from ...net.request import Login, Request, TokenSource, add_headers, build
from ..spec.model import Code, Node
from ..templates.expression import Scope
from ..templates.selectors import Reply
from ..templates.template import Templates
from .outputs import Extractor, Variables
from .requests import Lenient, RequestTemplate

Authorize = Callable[[Request, Scope], None]


def compile_auth(node: Node, templates: Templates, variables: Sequence[str]) -> Authorize:
    kinds = [name for name, _ in node.entries()]
    for extra in kinds[1:]:
        node[extra].complain(f"'{extra}' and '{kinds[0]}' cannot go together", "keep one", key=True)
    if node["token"]:
        return _by_token(node["token"], templates, variables)
    if node["login"]:
        return _by_login(node["login"], templates)
    evaluate = templates.value(node, variables)
    is_code = isinstance(node.value, Code)

    def authorize(request: Request, scope: Scope) -> None:
        given = evaluate(scope) or {}
        if not isinstance(given, dict):
            raise Failure("an `auth` function gives {:bearer …}, {:basic […]}, a mapping of headers, or None")
        if "basic" in given:
            pair = given["basic"] or [None]
            basic = None if None in pair or not any(pair) else ":".join(map(as_text, pair))
            request.options = request.options._replace(basic=basic)
        elif "bearer" in given:
            add_headers(request, {"authorization": given["bearer"] and f"Bearer {given['bearer']}"})
        elif is_code:
            add_headers(request, given)

    return authorize


def _by_token(node: Node, templates: Templates, variables: Sequence[str]) -> Authorize:
    template = RequestTemplate(node["request"], templates, variables)
    own_auth = compile_auth(node["auth"], templates, variables)
    template.require_origin(node["request"], any("secrets" in str(part.value) for _, part in node.entries()))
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
            asking.stored = False
            asking.secrets = asking.secrets_in_it()
            asking.idempotent = True
            encodes_basic = node["encode"].value is not False
            asking.options = asking.options._replace(asks_for_token=True, encodes_basic=encodes_basic)
            request.options = request.options._replace(token=TokenSource(asking, read))

    return authorize


def _by_login(node: Node, templates: Templates) -> Authorize:
    if bool(node["form"]) == bool(node["json"]) and not node.damaged:
        node.complain("a login has either `form` or `json`", "give the fields under one of them", key=True)
    url, origin = templates.url(node["url"], ("vars",))
    before = templates.reads
    templates.reads = set()
    fields = templates.value(node["form"] or node["json"], ("vars", "secrets"))
    secrets = frozenset(name for variable, name in templates.reads if variable == "secrets")
    templates.reads |= before
    when = templates.condition(node["expired"], ("response", "body", "vars"))
    named = frozenset([origin] if origin and node.spec.source.is_trusted else [])

    def expired(response: Response) -> bool:
        scope = Lenient(vars=templates.vars)
        scope.reply = Reply(response)
        return bool(when and when(scope))

    def authorize(request: Request, scope: Scope) -> None:
        # Whether or not the secrets are set, so that stored replies and examples need none.
        given = fields({"vars": templates.vars, "secrets": {name: stand_in(name) for name in secrets}})
        if not url(scope) or None in leaves(given):
            raise Failure("the login's URL, or one of its fields, is null; set the vars that it reads")
        page = build(url(scope), json=given if node["json"] else None)
        page.named = named
        page.secrets = secrets
        login = Login(page, given if node["form"] else None, expired if when else None)
        request.options = request.options._replace(login=login)
        request.named |= named

    return authorize
