"""A run may go to the origins that its seeds name."""

from ifish_lang.core.types import Types
from ifish_lang.runtime.origins import origins_of


def test_a_url_counts_at_any_depth_of_a_seed_and_prose_with_a_colon_does_not():
    seeds = [
        ("paper", {"title": "Tides: a survey", "abstract": "BACKGROUND: ponds"}),
        ("paper", {"title": "Reeds: a survey", "links": [{"pdf": "https://example.org/a.pdf"}]}),
        ("url", "mailto:ada@example.org"),
    ]
    assert origins_of(seeds, Types()) == {"https://example.org", "mailto:"}
