"""Serves the views that plug-ins add to the web page."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import PluginError
from ..core.plugins import provided
from ..core.values import Json

_OWN_VIEWS = Path(__file__).parent / "static" / "views"


@dataclass(frozen=True)
class View:
    """Declares a view of the web page.

    For a view called NAME, `folder` holds `NAME.js`, and may hold `NAME.css` and `messages/LANGUAGE.json`.
    Everything in it is served without the token, as the page's own scripts are.
    """

    folder: Path
    specs: Sequence[str] = ()  # If any are named, the page offers the view only while one of them is loaded.
    icon: str = ""  # This is SVG path data for a square of 24 by 24.
    part_of: str | None = None  # The view is a tab of this one, and has no entry in the menu.
    inside: str | None = None  # The view is drawn at the end of this one, or of the dialog "export".
    job: bool = False  # The start page offers it, with the messages `NAME.job` and `NAME.job.about`.


def added_views() -> dict[str, View]:
    """Returns the plug-ins' views by name, and raises an error for one that the page could not show."""
    views = provided("views")
    for name, view in views.items():
        if problem := _problem(name, view):
            raise PluginError(f"the view '{name}' of the plug-in '{views.plugin_of[name]}' {problem}")
    return dict(views)


def _problem(name: str, view: object) -> str | None:
    if not isinstance(view, View):
        return "is not a View"
    if not re.fullmatch(r"\w+", name, re.ASCII):
        return "needs a name of letters, digits and underscores"
    if (_OWN_VIEWS / f"{name}.js").exists():
        return "has a name that the page itself uses"
    script = Path(view.folder, f"{name}.js")
    return None if script.is_file() else f"has no script {script}"


def address_of(name: str) -> str:
    """Returns the path under which a view's folder is served."""
    return f"/static/plugins/{name}"


def described(name: str, view: View) -> Json:
    """Returns what the page needs in order to load and place a view."""
    address = address_of(name)
    catalogues = sorted(Path(view.folder).glob("messages/*.json"))
    return {
        "name": name,
        "script": f"{address}/{name}.js",
        "style": f"{address}/{name}.css" if Path(view.folder, f"{name}.css").is_file() else None,
        "messages": {path.stem: f"{address}/messages/{path.name}" for path in catalogues},
        "specs": list(view.specs),
        "icon": view.icon,
        "part_of": view.part_of,
        "inside": view.inside,
        "job": view.job,
    }
