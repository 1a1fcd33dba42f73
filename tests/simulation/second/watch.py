"""The measures that the market or the clock moves, worked out from the whole history each time."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from tests.simulation.model.book import ZERO
from tests.simulation.second import calendar, scopes

RESULTS = ("loss", "profit", "drawdown")
WATCHED = (*RESULTS, "equity", "stops", "losses", "position age", "order age")


@dataclass
class Moment:
    """The account after a report. `moved` is the sum of all transfers so far."""

    time: datetime
    equity: Decimal
    moved: Decimal
    results: dict


@dataclass
class Start:
    """Where a measure began: at a time, after so many moments, rows and admissions."""

    time: datetime
    moments: int
    rows: int
    admissions: int


def code(line):
    if line.kind == "limit":
        return f"{line.direction}.{line.measure.replace(' ', '_')}"
    return "expired" if line.kind.startswith("expired") else line.kind


def is_watched(line):
    return line.kind == "limit" and (line.measure in WATCHED or line.title == "ceiling cash")


def needs_equity(line):
    if line.kind != "limit":
        return False
    if "equity" in (line.bound.unit, line.above and line.above.unit):
        return True
    if line.measure in RESULTS and line.window != "position":
        return line.bound.unit == "percent" or not (line.scope or line.each)
    return line.measure in ("cash", "equity")


def name(line):
    """What stays of a line when an amendment moves it, or gives a swing another bound."""
    is_swing = line.kind == "limit" and line.measure in RESULTS
    return line.model_copy(update={"line": 0} | ({"bound": None} if is_swing else {}))


def note(model):
    book = model.book
    moved = sum(row.cash for row in book.rows if row.kind == "transfer")
    results = {symbol: book.result(symbol) for symbol in book.traded()}
    model.moments.append(Moment(model.now, book.equity(), moved, results))


def here(model):
    return Start(model.now, len(model.moments), len(model.book.rows), len(model.admissions))


def declare(model):
    """Start the measures that are new. Only those of the whole account outlive their line."""
    lines = [name(line) for line in model.lines]
    whens = [line.when for line in lines if getattr(line, "when", None)]
    for key in list(model.starts):
        if key[0] not in lines and not _kin(key[0]):
            del model.starts[key]
    for each in (*lines, *whens):
        first = model.firsts.setdefault(_kin(each), here(model)) if _kin(each) else here(model)
        model.starts.setdefault((each, ""), first)


def _kin(line):
    """What a line or a condition measures, if that is a swing of the whole account."""
    if getattr(line, "measure", None) not in RESULTS or line.window == "position":
        return None
    if getattr(line, "scope", None) or getattr(line, "each", None):
        return None
    return line.measure, line.window, getattr(line, "daily_close", False)


def holds(model, line):
    """Whether the line's condition holds. One that is not known does."""
    if not (when := line.when):
        return True
    if when.measure == "equity":
        figure = model.book.equity()
    else:
        series = _series(model, when, model.starts[when, ""])
        figure = _swing(model, when, series) if series else None
    if figure is None:
        return True
    return figure > when.bound.value if when.comparison == "above" else figure < when.bound.value


def parts(model, line):
    if line.measure == "order age":
        return []
    if not (line.each or line.window == "position" or line.measure == "position age"):
        return [""]
    covered = [symbol for symbol in model.book.traded() if scopes.covers(model, line, symbol)]
    return sorted({scopes.part(model, line, symbol) for symbol in covered} - {None})


