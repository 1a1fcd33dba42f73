"""Alpaca's clock, which is that of the New York Stock Exchange."""

from datetime import date, datetime
from functools import lru_cache

from authority.extras import require
from authority.serve.broker.shapes import Json
from mandate.times import instant_text


def market_clock(now: datetime) -> Json:
    coming = [(opens, closes) for opens, closes in _sessions(now.year) if closes > now]
    opens, closes = coming[0]
    return {
        "timestamp": instant_text(now),
        "is_open": opens <= now,
        "next_open": instant_text(coming[1][0] if opens <= now else opens),
        "next_close": instant_text(closes),
    }


@lru_cache(maxsize=1)
def _sessions(year: int) -> list[tuple[datetime, datetime]]:
    span = {"start": date(year - 1, 12, 1), "end": date(year + 1, 1, 31)}
    calendar = require("exchange_calendars", "broker").get_calendar("XNYS", **span)
    sessions = zip(calendar.opens, calendar.closes, strict=True)
    return [(opens.to_pydatetime(), closes.to_pydatetime()) for opens, closes in sessions]
