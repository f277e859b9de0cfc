"""Sorts the words of a curl command into flags and their values, and refuses the flags that a spec cannot honour."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...core.errors import UsageError

_SHORT = dict(
    pair.split(":")
    for pair in """X:request H:header d:data F:form u:user b:cookie A:user-agent e:referer G:get I:head g:globoff
    k:insecure L:location s:silent S:show-error v:verbose i:include f:fail o:output O:remote-name w:write-out
    D:dump-header c:cookie-jar m:max-time N:no-buffer J:remote-header-name R:remote-time q:disable 0:http1.0 1:tlsv1
    4:ipv4 6:ipv6 #:progress-bar x:proxy U:proxy-user E:cert K:config T:upload-file n:netrc r:range""".split()
)
DATA_FLAGS = ("data", "data-ascii", "data-binary", "data-raw", "data-urlencode", "json")
_WITH_VALUE = {
    *DATA_FLAGS,
    *"url url-query request header form form-string user oauth2-bearer cookie user-agent referer range".split(),
}
_SWITCHES = {"get", "head", "globoff", "insecure"}
# These change how curl shows, stores or waits for a reply, and not what it asks.
_IGNORED_WITH_VALUE = set(
    """output output-dir write-out dump-header cookie-jar max-time connect-timeout retry retry-delay retry-max-time
    max-redirs limit-rate max-filesize stderr trace trace-ascii keepalive-time""".split()
)
_IGNORED = set(
    """location location-trusted compressed silent show-error verbose include show-headers fail fail-with-body
    remote-name remote-header-name remote-time create-dirs no-buffer no-progress-meter progress-bar no-keepalive disable
    basic http1.0 http1.1 http2 http2-prior-knowledge http3 tlsv1 tlsv1.0 tlsv1.1 tlsv1.2 tlsv1.3 ipv4 ipv6 tcp-nodelay
    retry-connrefused retry-all-errors ssl-no-revoke""".split()
)
_REMEDIES = {
    "proxy|preproxy|socks": "leave it out, and name the proxy in HTTPS_PROXY",
    "cacert|capath": "leave it out, and name the certificates in SSL_CERT_FILE",
    "cert|key|pass": "ifish sends no client certificate",
    "config|upload-file|netrc": "it reads a file, so put what the file holds into the command",
    "digest|ntlm|negotiate|anyauth|aws-sigv4": "ifish authenticates by a password, a token or a cookie only",
    "resolve|connect-to|unix-socket|abstract-unix-socket|interface": "ifish connects to the URL's own host only",
    "next": "give one request",
}


def flags_in(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields the long name and the value of each flag that shapes the request. A bare word is a `url`."""
    left = iter(words)
    for word in left:
        if not word.startswith("-"):
            yield "url", word
            continue
        for written, name, attached in _flags_of(word):
            value = ""
            if _takes_value(name):
                given = next(left, None) if attached is None else attached
                if given is None:
                    raise UsageError(f"curl's {written} lacks its value; copy all of the command")
                value = given
            if name in _WITH_VALUE or name in _SWITCHES:
                yield name, value
            elif name not in _IGNORED and name not in _IGNORED_WITH_VALUE:
                remedies = (remedy for names, remedy in _REMEDIES.items() if re.match(names, name))
                remedy = next(remedies, "leave it out if the request works without it")
                raise UsageError(f"a spec cannot do what curl's {written} does; {remedy}")


def _takes_value(name: str) -> bool:
    return name in _WITH_VALUE or name in _IGNORED_WITH_VALUE


def _flags_of(word: str) -> Iterator[tuple[str, str, str | None]]:
    """Yields each flag in a word such as `-sXPOST`: as it is written, its long name, and any value in the word."""
    if word.startswith("--"):
        written, equals, value = word.partition("=")
        if written != "--":
            yield written, written[2:], value if equals else None
        return
    for position, letter in enumerate(word[1:], 2):
        name = _SHORT.get(letter, "")
        yield f"-{letter}", name, word[position:] or None
        if _takes_value(name):
            return
