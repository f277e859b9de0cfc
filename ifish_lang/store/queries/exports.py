"""Writes a fish in formats that other tools read. Each export streams."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import BinaryIO

from ...core.infochunk import DEPTH
from ...core.units import timestamp
from ...core.values import Json, as_text, batches, decode, encode
from ...version import VERSION
from ..db.database import Database, Row
from ..tables.entities import public_name
from ..tables.responses import Responses

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OF_THE_WIRE = ("content-encoding", "transfer-encoding", "content-length")
_GRAPHML_KEYS = {
    "node": {"label": "string", "type": "string", "data": "string", "depth": "int", "interest": "double"},
    "edge": {
        "rule": "string",
        "url": "string",
        "note": "string",
        "first_seen": "string",
        "last_seen": "string",
        "with": "string",
    },
}


def _facts(db: Database) -> Iterator[Row]:
    return db.stream(
        f"SELECT f.id, f.type, c.data, f.distance / {DEPTH}, f.interest FROM fact f JOIN chunk c ON c.id = f.chunk "
        "WHERE +f.retired IS NULL AND f.id > 0"
    )


def _links(db: Database) -> Iterator[Row]:
    """Yields each live link, and then one from every other parent that a join gave, with the join's name."""
    rows = db.stream(
        "SELECT l.source, l.target, l.rule, r.name, p.url, l.note, l.first_seen, l.last_seen, a.joined FROM link l "
        "JOIN fact s ON s.id = l.source JOIN rule r ON r.id = l.rule LEFT JOIN response p ON p.id = l.evidence "
        "LEFT JOIN application a ON a.fact = l.source AND a.rule = l.rule "
        "WHERE l.retired IS NULL AND +s.retired IS NULL"
    )
    for source, target, rule, name, url, note, first, last, joined in rows:
        run = f"{source}-{rule}"
        yield source, target, run, name, url, note, first, last, None
        for alias, parents in json.loads(joined).items() if joined else ():
            for parent in parents:
                if db.one("SELECT 1 FROM fact WHERE id = ? AND retired IS NULL", (parent,)):
                    yield parent, target, run, name, None, None, first, last, alias


def _label(text: str) -> str:
    data = decode(text)
    return as_text((isinstance(data, dict) and (data.get("title") or data.get("name"))) or data)[:100]


def write_warc(db: Database, stream: BinaryIO, compressed: bool) -> None:
    """Writes the responses. Bodies were stored decoded, so the headers about the wire are set to match."""
    from http.client import responses as reasons

    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    writer = WARCWriter(stream, gzip=compressed, warc_version="1.1")
    responses = Responses(db)
    writer.write_record(writer.create_warcinfo_record(db.name, {"software": f"ifish/{VERSION}"}))
    for (number,) in db.stream(
        "SELECT id FROM response WHERE (body IS NOT NULL OR status / 100 = 3) "
        "AND method <> 'HEAD' ORDER BY id"
    ):
        response = responses.get(number)
        headers = [(name, value) for name, value in response.headers.items() if name not in _OF_THE_WIRE]
        content = response.content if response.stored_body else b""
        headers.append(("content-length", str(len(content))))
        status = f"{response.status} {reasons.get(response.status, 'Unknown')}"
        on_web = response.url.startswith("http")
        record = writer.create_warc_record(
            response.url,
            "response" if on_web else "resource",
            payload=io.BytesIO(content),
            length=len(content),
            warc_content_type="" if on_web else response.media_type,
            http_headers=StatusAndHeaders(status, headers, protocol="HTTP/1.1") if on_web else None,
            warc_headers_dict={"WARC-Date": timestamp(response.fetched)},
        )
        writer.write_record(record)
        if on_web:
            sent, body = db.one("SELECT headers, body FROM request WHERE response = ?", (number,)) or (
                "{}",
                b"",
            )
            _, _, host, path = response.url.split("/", 3)
            own = {"host": host, **json.loads(sent)} | ({"content-length": str(len(body))} if body else {})
            line = f"{response.method} /{path} HTTP/1.1"
            dated = {name: record.rec_headers.get_header(name) for name in ("WARC-Date", "WARC-Record-ID")}
            request = writer.create_warc_record(
                response.url,
                "request",
                payload=io.BytesIO(body),
                length=len(body),
                http_headers=StatusAndHeaders(line, list(own.items()), is_http_request=True),
                warc_headers_dict={
                    "WARC-Date": dated["WARC-Date"],
                    "WARC-Concurrent-To": dated["WARC-Record-ID"],
                },
            )
            writer.write_record(request)


def write_graphml(db: Database, stream: BinaryIO) -> None:
    for lines in batches(_graphml(db)):
        stream.write("".join(lines).encode())


