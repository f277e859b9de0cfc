"""Serves the made-up shop that the manual teaches: a list of two pages, and a page for each kettle."""

from __future__ import annotations

from typing import NamedTuple

_PER_PAGE = 4


class Kettle(NamedTuple):
    name: str
    price: str
    litres: str
    material: str | None


_KETTLES = (
    Kettle("Alder", "$24.90", "1.2", "steel"),
    Kettle("Birch", "$31.50", "1.5", "glass"),
    Kettle("Cedar", "$18.75", "0.8", None),
    Kettle("Dogwood", "$42.25", "1.7", "copper"),
    Kettle("Elm", "$27.40", "1.2", "steel"),
    Kettle("Fir", "$55.95", "2.1", "iron"),
    Kettle("Ginkgo", "$36.60", "1.4", None),
)
_BY_PATH = {f"/shop/kettles/{kettle.name.lower()}": kettle for kettle in _KETTLES}


def shop_page(path: str, page: str | None) -> str | None:
    """Returns the HTML at this path, or None if the shop has none there."""
    if path == "/shop/kettles":
        return _list(is_second=page == "2")
    return _details(_BY_PATH[path]) if path in _BY_PATH else None


def _list(is_second: bool) -> str:
    cards = [
        f"<li class=kettle><h2 class=name><a href={path}>{kettle.name}</a></h2><b class=price>{kettle.price}</b></li>"
        for path, kettle in _BY_PATH.items()
    ]
    shown = cards[_PER_PAGE:] if is_second else cards[:_PER_PAGE]
    onward = "" if is_second else "<a rel=next href='?page=2'>Next</a>"
    return f"<title>Kettles</title><h1>Kettles</h1><ul>{''.join(shown)}</ul>{onward}"


def _details(kettle: Kettle) -> str:
    material = f"<dt>Material<dd>{kettle.material}" if kettle.material else ""
    return (
        f"<title>{kettle.name}</title><h1>{kettle.name}</h1><dl>{material}<dt>Litres<dd>{kettle.litres}</dl>"
    )
