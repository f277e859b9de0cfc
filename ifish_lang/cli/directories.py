"""Serves the made-up phone directories that the demo and the tutorial ask."""

from __future__ import annotations

import html
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from ..core.errors import UsageError
from .demo_shop import shop_page

# 555-0100 to 555-0199 are set aside for fiction.
WHITE_PAGES = {"555-0100": ["John Doe", "Jane Doe"], "555-0142": ["Richard Roe"]}
CITY_NUMBERS = {"555-0100": ["John Doe"], "555-0177": ["Mary Major"]}
CITY_ADDRESSES = {
    "John Doe": ["12 Example Street"],
    "Jane Doe": ["12 Example Street", "3 Sample Lane"],
    "Richard Roe": ["77 Placeholder Road"],
    "Mary Major": ["5 Specimen Square"],
}
TRADES = {"John Doe": "plumber", "Jane Doe": "architect", "Mary Major": "baker"}
RATES = {"John Doe": "$45.50", "Jane Doe": "$120.00", "Mary Major": "$28.00"}


def _yellow_pages(is_second: bool) -> str:
    cards = [
        f"<li class=listing><h2>{name}</h2><span class=trade>{trade}</span> <b class=rate>{RATES[name]}</b></li>"
        for name, trade in TRADES.items()
    ]
    onward = "" if is_second else "<a rel=next href='?page=2'>Next</a>"
    return f"<title>Yellow Pages</title><ul>{''.join(cards[2:] if is_second else cards[:2])}</ul>{onward}"


class Directories(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        number = query.get("number", "")
        name = query.get("name", "")
        if url.path == "/white/search":
            rows = "".join(
                f"<tr><td class=name>{html.escape(who)}<td>{number}" for who in WHITE_PAGES.get(number, ())
            )
            self._send("text/html", f"<title>White Pages</title><h1>Listings</h1><table>{rows}</table>")
        elif url.path == "/city/people":
            self._send(
                "application/json",
                json.dumps({"people": [{"name": n} for n in CITY_NUMBERS.get(number, ())]}),
            )
        elif url.path == "/city/addresses":
            self._send("application/json", json.dumps({"addresses": CITY_ADDRESSES.get(name, [])}))
        elif url.path == "/yellow/trades" and name in TRADES:
            self._send("application/json", json.dumps({"listing": {"name": name, "trade": TRADES[name]}}))
        elif url.path == "/yellow/list":
            self._send("text/html", _yellow_pages(query.get("page") == "2"))
        elif page := shop_page(url.path, query.get("page")):
            self._send("text/html", page)
        else:
            self.send_error(404)

    def _send(self, media_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps quiet."""


def serve_directories(port: int) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), Directories)
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot serve on port {port} ({error}); choose another with --port") from None
