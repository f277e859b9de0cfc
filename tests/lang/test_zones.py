"""The time zones that `date` reads."""

import pytest

from ifish_lang.content.dates import read_date


@pytest.mark.parametrize(
    ("text", "locale", "time"),
    [
        ("9 March 2026 10:00 IST", "en_IN", "04:30:00"),
        ("9 March 2026 10:00 IST", "en_IE", "09:00:00"),
        ("March 9, 2026 at 10:00 PM (IST)", "en_IN", "16:30:00"),
        ("09/03/2026 10:00 BST", "en_GB", "09:00:00"),
        ("2026-03-09 10:00 CST", "zh", "02:00:00"),
        ("9 March 2026 10:00 CST", "en_US", "16:00:00"),
        ("9 March 2026 10:00 PST", None, "18:00:00"),
        ("9 March 2026 10:00 PST", "en_PH", "02:00:00"),
        ("Mon, 09 Mar 2026 10:00:00 CST", None, "16:00:00"),
        ("Mon Mar 09 2026 10:00:00 GMT+0530 (IST)", None, "04:30:00"),
        ("Mon Mar 09 20:05:30 +0000 2026", None, "20:05:30"),
        ("Mon Mar  9 20:05:30 CET 2026", None, "19:05:30"),
        ("Mon Mar 9 08:05:30 PM UTC 2026", None, "20:05:30"),
        ("Mon Mar 09 20:05:30 CST 2026", "zh_CN", "12:05:30"),
    ],
)
def test_a_time_with_a_clear_zone_is_given_in_utc(text, locale, time):
    assert read_date(text, locale) == f"2026-03-09T{time}Z"


@pytest.mark.parametrize(
    ("text", "locale"),
    [
        ("9 March 2026 10:00 IST", None),
        ("9 March 2026 10:00 ist", "en"),
        ("Mon, 09 Mar 2026 10:00:00 IST", None),
        ("2026-03-09 10:00 BST", "de"),
        ("Mon Mar 09 20:05:30 CST 2026", None),
    ],
)
def test_an_ambiguous_zone_is_refused(text, locale):
    with pytest.raises(ValueError, match="several time zones"):
        read_date(text, locale)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("24/07/2026 10:00 UTC+5:30", "T04:30:00Z"),
        ("24/07/2026 10:00 (GMT−5)", "T15:00:00Z"),
        ("Fri Jul 24 2026 10:00:00 GMT+0200 (Central European Summer Time)", "T08:00:00Z"),
        ("24 July 2026 10:00 ET", "T14:00:00Z"),
        ("2026-07-24 10:00:00 Asia/Tokyo", "T01:00:00Z"),
        ("2026-07-24 10:00-05:00", "T15:00:00Z"),
        ("2026-07-24 10:00-12:00", "T10:00:00"),
        ("July 24, 2026 10:00-11:00", "T10:00:00"),
        ("7/24/2026 6-8 PM", ""),
        ("7/24/2026 5pm", "T17:00:00"),
        ("24/07/2026 3:00 p. m.", "T15:00:00"),
        ("2026年7月24日 午後3:00", "T15:00:00"),
        ("24.07.2026 10.30 Uhr", "T10:30:00"),
    ],
)
def test_what_stands_around_a_time_is_read_with_it(text, expected):
    assert read_date(text) == f"2026-07-24{expected}"


@pytest.mark.parametrize(
    "text", ["March 4-6, 2026", "4.-6.3.2026", "7/24/2026 9:00-11:00 PM", "7/24/2026 9:00 Mars/Olympus"]
)
def test_a_range_of_days_or_an_unclear_time_is_refused(text):
    with pytest.raises(ValueError, match=r"several dates|two times|no time zone"):
        read_date(text)
