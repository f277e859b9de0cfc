"""Compiles an entry of `services` or `rules` into a Rule."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ...content import urls
from ...core import units
from ...core.context import active, applying, current
from ...core.errors import Failure, did_you_mean
from ...core.infochunk import Infochunk
from ...core.rule import ANY_HOST, LOCAL, Rule
from ...core.values import brief
from ...net.middleware.secrets import placeholder
from ...net.request import rendering
from ..api.observing import ask, set_interest
from ..api.rules import environment, fetch
from ..api.sdks import http_client
from ..spec.model import Code, Node
from ..templates.expression import EVERY_KEY
from ..templates.selectors import Reply
from ..templates.template import Templates
from .auth import compile_auth
from .batches import VARIABLES, Batch
from .coded_services import checked
from .joins import Join
from .options import set_options
from .outputs import Output, Variables
from .paging import NONE, Pager
from .references import refers_to
from .requests import RequestTemplate, compile_errors, compile_pauses, compile_quota
from .results import minding_results
from .services import Service
from .stand_ins import disarm
from .suspects import SuspectCheck, check_count
from .versions import Setting, versions

_BEFORE_JOINS = ("input", "vars", "last_run", "now")


class Definition:
    """Holds a rule in the making. `rule` is the result."""

    def __init__(self, name: str, node: Node, setting: Setting, service: bool) -> None:
        self.node = node
        self._setting = setting
        self.templates = templates = Templates(setting.vars, setting.warnings)
        for _, part in node.entries():
            if isinstance(part.value, Code):
                templates.words |= part.value.words
        if not re.fullmatch(r"\S+", name) or name in ("seed", "user"):
            node.complain(
                f"a rule cannot be called '{name}'",
                "use a name without spaces, such as shop/search",
                key=True,
            )
        namespaces = node["namespaces"].value or {}
        if "" in namespaces:
            node["namespaces"].complain(
                "a prefix cannot be empty", "leave it out: a default namespace needs none"
            )
        types = setting.types.types
        self.joins = {
            name: Join(part, templates, _BEFORE_JOINS, types) for name, part in node["with"].entries()
        }
        self._before_reply = (*_BEFORE_JOINS, *(["with"] if node["with"] else []))
        self._after_reply = (*self._before_reply, "body", "response")
        self.outputs = [
            Output(part, templates, self._after_reply, namespaces) for part in node["output"].each()
        ]
        self._key_scopes = setting.types.scopes_of(node.spec)
        for output in self.outputs:
            output.key_scope = self._key_scopes.get(output.type)
        # A service that has only a batch has the batch's request here.
        self.request: RequestTemplate | None = None
        self.batch: Batch | None = None
        self.secrets: list[str] = []
        self._format: str | None = node["format"].value
        self._check = SuspectCheck(self.outputs, self._format, node["min-matches"].value)
        self._is_paged = bool(node["paginate"]) and node["paginate"].value != NONE
        self._documents = setting.types.types.documents
        service = service and not node["ask"]
        self._check_parts(service)

        if node["run"]:
            transducer = node["run"].value.function
            if node.spec.source.name.startswith("python:"):  # In Hy, any last form gives a value.
                transducer = minding_results(transducer)
            codes = (part.value for _, part in node.entries() if isinstance(part.value, Code))
            service = service or any(refers_to(code.function, (fetch, http_client)) for code in codes)
            if service:
                gives_pages = any(part.value in self._documents for part in node["gives"].each())
                transducer = checked(transducer, node["min-matches"].value, gives_pages)
        else:
            transducer = (
                self._service() if service else self._asking() if node["ask"] else self._apply_to_input
            )
        self._interest = templates.value(node["interest"], self._after_reply) if node["interest"] else None
        if service and (templates.uses("input") or self.batch) and not (node["input"] or node.damaged):
            node.complain("'input' is missing, but a template reads it", "say which type it takes", key=True)
        inputs = tuple(part.value for part in node["input"].each())
        self.rule = rule = Rule(name, transducer, None if "*" in inputs else inputs, service=service)
        rule.merged = bool(node["merged"].value)
        rule.joins = tuple(join.index for join in self.joins.values())
        rule.precondition = self._precondition()
        if node["on-error"]:
            rule.error_handler = node["on-error"].value.function
        if service:
            rule.host = self._host()
            rule.replayable = not self.templates.words and self.request is not None and not self._is_paged
        rule.is_pure = not (service or node["run"] or node["ask"] or self._interest or templates.words)
        is_own_code = bool(node["run"]) and not node.spec.source.comes_with_ifish
        rule.counted = None if is_own_code else frozenset(output.type for output in self.outputs)
        rule.batch = self.batch.size if self.batch else 1
        set_options(rule, node, templates, self._is_paged)
        self._check_joins(rule)
        gives = {kind for output in self.outputs for kind in output.types()}
        gives.update(part.value for part in node["gives"].each())
        # Code may emit a type that it does not name, through a function that it calls, unless it says `:gives []`.
        are_known = bool(gives) or not node["run"] or node["gives"].value is not None
        rule.outputs = tuple(sorted(gives)) if are_known else None
        rule.version, rule.revision = versions(node, rule, templates, setting)

    def _check_parts(self, service: bool) -> None:
        node = self.node
        if node["run"] and node["render"].value:
            node["render"].complain("code renders a page by itself", "pass :render True to `fetch`", key=True)
        if node["request"]["submit"] and node["render"].value:
            node["render"].complain("'submit' and 'render' cannot go together", "keep one", key=True)
        for key in ("batch", "quota"):
            if node[key] and (node["run"] or node["ask"]):
                node[key].complain(
                    f"'{key}' is for a service with a `request` and outputs", "remove it", key=True
                )
        if node["batch"] and node["render"].value:
            node["batch"].complain("'batch' and 'render' cannot go together", "keep one", key=True)
        if node["batch"] and (documents := self._documents & {output.type for output in self.outputs}):
            node["batch"].complain(
                f"a batch cannot give '{min(documents)}', which stands for a whole reply",
                "remove the batch",
                key=True,
            )
        if node["run"] or node.damaged:
            return
        if not (service or node["input"] or node["ask"]):
            node.complain("'input' is missing", "say which type it takes, as in `input: name`", key=True)
        if service and not (node["request"] or node["batch"]):
            node.complain("a service needs a `request`", "add one, or move this under `rules`", key=True)
        if node["ask"] and node["request"]:
            node["ask"].complain("'ask' and 'request' cannot go together", "make two rules", key=True)
        if not (self.outputs or node["ask"] or node["interest"]):
            node.complain(
                "'output' is missing", "say what it gives, as in `output: {type: name, json: name}`", key=True
            )

    def _check_joins(self, rule: Rule) -> None:
        for name in {key for variable, key in self.templates.reads if variable == "with"} - {
            EVERY_KEY,
            *self.joins,
        }:
            if not self.node["with"].damaged:
                fix = did_you_mean(name, self.joins) or "add it here"
                self.node["with"].complain(
                    f"a template reads with.{name}, but there is no such join", fix, key=True
                )
        if rule.merged and rule.inputs == ():
            self.node["merged"].complain(
                "`merged` is for a rule with an input", "say which type it takes", key=True
            )

    def lost_names(self) -> list[str]:
        """Gives the fields and outputs that a repair has left without a selector."""
        return list(dict.fromkeys(name for output in self.outputs for name in output.lost_names(output.type)))

    def scope(self, chunk: Infochunk) -> Variables:
        context = applying()
        since = context and context.last_run
        scope = Variables(
            input=chunk.data, vars=self._setting.vars, last_run=since and units.timestamp(since)
        )
        if running := active.get():
            scope["with"] = running.joined
            scope.now = running.now
        if self.secrets:
            scope["secrets"] = {name: placeholder(name) for name in self.secrets}
        if chunk.type in self._documents and (responses := chunk.responses):
            scope.reply = Reply(responses[0])
        return scope

    def _precondition(self) -> Callable[[Infochunk], Any] | None:
        coded = self.node["precondition"].value.function if self.node["precondition"] else None
        when = self.templates.condition(self.node["when"], self._after_reply)
        if when is None and not (self.rule.merged or self.joins or self._key_scopes):
            return coded
        return lambda chunk: (
            self._is_in_scope(chunk)
            and self._gather(chunk)
            and (not coded or coded(chunk))
            and (not when or when(self.scope(chunk)))
        )

    def _is_in_scope(self, chunk: Infochunk) -> bool:
        key_scope = self._key_scopes.get(chunk.type)
        return key_scope is None or key_scope.admits(chunk.data)

    def _gather(self, chunk: Infochunk) -> bool:
        """Gives the chunk its entity's data, and finds the joins. False if another record stands for the entity."""
        context = active.get()
        assert context
        if self.rule.merged:
            chunk.data = environment().merged(context)
            if chunk.data is None:
                return False
        if self.joins:
            scope = self.scope(chunk)
            found = {name: join.find(context, scope) for name, join in self.joins.items()}
            context.joined = {name: value for name, (value, _) in found.items()}
            context.joined_facts = {name: facts for name, (_, facts) in found.items() if facts}
        return True

    def _host(self) -> Callable[[Infochunk], str] | str | None:
        if request := self.batch.template if self.batch else self.request:
            quota = compile_quota(self.node["quota"], self.templates)
            queue = quota.at if quota else str

            def host(chunk: Infochunk) -> str:
                scope = self.scope(chunk)
                scope["inputs"] = self.batch and [self.batch.entry(scope)]
                return queue(place) if (place := request.host(scope)) else LOCAL

            return queue(request.only_host) if request.only_host else host
        if not self.node["host"]:
            return None
        first_url = self.node["host"].value.function
        return lambda chunk: urls.endpoint(urls.resolve(first_url(chunk)) or "") or ANY_HOST

    def _apply_to_input(self, chunk: Infochunk) -> None:
        scope = self.scope(chunk)
        context = current()
        if self._interest:
            set_interest(chunk, self._interest(scope))
        reply = scope.reply
        most = 0
        for output in self.outputs:
            reads_reply = reply and output.language and (output.language != "json" or reply.structured)
            output.emit(
                matches := output.matches(reply if reads_reply else chunk.data, scope), scope, context
            )
            most = max(most, len(matches))
        check_count(most, self._check.least)

    def _asking(self) -> Callable[[Infochunk], Any]:
        node = self.node["ask"]
        text = self.templates.value(node["text"] if isinstance(node.value, dict) else node, self._after_reply)
        choices = self.templates.value(node["choices"], self._after_reply)
        each = bool(node["each"].value)
        if each and not self.node["merged"].value:
            node["each"].complain("`each` is for a rule on whole entities", "add `merged: true`", key=True)

        def consult(chunk: Infochunk) -> None:
            scope = self.scope(chunk)
            context = current()
            question = text(scope)
            allowed = choices(scope)
            if not isinstance(allowed, list | None):
                raise Failure(f"the choices must be a list, not {brief(allowed)}")
            if question is not None and (answer := ask(question, allowed, each)) is not None:
                scope["body"] = answer
                if self._interest:
                    set_interest(chunk, self._interest(scope))
                for output in self.outputs:
                    output.emit(output.matches(answer, scope), scope, context)

        return consult

    def _secret_names(self) -> list[str]:
        names = {key for variable, key in self.templates.reads if variable == "secrets"}
        if EVERY_KEY in names and not self.templates.words:
            self.node.complain("secrets can only be read by name", "write {{ secrets.NAME }}", key=True)
        in_code = {word for word in self.templates.words if EVERY_KEY in names and placeholder(word)}
        return sorted(names - {EVERY_KEY} | in_code)

    def _service(self) -> Callable[[Infochunk], Any]:
        node = self.node
        templates = self.templates
        with_secrets = (*self._before_reply, "secrets")
        namespaces = node["namespaces"].value or {}
        template = (
            RequestTemplate(node["request"], templates, with_secrets)
            if node["request"] or not node["batch"]
            else None
        )
        self.batch = batch = Batch(node, templates, self._before_reply, namespaces) if node["batch"] else None
        self.request = template or (batch.template if batch else None)
        in_request = templates.uses("secrets")
        # Credentials are the same for all values of a batch.
        authorize = (
            compile_auth(node["auth"], templates, VARIABLES[1:] if batch else with_secrets)
            if node["auth"]
            else None
        )
        self.secrets = self._secret_names()
        only_for_login = not in_request and bool(node["auth"]["login"])
        if template:
            template.require_origin(node["request"], bool(self.secrets), only_for_login)
        if batch:
            batch.template.require_origin(node["batch"]["request"], bool(self.secrets), only_for_login)
            self._check.parts = batch.splitter.parts
        pager = None
        if self._is_paged:
            language = next((output.language for output in self.outputs[:1]), None) or "json"
            own_vars = self._setting.own_vars
            pager = Pager(node["paginate"], templates, self._after_reply, namespaces, language, own_vars)
        classify = compile_errors(node["errors"], templates, self._after_reply, self._format)
        # The same body gives the same findings, unless a template reads the time or a header, or there is code.
        is_pure = not (
            templates.words
            or self.joins
            or node["merged"].value
            or templates.uses("now")
            or templates.uses("last_run")
            or not templates.reads.isdisjoint({("response", "headers"), ("response", EVERY_KEY)})
        )
        service = Service(
            template=template,
            outputs=self.outputs,
            check=self._check,
            format=self._format,
            authorize=authorize,
            classify=classify,
            pager=pager,
            first_page_only=node["paginate"].value == NONE,
            render=rendering(node["render"].value),
            has_own_clicks=bool(node["render"]["max-clicks"]),
            is_pure=is_pure,
            batch=batch,
            quota=compile_quota(node["quota"], templates),
            idempotent=bool(node["idempotent"].value),
            pauses=compile_pauses(node["errors"]),
        )

        origins = templates.origins_in_code() | {self.request.origin or "" if self.request else ""}

        async def serve(chunk: Infochunk) -> None:
            if self.secrets:
                disarm(chunk, origins)
            await service.apply(self.scope(chunk))

        return serve
