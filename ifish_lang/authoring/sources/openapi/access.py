"""Turns an API's servers into vars, and its security schemes into secrets."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import quote

from ....content import urls
from ....core.errors import UsageError
from ....core.values import brief
from .document import PLACEHOLDER, Document, Operation, mapping, sequence, text
from .names import identifier, unique

Credentials = dict[str, Any]  # `auth`, `headers` and `query`


class Access:
    def __init__(self, document: Document, api: str, location: str | None, base: str | None) -> None:
        self._document = document
        self._api = identifier(api, "api")
        self._location = location
        self._base = base and _web_url(base, None)
        if base is not None and not self._base:
            raise UsageError(f"--base: '{base}' is not an http or https URL")
        self.vars: dict[str, str] = {}
        self.secrets: dict[str, None] = {}
        self.origins: dict[str | None, None] = {}

    def var(self, value: str, purpose: str = "") -> str:
        """Returns a template for the value. What a var holds is never read as a template."""
        name = next((name for name, held in self.vars.items() if held == value), None)
        name = name or unique(identifier(f"{self._api} {purpose}", "api"), self.vars, "_")
        self.vars[name] = value
        return f"{{{{ vars.{name} }}}}"

    def base(self, operation: Operation) -> str:
        url = self._server(operation).rstrip("/")
        self.origins[urls.origin(url)] = None
        return self.var(url)

    def _server(self, operation: Operation) -> str:
        if self._base:
            return self._base
        levels = (operation.definition, operation.shared, self._document.data)
        servers = next(filter(None, (sequence(level.get("servers")) for level in levels)), [{"url": "/"}])
        for server in servers:
            self._document.spend(1)
            if url := _web_url(_filled_in(mapping(server)), self._location):
                return url
        written = brief(text(mapping(servers[0]).get("url")))
        raise UsageError(f"the document's server, '{written}', is not a whole URL; pass --base URL")

    def credentials(self, operation: Operation) -> Credentials | None:
        """Returns the credentials of the first alternative that a spec can express, or None if there is none."""
        alternatives = sequence(operation.definition.get("security", self._document.data.get("security")))
        schemes = mapping(mapping(self._document.data.get("components")).get("securitySchemes"))
        for alternative in filter(None, map(mapping, alternatives)):
            self._document.spend(len(alternative))
            wanted = {name: self._document.resolve(schemes.get(name)) for name in alternative}
            if all(map(_kind, wanted.values())):
                found: Credentials = {}
                for name, scheme in wanted.items():
                    key, value = self._scheme(name, scheme, sequence(alternative[name]), operation)
                    found[key] = value if key == "auth" else found.get(key, {}) | value
                return found
        return {} if not alternatives or {} in alternatives else None

    def _scheme(
        self, name: str, scheme: dict[str, Any], scopes: list[Any], operation: Operation
    ) -> tuple[str, dict[str, Any]]:
        def secret(part: str = "") -> str:
            # Two parts at least, so that no document can ask for a secret such as `github`.
            full = "_".join(filter(None, (self._api, identifier(name, "key"), part)))
            self.secrets[full] = None
            return f"{{{{ secrets.{full} }}}}"

        kind = _kind(scheme)
        label = text(scheme.get("name"))
        if kind == "basic":
            return "auth", {"basic": [secret("user"), secret("password")]}
        if kind == "cookie":
            return "headers", {"Cookie": f"{quote(label, safe='')}={secret()}"}
        if kind != "bearer":
            return "query" if kind == "query" else "headers", {label: secret()}
        written = text(mapping(mapping(scheme.get("flows")).get("clientCredentials")).get("tokenUrl"))
        url = written and _web_url(written, self._server(operation) + "/")
        if not url:
            return "auth", {"bearer": secret()}
        self.origins[urls.origin(url)] = None
        form = {
            "grant_type": "client_credentials",
            "client_id": secret("id"),
            "client_secret": secret("secret"),
        }
        if scope := " ".join(map(text, scopes)):
            form["scope"] = self.literal(scope, "scope")
        request = {"url": self.var(url, "token url"), "form": form}
        return "auth", {"token": {"request": request, "json": "access_token"}}

    def literal(self, value: Any, purpose: str) -> Any:
        return self.var(value, purpose) if isinstance(value, str) and re.search(r"\{[{%#]", value) else value


def _kind(scheme: dict[str, Any]) -> str | None:
    kind, place, method = (text(scheme.get(key)).lower() for key in ("type", "in", "scheme"))
    if kind == "apikey" and place in ("header", "query", "cookie") and text(scheme.get("name")):
        return place
    if kind == "http" and method in ("basic", "bearer"):
        return method
    return "bearer" if kind in ("oauth2", "openidconnect") else None


def _filled_in(server: dict[str, Any]) -> str:
    def default(match: re.Match[str]) -> str:
        value = mapping(mapping(server.get("variables")).get(match[1])).get("default")
        return (str(value) if type(value) is int else text(value)[:200]) or match[0]

    return PLACEHOLDER.sub(default, text(server.get("url"))[:2000])


def _web_url(reference: str, location: str | None) -> str | None:
    """Returns a URL without a password, query or fragment, since those of the document do not belong in a spec."""
    url = None if PLACEHOLDER.search(reference) else urls.resolve(reference, location)
    if not (url and urls.is_web(url)):
        return None
    return f"{urls.origin(url)}/{re.split('[?#]', url)[0].split('/', 3)[3]}"
