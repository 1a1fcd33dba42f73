"""Calendar windows, and loss and drawdown worked out from the first report each time."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo


def window(period, instant, zone):
    """The first instant of the local day, week or month, and that of the next."""
    day = instant.astimezone(ZoneInfo(zone)).date()
    if period == "day":
        days = day, day + timedelta(1)
    elif period == "week":
        days = day - timedelta(day.weekday()), day + timedelta(7 - day.weekday())
    else:
        days = day.replace(day=1), date(day.year + day.month // 12, day.month % 12 + 1, 1)
    return [datetime.combine(each, time(), ZoneInfo(zone)).astimezone(UTC) for each in days]


def inside(span, instant, now, zone):
    if isinstance(span, str):
        return instant >= window(span, now, zone)[0]
    return now - instant < timedelta(seconds=span.seconds)


def worst(measure, history, now):
    """The worst loss of the running window in money, or the worst drawdown in percent.

    `history` has rows of time, what happened and a value. `levels` holds the baseline, or every
    peak there has been, with the time of the statement that it rests on: a transfer dated before
    that is in it already.
    """
    equity = stated = end = zone = None
    declared, levels, deepest = False, [], Decimal(0)
    for instant, what, value in [*history, (now, "now", None)]:
        if end and instant >= end:
            levels, deepest = [] if equity is None else [(equity, stated)], Decimal(0)
            end = window(measure, instant, zone)[1]
        if what == "mandate":
            zone = value.timezone
            if not declared and measure in map(measure_of, value.controls):
                declared = True
                end = None if measure == "drawdown" else window(measure, instant, zone)[1]
        elif what == "equity":
            equity, stated = value
        elif what == "transfer":
            amount, dated, equity = value
            levels = [(level + (amount if dated >= time else 0), time) for level, time in levels]
        elif what == "restart" and value == measure:
            levels, deepest = [], Decimal(0)
        if not declared or equity is None:
            continue
        if not levels or (measure == "drawdown" and equity > max(levels)[0]):
            levels.append((equity, stated))
        level = max(levels)[0]
        fall = level - equity
        if measure == "drawdown" and fall:
            fall = 100 * fall / level if level > 0 else Decimal(100)
        deepest = max(deepest, fall)
    return deepest


def measure_of(control):
    if control.kind == "ceiling.loss":
        return control.period
    return "drawdown" if control.kind == "ceiling.drawdown" else None


def tripped(control, history, now):
    bound = control.amount if control.kind == "ceiling.loss" else control.percent
    return worst(measure_of(control), history, now) > bound
