"""Works out the request that a curl command would send."""

from __future__ import annotations

import os
import re
from urllib.parse import quote_plus

from ...core.errors import UsageError
from ...net.middleware.secrets import variable_of
from .captured import FORM_TYPE, Captured
from .captured_draft import draft_of
from .captured_paging import from_first_page
from .curl_flags import DATA_FLAGS, flags_in
from .curl_words import split_command
from .draft import ServiceDraft
from .fetcher import Fetcher
from .options import TeachOptions
from .render import from_scripts

MAX_COMMAND = 1_000_000
_BOUNDARY = "------------------------ifish7d1a5c3e9b"
_HEADER_FLAGS = {"user-agent": "User-Agent: ", "referer": "Referer: ", "range": "Range: bytes="}
_HEADER_FLAGS |= {"oauth2-bearer": "Authorization: Bearer "}
_GLOB = re.compile(r"(?<!\\)(\{|\[(\d+-\d+|[a-zA-Z]-[a-zA-Z])(:\d+)?\])")
Flags = list[tuple[str, str]]


def from_curl(options: TeachOptions, fetcher: Fetcher) -> ServiceDraft | None:
    """Returns a draft that sends the request of `--curl`."""
    if options.curl is None:
        return None
    if options.url or options.har:
        raise UsageError("--curl is the whole request; leave out the URL and --har")
    request = read_command(options.curl)
    if options.render:
        return from_scripts(draft_of(request, options).with_keys({"render": True}), options, fetcher)
    return from_first_page(request, options, fetcher)


def read_command(command: str) -> Captured:
    """Returns the request that curl would send. Its errors quote no value, since any may be a credential."""
    if len(command) > MAX_COMMAND:
        raise UsageError(f"a curl command may have {MAX_COMMAND:,} characters at most")
    secrets: dict[str, str] = {}
    words = split_command(command, lambda name: _secret_for(name, secrets))
    if not (words and re.fullmatch(r"(?i)(.*[/\\])?curl(\.exe)?", words[0])):
        raise UsageError('--curl takes a whole command that starts with `curl`, as "Copy as cURL" gives it')
    flags = list(flags_in(words[1:]))
    last = dict(flags)
    request = Captured("GET", _url(flags), _headers(flags), user=last.get("user"), secrets=secrets)
    _add_data(request, flags)
    request.method = last.get("request") or ("HEAD" if "head" in last else request.method)
    if not re.fullmatch("[A-Za-z]+", request.method):
        raise UsageError("curl's -X takes a method, such as POST")
    if request.method.upper() == "HEAD":
        raise UsageError("the reply to a HEAD request has nothing to read; leave out curl's -I or -X HEAD")
    for name, value in flags:
        if name == "header" and re.fullmatch(r"[\w-]+;", value):
            request.notes.append(f"The header {value[:-1]} is left out, since a spec sends no empty one.")
        elif name == "header" and (removed := re.fullmatch(r"(?i)(accept|user-agent|host):\s*", value)):
            request.notes.append(f"curl would send no header {removed[1]}, but ifish always sends its own.")
    if "insecure" in last:
        request.notes.append(
            "curl's -k is left out: ifish checks certificates, and trusts those in SSL_CERT_FILE."
        )
    return request


def _secret_for(variable: str, secrets: dict[str, str]) -> str:
    """Takes `$NAME` for a secret. A pasted command must not be able to send just any variable to its host."""
    name = variable.lower().removeprefix("ifish_secret_")
    secrets[name] = os.environ.get(variable_of(name), "").strip()
    if not secrets[name]:
        raise UsageError(
            f"the command uses ${variable}; put its value there, or into {variable_of(name)} if it is a secret"
        )
    return secrets[name]


def _url(flags: Flags) -> str:
    given = [value for name, value in flags if name == "url"]
    if not given:
        raise UsageError("the curl command has no URL")
    if len(given) > 1:
        raise UsageError(
            f"the curl command has {len(given)} words that are no flags; give one URL, and put values in quotes"
        )
    url = given[0].partition("#")[0]
    if "globoff" not in dict(flags):
        if _GLOB.search(url):
            raise UsageError(
                "curl reads {…} or [1-9] in a URL as a pattern; put one value there, or add -g to send it as it is"
            )
        url = re.sub(r"\\([\[\]{}])", r"\1", url)
    return url if re.match(r"[a-zA-Z][-+.\w]*://", url) else f"http://{url}"


