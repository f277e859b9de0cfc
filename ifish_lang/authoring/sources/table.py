"""Lists the sources of a service, in the order in which they are asked."""

from __future__ import annotations

from collections.abc import Callable

from ...core.errors import UsageError
from ...core.values import Json, brief
from .curl import from_curl
from .draft import ServiceDraft
from .fetcher import Fetcher
from .form import from_form
from .har import from_har
from .login import login_access
from .options import TeachOptions
from .page import from_page
from .render import from_rendered_page
from .walls import check_for_login

# Each gives the keys that let any service into the site, such as `auth`, or none.
ACCESS: tuple[Callable[[TeachOptions, Fetcher], dict[str, Json]], ...] = (login_access,)
# Each gives a draft, or None if it does not apply. The first draft counts.
SOURCES: tuple[Callable[[TeachOptions, Fetcher], ServiceDraft | None], ...] = (
    from_curl,
    from_har,
    from_rendered_page,
    from_page,
    from_form,
)


def draft_for(options: TeachOptions, fetcher: Fetcher) -> ServiceDraft:
    """Returns the draft of the first source that applies, with the replies of its first page."""
    draft = first_draft(options, fetcher)
    draft.replies = draft.replies or fetcher.fetch(draft)
    check_for_login(draft.replies, bool(fetcher.access))
    return draft


def first_draft(options: TeachOptions, fetcher: Fetcher) -> ServiceDraft:
    """Returns the draft of the first source that applies. It has replies only if that source needed them."""
    for access in ACCESS:
        fetcher.access |= access(options, fetcher)
    fetcher.requests = 0  # Otherwise the trial of a login would use up most of a budget.
    for source in SOURCES:
        if draft := source(options, fetcher):
            draft.keys |= {key: value for key, value in fetcher.access.items() if key not in draft.keys}
            return draft
    raise UsageError(
        f"'{brief(options.input_value)}' is not in the URL's path or query, so it cannot be the input"
    )