def _graphml(db: Database) -> Iterator[str]:
    yield "<?xml version='1.0' encoding='utf-8'?>\n"
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, keys in _GRAPHML_KEYS.items():
        for key, kind in keys.items():
            yield f'<key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"></key>'
    yield '<graph edgedefault="directed">'
    for number, type_name, text, depth, interest in _facts(db):
        data = _graphml_data("node", _label(text), type_name, text, depth, interest)
        yield f'<node id="f{number}">{data}</node>\n'
    for source, target, _, rule, url, note, first, last, alias in _links(db):
        if source:
            data = _graphml_data(
                "edge", public_name(rule), url, note, timestamp(first), timestamp(last), alias
            )
            yield f'<edge source="f{source}" target="f{target}">{data}</edge>\n'
    yield "</graph></graphml>"


def _graphml_data(owner: str, *values: object) -> str:
    elements = [
        f'<data key="{key}">{_in_xml(value) if type(value) is str else value}</data>'
        for key, value in zip(_GRAPHML_KEYS[owner], values, strict=True)
        if value is not None
    ]
    return "".join(elements)


def _in_xml(text: str) -> str:
    text = escape(text, quote=False)
    if text.isprintable():
        return text
    return _NOT_IN_XML.sub("\ufffd", text).replace("\r", "&#13;")  # A reader would take it for a line feed.


def write_prov(db: Database, stream: BinaryIO) -> None:
    """Writes PROV. A fact is an entity, an application an activity, a rule an agent and a link a derivation."""

    def section(name: str, entries: Iterable[tuple[str, dict[str, Json]]]) -> None:
        stream.write(f',\n"{name}": {{'.encode())
        for index, (key, entry) in enumerate(entries):
            known = {field: value for field, value in entry.items() if value is not None}
            stream.write(f'{"," if index else ""}\n"{key}": {encode(known)}'.encode())
        stream.write(b"}")

    def applications() -> Iterator[Row]:
        return db.stream(
            "SELECT l.source, l.rule, min(l.first_seen), max(l.last_seen) FROM link l JOIN fact s ON s.id = l.source "
            "WHERE l.retired IS NULL AND +s.retired IS NULL GROUP BY l.source, l.rule"
        )

    stream.write(b'{"prefix": {"ifish": "urn:ifish:"}')
    section(
        "entity",
        (
            (
                f"ifish:fact{n}",
                {"prov:label": _label(text), "prov:type": kind, "prov:value": text, "ifish:depth": depth},
            )
            for n, kind, text, depth, _ in _facts(db)
        ),
    )
    software = {"$": "prov:SoftwareAgent", "type": "prov:QUALIFIED_NAME"}
    rules = db.all("SELECT id, name FROM rule")
    section(
        "agent",
        ((f"ifish:rule{n}", {"prov:label": public_name(name), "prov:type": software}) for n, name in rules),
    )
    section(
        "activity",
        (
            (
                f"ifish:run{source}-{rule}",
                {"prov:startTime": timestamp(first), "prov:endTime": timestamp(last)},
            )
            for source, rule, first, last in applications()
        ),
    )
    section(
        "wasAssociatedWith",
        (
            (
                f"_:a{source}-{rule}",
                {"prov:activity": f"ifish:run{source}-{rule}", "prov:agent": f"ifish:rule{rule}"},
            )
            for source, rule, _, _ in applications()
        ),
    )
    section(
        "used",
        (
            (
                f"_:u{source}-{rule}",
                {"prov:activity": f"ifish:run{source}-{rule}", "prov:entity": f"ifish:fact{source}"},
            )
            for source, rule, _, _ in applications()
            if source
        ),
    )
    # An entity is generated once, but can be derived in many ways; a seed is only attributed.
    section(
        "wasAttributedTo",
        (
            (f"_:s{index}", {"prov:entity": f"ifish:fact{target}", "prov:agent": f"ifish:rule{rule}"})
            for index, (target, rule) in enumerate(
                db.stream("SELECT target, rule FROM link WHERE source = 0 AND retired IS NULL")
            )
        ),
    )
    section(
        "wasDerivedFrom",
        (
            (
                f"_:d{index}",
                {
                    "prov:generatedEntity": f"ifish:fact{target}",
                    "prov:usedEntity": f"ifish:fact{source}",
                    "prov:activity": f"ifish:run{run}",
                    "ifish:url": url,
                    "ifish:note": note,
                    "ifish:with": alias,
                },
            )
            for index, (source, target, run, _, url, note, _, _, alias) in enumerate(_links(db))
            if source
        ),
    )
    stream.write(b"}\n")