def _headers(flags: Flags) -> list[tuple[str, str]]:
    lines = [_no_file("header", value) for name, value in flags if name == "header"]
    given = {line.partition(":")[0].lower() for line in lines}
    for name, value in dict(flags).items():
        if name in _HEADER_FLAGS and _HEADER_FLAGS[name].partition(":")[0].lower() not in given:
            lines.append(_HEADER_FLAGS[name] + value.removesuffix(";auto"))
    for cookies in (value for name, value in flags if name == "cookie" and value):
        if "=" not in cookies:
            raise UsageError(
                "curl's -b names a file here, and teach reads none; give the cookies as NAME=VALUE"
            )
        if "cookie" not in given:
            lines.append(f"Cookie: {cookies}")
    parts = (line.partition(":") for line in lines)
    return [(name.removesuffix(";"), value.strip()) for name, _, value in parts]


def _add_data(request: Captured, flags: Flags) -> None:
    names = {name for name, _ in flags}
    data = ""
    for name, value in flags:
        if name in DATA_FLAGS:
            data += ("&" if data and name != "json" else "") + _data(name, value)
    query = [_query(value) for name, value in flags if name == "url-query"]
    parts = [_form_part(name, value) for name, value in flags if name in ("form", "form-string")]
    has_data = not names.isdisjoint(DATA_FLAGS)
    if parts and has_data:
        raise UsageError("curl cannot send -F together with -d; keep one of them")
    if "json" in names:
        request.add_default("Content-Type", "application/json")
        request.add_default("Accept", "application/json")
    if parts:
        request.method = "POST"
        request.body = "".join(parts) + f"--{_BOUNDARY}--\r\n"
        request.headers = [pair for pair in request.headers if pair[0].lower() != "content-type"]
        request.add_default("Content-Type", f"multipart/form-data; boundary={_BOUNDARY}")
    elif has_data and "get" in names:
        query = [data]
    elif has_data:
        request.method = "POST"
        request.body = data
        request.add_default("Content-Type", FORM_TYPE)
    if any(query):
        start, _, own = request.url.partition("?")
        request.url = f"{start}?{'&'.join(filter(None, [own, *query]))}"


def _data(flag: str, value: str) -> str:
    if flag == "data-urlencode":
        return _encoded(flag, value)
    return value if flag == "data-raw" else _no_file(flag, value)


def _query(value: str) -> str:
    return value[1:] if value.startswith("+") else _encoded("url-query", value)


def _encoded(flag: str, value: str) -> str:
    name, equals, content = value.partition("=")
    if not equals:
        return quote_plus(_no_file(flag, value, "@" in value))
    return f"{name}={quote_plus(content)}" if name else quote_plus(content)


def _form_part(flag: str, written: str) -> str:
    name, equals, value = written.partition("=")
    if not equals:
        raise UsageError(f"curl's --{flag} takes NAME=VALUE")
    kind = ""
    if flag == "form":
        _no_file(flag, value, value.startswith(("@", "<")))
        found = re.fullmatch(r'(?s)(?:"((?:[^"\\]|\\.)*)"|([^;]*))(?:;\s*type=([^;]+))?', value.strip())
        if found is None:
            raise UsageError(
                "teach reads only `;type=` after a value of curl's -F; use --form-string for plain text"
            )
        value = found[2] if found[1] is None else re.sub(r'\\(["\\])', r"\1", found[1])
        kind = f"Content-Type: {found[3]}\r\n" if found[3] else ""
    name = name.replace('"', "%22")
    return f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"\r\n{kind}\r\n{value}\r\n'


def _no_file(flag: str, value: str, names_file: bool = False) -> str:
    if names_file or value.startswith("@"):
        raise UsageError(
            f"curl's --{flag} names a file here, and teach reads none; put the file's text in its place"
        )
    return value
