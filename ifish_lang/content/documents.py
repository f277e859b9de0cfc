"""Reads plain text, XML and PDF."""

from __future__ import annotations

import ctypes
import gzip
import io
import re
import threading
import zlib
from collections.abc import Iterator
from typing import Any

from ..core.errors import Failure
from . import markup, urls
from .flawed_xml import opening_of, root_name
from .markup import Tree, fold
from .page import Anchor, Page
from .response import Response

MAX_INFLATED_XML = 64 * 2**20
MAX_PDF_PAGES = 20_000
FEED_ROOTS = ("rss", "feed", "rdf:RDF")
SITEMAP_ROOTS = ("urlset", "sitemapindex")
_TITLE_CHARACTERS = 200
_URL_IN_TEXT = re.compile(r"""https?://(?:[^\s<>"()]|\([^\s<>"()]*\))+""")
_pdfium = threading.Lock()  # The library is not thread-safe.


def links_in_text(text: str) -> list[Anchor]:
    found = (urls.resolve_link(match[0].rstrip(".,;:!?']"), None) for match in _URL_IN_TEXT.finditer(text))
    return [Anchor(url) for url in found if url]


def _first_line(text: str) -> str | None:
    return fold(text.lstrip().partition("\n")[0][:_TITLE_CHARACTERS]) or None


def read_text(response: Response) -> Page:
    text = response.text
    return Page(_first_line(text), lambda: text, links_in_text(text))


def unpacked(response: Response) -> Response:
    """Returns the reply, or the file in it if it is a gzip file, as sitemaps often are."""
    if not response.content.startswith(b"\x1f\x8b"):
        return response
    if "unpacked" not in response.parsed:
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(response.content)).read(MAX_INFLATED_XML + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise Failure(f"{response.url} is a damaged gzip file: {error}") from None
        response.parsed["unpacked"] = Response(response.url, response.status, response.headers, content)
    file: Response = response.parsed["unpacked"]
    if len(file.content) > MAX_INFLATED_XML:
        raise Failure(f"{response.url} inflates past the limit of {MAX_INFLATED_XML:,} bytes")
    return file


def xml_of(response: Response) -> Tree:
    if "xml" not in response.parsed:
        try:
            response.parsed["xml"] = markup.xml_tree(unpacked(response).text, response.url)
        except ValueError as error:
            raise Failure(f"{response.url} is not well-formed XML: {error}") from None
    tree: Tree = response.parsed["xml"]
    return tree


def read_xml(response: Response) -> Page | None:
    try:
        root = xml_of(response).root
    except Failure:
        if root_name(opening_of(unpacked(response).text.encode())) in FEED_ROOTS:
            return None  # The reader of feeds makes what it can of it.
        raise
    if root.tag.rpartition("}")[2] in SITEMAP_ROOTS:
        return None  # A list of pages is no page.
    references = root.xpath("//@*[local-name() = 'href']")
    resolved = [(urls.resolve_link(str(reference), response.url), reference) for reference in references]
    links = [Anchor(url, fold(reference.getparent().text or "")) for url, reference in resolved if url]
    links += links_in_text(" ".join(root.xpath("//*[local-name() = 'link']/text()")))
    return Page(
        fold(root.xpath("string((//*[local-name() = 'title'])[1])")) or None,
        lambda: fold(" ".join(root.itertext())),
        links,
        root.xpath("string((/*/@xml:lang | /rss/channel/language)[1])") or None,
        [str(reference) for url, reference in resolved if not url],
    )


def read_pdf(response: Response) -> Page:
    import pypdfium2

    content = response.content
    with _pdfium:
        try:
            document = pypdfium2.PdfDocument(content)
        except pypdfium2.PdfiumError as error:
            raise Failure(f"{response.url} is not a PDF that can be read: {error}") from None
        try:
            texts: list[str] = []
            references: list[str] = []
            if len(document) > MAX_PDF_PAGES:
                raise Failure(f"{response.url} passes the limit of {MAX_PDF_PAGES:,} pages for a PDF")
            for number in range(len(document)):
                page = document[number]
                texts.append(page.get_textpage().get_text_bounded().replace("\r\n", "\n"))
                references += _pdf_links(pypdfium2.raw, document, page)
                page.close()
            title = fold(document.get_metadata_value("Title"))
            tag = ctypes.create_string_buffer(128)
            pypdfium2.raw.FPDFCatalog_GetLanguage(
                document, ctypes.cast(tag, ctypes.POINTER(ctypes.c_ushort)), 128
            )
        finally:
            document.close()
    text = "\n".join(texts)
    links = [Anchor(url) for reference in references if (url := urls.resolve_link(reference, response.url))]
    language = tag.raw.decode("utf-16-le", "replace").rstrip("\0") or None
    return Page(title or _first_line(text), lambda: text, links + links_in_text(text), language)


def _pdf_links(raw: Any, document: Any, page: Any) -> Iterator[str]:
    position = ctypes.c_int(0)
    link = raw.FPDF_LINK()
    buffer = ctypes.create_string_buffer(4096)
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and 1 < raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer)) <= len(buffer):
            yield buffer.value.decode(errors="replace")
