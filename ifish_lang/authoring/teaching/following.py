"""Writes the second service of `--follow`, which reads each row's own page and adds its fields to the row."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from ...content import urls
from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.units import counted
from ...core.values import Json, as_text, brief, canonical, leaves
from ...lang.compile.outputs import Variables
from ...lang.templates.selectors import Reply
from ..infer.records import propose_record
from ..infer.row_links import would_act
from ..infer.texts import quoted
from ..sources.draft import ServiceDraft
from ..sources.fetcher import Fetcher, literal_url
from ..sources.walls import check_for_login
from .names import ColumnNames

FIRST_ROWS = 5  # The preview shows these, so their pages are read.
_OTHER_ROWS = 7  # These are spread over the rest, where other fields may turn up.
_PREFIX = "page_"
_WORDS_OF_TEMPLATES = ("true", "false", "none", "and", "or", "not", "in", "is", "if", "else")
Row = dict[str, Json]


@dataclass
class _Page:
    row: Row
    replies: list[Response]


def link_field(follow: bool | str, rows: Sequence[Row], links: Sequence[str]) -> str:
    """Returns the field whose link is to be followed: the one that was named, or else the row's own."""
    fields = list(rows[0])
    linking = [
        name for name in dict.fromkeys([*links, *fields]) if any(_is_link(row.get(name)) for row in rows)
    ]
    have = f"links are in: {', '.join(linking)}" if linking else f"its fields are: {', '.join(fields)}"
    if isinstance(follow, str):
        named = next((name for name in linking if name.casefold() == follow.casefold()), None)
        if named is None:
            raise UsageError(f"--follow {follow}: the rows have no link in a field of that name; {have}")
        return named
    if not linking:
        raise UsageError(
            f"--follow needs a link in each row, and there is none; {have}. "
            "If a row has one, give it as a value, as in url=https://shop.example/kettles/17"
        )
    pages = [
        name for name in linking if not would_act([row[name] for row in rows if _is_link(row.get(name))])
    ]
    if not pages:
        raise UsageError(
            f"--follow found only links that may change something, in {', '.join(linking)}. "
            "If one only shows a page, name it, as in --follow FIELD"
        )
    return pages[0]


def _is_link(value: Json) -> bool:
    return isinstance(value, str) and urls.is_web(value)


