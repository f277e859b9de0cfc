"""Implements `ifish serve`, and `ifish run --serve`."""

from __future__ import annotations

import contextlib
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ..display.progress import say
from ..fish import Fish
from ..store.db.places import Place, exists, in_full, place_of
from ..ui.added_views import added_views
from ..ui.address import Address
from ..ui.children import Child
from .common import existing_fish, fish_for_specs, fish_to_load, variables


def serve(arguments: Namespace) -> None:
    added_views()  # A broken one is reported before an address is printed.
    place = _place(arguments)
    is_new = not exists(place)
    with fish_for_specs(place) as fish:
        if arguments.specs or arguments.var:
            fish.load(*arguments.specs, vars=variables(arguments))
        if is_new:
            say(f"There was no fish at {place}, so this is a new one.")
        address = Address(arguments.port or 0)
        print(address.url, flush=True)
        say(f"That address opens the page of {fish.name}. Ctrl-C ends it.")
    from ..ui import server

    server.serve(in_full(place), address.listener, address.token)


def _place(arguments: Namespace) -> Place:
    """Returns the fish that `run` would take for these specs, or the only one here, or a new one."""
    if arguments.specs:
        return fish_to_load(arguments)
    if arguments.fish or not any(Path().glob("*.fish")):
        return place_of(arguments.fish or f"{Path.cwd().name or 'new'}.fish")
    return existing_fish(None)


@contextlib.contextmanager
def page_beside_run(fish: Fish, location: str, port: int) -> Iterator[None]:
    """Serves the web page beside a run. It opens once the run has accepted its specs."""
    added_views()  # A broken one would end the page's process after the run has begun.
    address = Address(port)
    children: list[Child] = []

    def open_page(_: object) -> None:
        if not children:
            descriptor = address.listener.fileno()
            orders = {"do": "serve", "fish": location, "socket": descriptor, "token": address.token}
            children.append(Child(orders, [descriptor]))
            print(address.url, flush=True)

    fish.on("progress", open_page)
    with address.listener:
        try:
            yield
        finally:
            for child in children:
                child.end()
