"""Makes MkDocs show the manual as GitHub does."""

import re


def on_page_content(html: str, **_: object) -> str:
    """Drops the backslash that a pipe needs in a table's cell, which MkDocs keeps within code."""
    return re.sub(r"<td>.*</td>", lambda cell: cell[0].replace("\\|", "|"), html)
