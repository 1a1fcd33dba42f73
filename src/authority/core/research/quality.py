"""The three mechanical tests of one claim. They measure; they permit and forbid nothing."""

import re
from datetime import datetime, timedelta

from authority.core.format.commands import Claim, Dispatch, Source
from authority.core.format.records import Quality
from authority.core.format.values import Answer
from authority.core.research.quotes import locate

_FIGURE = re.compile(r"\d++(?:,\d{3}(?!\d))*+(?:\.\d++)?|(?<![\w.])\.\d++")
# How far a figure may run on past either end of a quote.
_MARGIN = 40


def assess(
    task: Dispatch, claim: Claim, source: Source | None, right_instrument: bool, received: datetime
) -> Quality:
    return Quality(
        timely=_timely(task, claim, source, received),
        instrument=_yes(right_instrument),
        supported=_supported(task, claim, source),
    )


def _timely(task: Dispatch, claim: Claim, source: Source | None, received: datetime) -> Answer:
    dated = [time for time in (claim.observed, source.time if source else None) if time]
    if not dated:
        return "unknown"
    if claim.observed and claim.observed > received:
        return "no"
    return _yes(timedelta(0) <= received - min(dated) <= timedelta(seconds=task.fresh_seconds))


def _supported(task: Dispatch, claim: Claim, source: Source | None) -> Answer:
    if not claim.quote or claim.quote.isspace():
        return "unknown"
    if source is None:
        return "no" if claim.source or task.sources else "unknown"
    start = locate(claim.quote, source.text, claim.occurrence or 1)
    if start is None:
        return "no"
    # Read from the source, so that the quote "rose 12" cut from "rose 120" supports no 12.
    end = start + len(claim.quote)
    around = _FIGURE.finditer(source.text, max(0, start - _MARGIN), end + _MARGIN)
    quoted = {_value(m.group()) for m in around if start <= m.start() and m.end() <= end}
    stated = _FIGURE.findall(claim.text.replace(claim.symbol or task.symbol, " "))
    return _yes(quoted.issuperset(map(_value, stated)))


def _value(figure: str) -> tuple[str, str]:
    whole, _, fraction = figure.replace(",", "").partition(".")
    return whole.lstrip("0"), fraction.rstrip("0")


def _yes(holds: bool) -> Answer:
    return "yes" if holds else "no"
