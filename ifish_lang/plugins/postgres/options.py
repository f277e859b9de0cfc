"""Reads the URL of a fish in PostgreSQL. Its password goes to the driver, and into no text."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

from ...core.errors import UsageError

DEFAULT_SCHEMA = "ifish"
_FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
_SHOWN = ("host", "hostaddr", "port", "dbname", "user", "service", "sslmode", "schema")
_KEY = rf"(?:{'|'.join(_SHOWN)}|pass|ssl|gss|options|application|connect|keepalives|target|channel|require|tcp)\w*="
_HOST = re.compile(r"(\[[^\]]*\]|[^:]*)(?::(\d*))?")
_SCHEMA = re.compile(r"(?!pg_)[\w-]+")


def _split(rest: str) -> tuple[str, str, str, list[str]]:
    """Returns the user, password, address and parameters. People leave `@`, `/`, `?` and `&` in a password."""
    query = re.search(rf"\?{_KEY}", rest)
    end = rest.rfind("@", 0, query.start() if query else len(rest))
    user, _, password = rest[: max(end, 0)].partition(":")
    address, _, parameters = rest[end + 1 :].partition("?")
    pairs: list[str] = []
    for piece in parameters.split("&"):
        if pairs and pairs[-1].startswith("password=") and not re.match(_KEY, piece):
            pairs[-1] += f"&{piece}"
        elif piece:
            pairs.append(piece)
    return user, password, address, pairs


class Settings:
    def __init__(self, url: str) -> None:
        user, password, address, pairs = _split(url.partition("://")[2])
        servers, _, database = address.partition("/")
        hosts = [found for server in servers.split(",") if (found := _HOST.fullmatch(server))]
        if len(hosts) <= servers.count(",") or not all(re.match(r"\w+=", pair) for pair in pairs):
            raise UsageError(f"the fish's URL is not of the form {_FORM}?NAME=VALUE")
        given = {key: unquote(value) for key, _, value in (pair.partition("=") for pair in pairs)}
        settings = {
            "user": unquote(user),
            "password": unquote(password),
            "host": ",".join(unquote(host[1].strip("[]")) for host in hosts),
            "port": ",".join(host[2] or "" for host in hosts),
            "dbname": unquote(database.rstrip("/")),
        } | given
        self.schema = settings.pop("schema", DEFAULT_SCHEMA)
        if not _SCHEMA.fullmatch(self.schema) or len(self.schema.encode()) > 63:
            raise UsageError("?schema= takes up to 63 letters, digits, - and _, and cannot begin with pg_")
        self.for_driver = {key: value for key, value in settings.items() if value}
        self.stem = given.get("schema") or settings["dbname"] or DEFAULT_SCHEMA
        query = "&".join(f"{key}={quote(value)}" for key, value in given.items() if key in _SHOWN)
        self.name = f"postgresql://{user and user + '@'}{address}{query and '?' + query}"

    def __str__(self) -> str:
        return self.name