def is_passed(model, line, part, at=None):
    """`at` is a time in the window that is meant, if that is not the present one."""
    book, bound = model.book, line.bound.value
    if line.measure in ("equity", "cash") and book.equity() is None:
        return False
    if line.measure == "equity":
        return book.equity() < bound
    if line.measure == "cash":
        return book.cash() > (bound * book.equity() / 100 if line.bound.unit == "equity" else bound)
    again = model.starts.get((name(line), part))
    start = again or model.starts[name(line), ""]
    symbols = scopes.together(model, line, part, book.traded(), surely=line.action == "close")
    if line.measure in ("stops", "losses"):
        return _count(model, line, start, symbols, at or model.now) > bound
    if line.measure == "position age":
        run = book.run(part)
        since = run and max(run.start, again.time if again else run.start)
        return bool(run) and model.now - since > timedelta(seconds=int(bound))
    if line.window == "position":
        # The fill that ends a position can still start a pause or a halt for its result.
        late = line.action in ("pause", "halt") and line.measure != "drawdown"
        runs = [r for r in book.runs(part) if not r.end or (late and r.places[-1] >= model.fresh)]
        rows, size = again.rows if again else 0, book.multiplier(part)
        return any(_of_position(line, run, rows, size) > bound for run in runs)
    symbols = symbols if line.scope or line.each else None
    series = _series(model, line, start, symbols, at)
    # A new bound is held against the worst figure so far, which a recovery does not undo.
    lasting = not (line.when or line.up_to or line.action == "warn" or _rolls(line) or at)
    ends = range(1, len(series) + 1) if lasting and model.amended else [len(series)]
    return any(_swing(model, line, series[:end], symbols) > bound for end in ends if end)


def _count(model, line, start, symbols, now):
    def recent(time):
        return calendar.inside(model.mandate, line.window, time, now)

    if line.measure == "stops":
        stopped = [row for row in model.book.rows[start.rows :] if row.stopped]
        return sum(row.symbol in symbols and recent(row.time) for row in stopped)
    ended = [run for symbol in symbols for run in model.book.runs(symbol) if run.end]
    ended = [run for run in ended if run.places[-1] >= start.rows and recent(run.end)]
    lost = [run.results[-1] < 0 for run in sorted(ended, key=lambda run: run.places[-1])]
    return [*reversed(lost), False].index(False) if line.window == "row" else sum(lost)


def _rolls(line):
    return hasattr(line.window, "seconds")


def _series(model, line, start, symbols=None, at=None):
    """The moments of the window, led by the one that it starts from."""
    opens = calendar.window_start(model.mandate, line.window, at or model.now) or start.time
    if opens > model.now:
        return []
    earlier = sum(x.time < opens or (x.time == opens and _rolls(line)) for x in model.moments)
    series = model.moments[max(start.moments, earlier, 1) - 1 :]
    needs_none = symbols is not None and line.bound.unit == "money"
    return [each for each in series if needs_none or each.equity is not None]


def _swing(model, line, series, symbols=None):
    """A loss, a profit or a drawdown: of equity, or of the result of trading in some symbols."""

    def value(moment):
        if symbols is None:
            return moment.equity - moment.moved
        return sum(moment.results.get(symbol, ZERO) for symbol in symbols)

    base, last = series[0], series[-1]
    if line.measure == "drawdown":
        if getattr(line, "daily_close", False):
            ends = [calendar.period(model.mandate, "day", each.time)[1] for each in series]
            later = [
                *(each.time for each in series[1:]),
                model.now if last is model.moments[-1] else last.time,
            ]
            series = [base, *(m for m, e, t in zip(series, ends, later, strict=True) if e <= t)]
        base = max(series, key=value)
    fall = (value(base) - value(last)) * (-1 if line.measure == "profit" else 1)
    if getattr(line, "up_to", None) and last.equity >= line.up_to:
        return ZERO
    if line.bound.unit == "money" or fall <= 0:
        return max(fall, ZERO)
    level = base.equity + last.moved - base.moved
    return 100 * fall / level if level > 0 else Decimal(100)


def _of_position(line, run, rows, multiplier):
    """It is measured from flat, or afresh from after so many `rows`."""
    skipped = max(sum(place < rows for place in run.places) - 1, 0)
    results, marks = run.results[skipped:], run.marks[skipped:]
    base = results[0] if run.places[0] < rows else ZERO
    if line.measure != "drawdown":
        fall = (base - results[-1]) * (-1 if line.measure == "profit" else 1)
        return fall if line.bound.unit == "money" else 100 * fall / run.most_cost
    best = max(marks, key=lambda mark: run.sign * mark)
    if line.bound.unit == "money":
        return (best - marks[-1]) * run.units * multiplier
    return 100 * run.sign * (best - marks[-1]) / best


def forbids(model, line, symbol):
    part = scopes.part(model, line, symbol)
    return part is None or (name(line), part) in model.trips
