"""The filters `number`, `date` and `add_days`, and the variable `now`."""

import datetime
import json

import pytest
from support import data, failures, ifish, write


def read(template, text):
    rule = {"input": "q", "output": {"type": "out", "value": f"{{{{ {template} }}}}"}}
    ifish("run", write("s.yaml", json.dumps({"rules": {"r": rule}})), "--seed", f"q={text}")
    return next(iter(data("out")), None)


@pytest.mark.parametrize(
    ("text", "locale", "number"),
    [
        ("1.299,00 €", "", 1299),
        ("$1,299", "", 1299),
        ("1 299", "", 1299),
        ("1\u202f299,5\xa0kr", "", 1299.5),
        ("−5", "", -5),
        ("-$4.50", "", -4.5),
        ("$(4.50)", "", -4.5),
        ("(4.50) USD", "", -4.5),
        ("4,50- €", "", -4.5),
        ("4- €", "", 4),
        ("CHF 1'299.90", "", 1299.9),
        ("ab 24,90 €", "", 24.9),
        ("12,34,567", "", 1234567),
        ("0.125", "", 0.125),
        ("1.299", "'de'", 1299),
        ("1.299", "'en'", 1.299),
        ("1,299", "'fr-FR'", 1.299),
        ("19,- €", "'de'", 19),
    ],
)
def test_numbers(text, locale, number):
    assert read(f"input | number({locale})", text) == number


@pytest.mark.parametrize(
    ("text", "how", "date"),
    [
        ("2026-03-04", "", "2026-03-04"),
        ("2019/4/23 15:07:41", "", "2019-04-23T15:07:41"),
        ("Tue, 23 Apr 2019 19:40:17 +0200", "", "2019-04-23T17:40:17Z"),
        ("23.04.2019 10:00", "", "2019-04-23T10:00:00"),
        ("23/04/2019", "", "2019-04-23"),
        ("March 4, 2026", "", "2026-03-04"),
        ("Published on 4 March 2026", "", "2026-03-04"),
        ("4. März 2026", "'de'", "2026-03-04"),
        ("03/04/2026", "'en_GB'", "2026-04-03"),
        ("03/04/2026", "'en_US'", "2026-03-04"),
        ("03/04/26", "'%d/%m/%y'", "2026-04-03"),
        ("1556048417", "", "2019-04-23T19:40:17Z"),
    ],
)
def test_dates(text, how, date):
    assert read(f"input | date({how})", text) == date


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("number", "1.299", "locale"),
        ("number", "1,299", "locale"),
        ("number", "3 for 10", "several"),
        ("number", "1.5K", "abbreviated"),
        ("number", "1½ cups", "fraction"),
        ("number", "sold out", "no number"),
        ("number('de')", "1,299.00", "locale de"),
        ("date", "03/04/2026", "either way round"),
        ("date", "31.02.2026", "no such day"),
        ("date", "March 2026", "not a whole date"),
    ],
)
def test_what_could_be_misread_is_counted_as_invalid(name, text, cause):
    assert read(f"input | {name}", text) is None
    (failure,) = failures()
    assert failure["kind"] == "invalid"
    assert cause in failure["error"]


def test_days_are_added_to_a_date_and_to_now():
    days = [datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(7)]
    later, week_ago = read("(input | add_days(2)) ~ ' ' ~ (now | add_days(-7))", "28 Feb 2028").split()
    days.append(datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(7))
    assert later == "2028-03-01"
    assert datetime.date.fromisoformat(week_ago[:10]) in days