class Follower:
    """Writes the service for the pages that one field of a list's rows links to."""

    def __init__(
        self, listing: ServiceDraft, fetcher: Fetcher, kind: str, key: str, link: str, names: ColumnNames
    ) -> None:
        self._listing = listing
        self._fetcher = fetcher
        self._kind = kind
        self._key = key
        self._link = link
        self._names = names
        self._origin = urls.origin(listing.replies[0].url)
        self._notes: list[str] = []

    def draft(self, rows: Sequence[Row]) -> ServiceDraft:
        """Returns the service, with its output. The rows whose pages it has read get their fields."""
        pages = self._pages([row for row in rows if _is_link(row.get(self._link))])
        replies = [Reply(page.replies[-1]) for page in pages]
        proposal = propose_record(replies, self._kind)
        example = self._names.applied(pages[0].row)
        listed = set(pages[0].row)
        outputs = self._outputs(proposal.output, pages, self._records(replies, proposal.output))
        added = {
            page.row[self._link]: {name: page.row[name] for name in page.row if name not in listed}
            for page in pages
        }
        for row in rows:  # Several rows may link to one page.
            row.update(added.get(as_text(row.get(self._link)), {}))
        keys = {"input": self._kind, "merged": True, **self._asking(self._url_template()), "output": outputs}
        notes = [f"It read {counted(len(pages), 'page')} behind the field {self._link}."]
        notes += self._notes + proposal.notes
        return ServiceDraft(keys, example, self._listing.secrets, notes, pages[0].replies)

    def _pages(self, rows: Sequence[Row]) -> list[_Page]:
        distinct = list({row[self._link]: row for row in rows}.values())
        rest = distinct[FIRST_ROWS:]
        places = (
            {place * (len(rest) - 1) // (_OTHER_ROWS - 1) for place in range(_OTHER_ROWS)} if rest else ()
        )
        pages = []
        failures = []
        for row in distinct[:FIRST_ROWS] + [rest[place] for place in sorted(places)]:
            try:
                pages.append(_Page(row, self._fetch(row[self._link])))
            except Failure as error:
                failures.append(f"{brief(row[self._link], 200)}: {error}")
        if not pages:
            raise Failure(f"no page behind the field {self._link} could be read; the first was {failures[0]}")
        if failures:
            self._notes.append(f"{counted(len(failures), 'other')} could not be read, such as {failures[0]}")
        return pages

    def _fetch(self, link: str) -> list[Response]:
        if urls.origin(link) == self._origin:
            draft = ServiceDraft(self._asking(literal_url(link)), secrets=self._listing.secrets)
        elif self._sends_secrets():
            raise Failure(f"it is not at {self._origin}, and the secrets go nowhere else")
        else:
            # A URL in a spec or a seed may be a private address. One that a page has chosen must not be.
            draft = ServiceDraft(
                {"input": "link", **self._asking("{{ input | urldecode }}")}, quote(link, "")
            )
        replies = self._fetcher.fetch(draft)
        check_for_login(replies, bool(self._fetcher.access))
        return replies

    def _asking(self, url: str) -> dict[str, Json]:
        """Returns the keys that get this URL with the list's headers and credentials."""
        listed = self._listing.keys.get("request")
        parts = listed if isinstance(listed, dict) else {}
        headers = {name: text for name, text in parts.get("headers", {}).items() if _carries_over(name, text)}
        query = {name: text for name, text in parts.get("query", {}).items() if _has_secret(text)}
        further = {name: part for name, part in (("query", query), ("headers", headers)) if part}
        keys: dict[str, Json] = {"request": {"url": url, **further} if further else url}
        if "auth" in self._listing.keys:
            keys["auth"] = self._listing.keys["auth"]
        if self._listing.keys.get("render"):
            keys["render"] = True
        return keys

    def _sends_secrets(self) -> bool:
        keys = self._asking("")
        auth = {name: part for name, part in keys.get("auth", {}).items() if name != "login"}
        return _has_secret([keys["request"], auth])

    def _url_template(self) -> str:
        link = _field_of("input", self._names.of(self._link))
        if not self._sends_secrets():
            return f"{{{{ {link} }}}}"
        base = literal_url(f"{self._origin}/")
        return f"{base}{{{{ {link} | below({quoted(base)}) }}}}"

    def _records(self, replies: Sequence[Reply], output: Json) -> list[Row]:
        """Returns what the output finds in each reply."""
        service = {"request": f"{self._origin}/", "output": output}
        [compiled] = self._fetcher.program({"services": {"page": service}}).definitions["page"].outputs
        records = []
        for reply in replies:
            scope = Variables()
            scope.reply = reply
            matches = (compiled.transform(match, scope) for match in compiled.matches(reply, scope))
            records.append(compiled.finish(next(matches, None), scope, None, []) or {})
        return records

    def _outputs(self, output: Mapping[str, Json], pages: Sequence[_Page], records: Sequence[Row]) -> Json:
        """Returns the outputs.

        A field that the row has too gets another name, and shows only where the two differ if rarely.
        """
        names = _names_in_row(output["fields"], pages[0].row)
        pairs = list(zip(pages, records, strict=True))
        agreeing = [name for name in names if names[name] != name and _mostly_agree(name, pairs)]
        new = [name for name in names if name not in agreeing]
        for page, record in pairs:
            page.row.update({names[name]: record.get(name) for name in new})
        self._notes += [
            f"The list and the pages differ in {name}, so a page's is called {names[name]}."
            for name in new
            if names[name] != name
        ]
        if not new:
            self._notes.append("Those pages show nothing that the list does not.")

        written = {name: self._names.of(own) for name, own in names.items() if self._names.keeps(own)}
        new = [name for name in new if name in written]
        agreeing = [name for name in agreeing if name in written and self._names.keeps(name)]
        key = self._names.of(self._key)

        def with_fields(chosen: Sequence[str]) -> dict[str, Json]:
            fields = {written[name]: output["fields"][name] for name in chosen}
            return {**output, "fields": {key: f"{{{{ {_field_of('input', key)} }}}}"} | fields}

        outputs = [with_fields(new)] if new or not agreeing else []
        if agreeing:
            tests = (
                f"{_field_of('item', written[n])} not in [none, {_field_of('input', self._names.of(n))}]"
                for n in agreeing
            )
            outputs.append(with_fields(agreeing) | {"when": f"{{{{ {' or '.join(tests)} }}}}"})
        return outputs if len(outputs) > 1 else outputs[0]


def _names_in_row(fields: Collection[str], row: Row) -> dict[str, str]:
    """Returns for each field of a page a name that the row does not have."""
    names: dict[str, str] = {}
    for name in fields:
        free = name
        while free in row or free in names.values() or (free != name and free in fields):
            free = _PREFIX + free
        names[name] = free
    return names


def _mostly_agree(name: str, pairs: Sequence[tuple[_Page, Row]]) -> bool:
    """Tells whether at least half of the pages that have the field say what their row does."""
    stated = [(record[name], page.row.get(name)) for page, record in pairs if record.get(name) is not None]
    agreeing = [on_page for on_page, in_list in stated if canonical(on_page) == canonical(in_list)]
    return 2 * len(agreeing) >= len(stated)


def _has_secret(value: Json) -> bool:
    return any(re.search(r"\{\{\s*secrets\b", as_text(leaf)) for leaf in leaves(value))


def _carries_over(header: str, text: Json) -> bool:
    """Tells whether a header of the list's request is about neither its body nor its input."""
    return not (header.lower().startswith("content-") or re.search(r"\{\{\s*input\b", as_text(text)))


def _field_of(variable: str, name: str) -> str:
    """Returns the expression for a field of a template's variable."""
    is_plain = name.isascii() and name.isidentifier() and name.lower() not in _WORDS_OF_TEMPLATES
    return f"{variable}.{name}" if is_plain else f"{variable}[{quoted(name)}]"
