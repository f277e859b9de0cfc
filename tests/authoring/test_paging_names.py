"""`paginate: auto`, teaching and the OpenAPI import know the same names."""

import json

import pytest

from ifish_lang.content.response import Response
from ifish_lang.lang.compile.next_pages import next_page
from ifish_lang.lang.compile.paging_names import Role, field_role, parameter_role
from ifish_lang.lang.templates.selectors import Reply


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("meta.links.next", Role.NEXT_URL),
        ("_links.next.href", Role.NEXT_URL),
        ("@odata.nextLink", Role.NEXT_URL),
        ("NextMarker", Role.NEXT_CURSOR),
        ("pageInfo.endCursor", Role.NEXT_CURSOR),
        ("pageInfo.hasNextPage", Role.HAS_MORE),
        ("paging.cursors.after", Role.CURSOR),
        ("meta.prev_cursor", None),
        ("show_more", None),
        ("context", None),
    ],
)
def test_a_field_is_known_by_the_end_of_its_path(path, role):
    assert field_role(path.split(".")) is role


def test_an_ambiguous_parameter_counts_only_where_it_is_confirmed():
    assert parameter_role("page[number]") is Role.PAGE
    assert parameter_role("start") is None
    assert parameter_role("start", is_confirmed=True) is Role.OFFSET
    assert parameter_role("p2", is_confirmed=True) is None


@pytest.mark.parametrize(
    ("envelope", "following"),
    [
        ({"next_page_uri": "/list?Page=1"}, "http://shop.test/list?Page=1"),
        ({"continuationToken": "c2"}, {"continuationToken": "c2"}),
        ({"nextPageToken": "c2"}, {"pageToken": "c2"}),
        ({"meta": {"after_cursor": "c2"}, "links": {"next": "?after=c2"}}, "http://shop.test/list?after=c2"),
        ({"cursor": "c1"}, None),
        ({"next": None, "page": 1, "pages": 3}, None),
    ],
)
def test_auto_follows_only_what_plainly_leads_on(envelope, following):
    body = json.dumps({"items": [1, 2], **envelope}).encode()
    response = Response("http://shop.test/list", 200, {"content-type": "application/json"}, body)
    assert next_page(Reply(response), 1, 2) == following
