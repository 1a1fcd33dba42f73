from datetime import UTC, datetime

import pytest


def table(*times, head="time"):
    rows = [f"{head}\tsymbol\tside\tquantity\tprice", *(f"{time}\tA\tbuy\t1\t2" for time in times)]
    return "\n".join(rows)


# Half past two in the afternoon of 13 March 2026, in New York.
INSTANT = datetime(2026, 3, 13, 18, 30, tzinfo=UTC)
SPELLINGS = """
2026-03-13T18:30:00Z | 2026-03-13t18:30:00.000000000z | 2026-03-13 14:30:00-04:00
2026-03-14 00:00 +0530 | 2026-03-13 18:30:00+00 | 2026-03-13 14:30 | 2026/3/13 2:30 pm
2026.03.13 14:30:00 | 2026-03-13, 14:30:00 | 20260313;143000 | 20260313,143000 | 20260313 143000
20260313143000 | 20260313T183000Z | 2026-03-13143000 | 20260313;14:30:00 EDT | 03/13/26143000
03/13/2026;143000 | 13/03/26 14:30:00 | 13-Mar-26;14:30:00 | 13MAR2026 14:30 | 13.03.2026 14.30
13. March 2026 14:30 | Mar 13, 2026, 2:30:00\u202fPM | Friday, March 13th, 2026 at 2:30 p.m. ET
Fri, 13 Mar 2026 18:30:00 GMT | Fri Mar 13 2026 14:30:00 GMT-0400 (Eastern Daylight Time)
2026-03-13 19:30 CET | 2026-03-13 11:30 PDT | 2026-03-13 18:30 Europe/London
2026-03-13 14:30 UTC-4 | 2026-03-13T14:30-04:00[America/New_York] | 2026-03-13 14:30:00 -0400 EDT
2026-03-13 13:30 America/Chicago | 2026-03-13 18:30 (UTC)
2026-Mar-13 14:30 | 1773426600 | 1773426600.0 | 1773426600000 | 1773426600000.0
1773426600000000000 | 46094.6041666667 | 46094,604167
"""


@pytest.mark.parametrize("text", SPELLINGS.strip().replace("\n", " | ").split(" | "))
def test_spellings(read, text):
    assert read(table(text)).trades[0].time == INSTANT


@pytest.mark.parametrize(
    ("head", "cells"),
    [
        ("date\ttime", "20260313\t143000"),
        ("date\ttime", "2026-03-13 00:00:00\t2:30 PM"),
        ("date\ttime", "46094\t0.6041666667"),
        ("date\ttime", "2026-03-13\t2026-03-13 14:30"),
        ("date\ttime (UTC)", "2026-03-13\t18:30"),
        ("date\ttime\ttimezone", "2026-03-13\t19:30\tEurope/Berlin"),
        ("time_utc", "2026-03-13 18:30"),
        ("settle date\ttrade date", "2026-03-16\t2026-03-13 14:30"),
    ],
)
def test_columns(read, head, cells):
    assert read(table(cells, head=head)).trades[0].time == INSTANT


@pytest.mark.parametrize(
    ("times", "options", "first"),
    [
        (["01/02/2026 12:00", "13/02/2026 12:00"], {}, "2026-02-01 17:00:00"),
        (["01/02/2026 12:00", "02/13/2026 12:00"], {}, "2026-01-02 17:00:00"),
        (["01/02/2026 12:00"], {"dates": "dmy"}, "2026-02-01 17:00:00"),
        (["01-02-26 12:00 AM"], {"dates": "mdy"}, "2026-01-02 05:00:00"),
        (["02/02/2026 12:00 PM"], {}, "2026-02-02 17:00:00"),
        (["01.02.2026"], {}, "2026-02-01 05:00:00"),
        (["2026-11-01 01:30 EDT"], {}, "2026-11-01 05:30:00"),
        (["2026-11-01 01:30 EST"], {}, "2026-11-01 06:30:00"),
        (["2026-01-05 12:00 CST"], {"timezone": "Asia/Shanghai"}, "2026-01-05 04:00:00"),
        (["2026-01-05 12:00:00,25"], {"timezone": "UTC"}, "2026-01-05 12:00:00.250000"),
        (["1773426600123"], {}, "2026-03-13 18:30:00.123000"),
    ],
)
def test_what_the_file_or_an_option_settles(read, times, options, first):
    assert str(read(table(*times), **options).trades[0].time) == first + "+00:00"


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/02/2026", "03/04/2026"], "--dates dmy or --dates mdy (also line 3)"),
        (["13/02/2026", "02/13/2026"], "other way round here, but line 2 has '13/02/2026'"),
        (["26-03-09 10:00"], "the year may come first or last"),
        (["2026-03-08 02:30"], "never came in America/New_York"),
        (["2026-11-01 01:30"], "came twice in America/New_York"),
        (["2026-07-01 10:00 EST"], "was not on EST then"),
        (["2026-01-05 10:00 CST"], "could be one of several"),
        (["2026-01-05 10:00 +99:00"], "its zone is unknown"),
        (["2026-02-30 10:00"], "no such date"),
        (["2026-03-13 25:00"], "no such time of day"),
        (["2026-03-13 14:00 AM"], "no such time of day"),
        (["09:30:00"], "a time without a date"),
        (["1.77343E+12"], "a spreadsheet has cut digits"),
        (["2026-03-13 14.30.5"], "not a date and time"),
        (["2026-03-13 09:30.5"], "not a date and time"),
        (["March 2026"], "not a date and time"),
        (["########"], "not a date and time"),
        (["12345"], "not a date and time"),
    ],
)
def test_what_is_in_doubt_is_refused(refusal, times, message):
    assert message in refusal(table(*times))


def test_a_time_of_day_is_not_taken_for_a_count_of_days(refusal):
    assert "a time without a date" in refusal(table("\t53000", head="date\ttime"))


def test_an_option_that_the_file_contradicts(refusal):
    assert "but --dates mdy was given" in refusal(table("13/02/2026"), dates="mdy")
