"""From the trades that a file lists to the trades that happened: each once, oldest first."""

from collections import defaultdict
from collections.abc import Hashable
from datetime import datetime
from itertools import pairwise

from authority.audit.trades.findings import Findings
from authority.audit.trades.kinds import is_cancellation
from authority.audit.trades.model import Trade
from authority.audit.trades.rows import Row, RowError

Listed = list[tuple[Row, Trade]]

_LINKS = {"cancels_transaction": "transaction", "cancels_trade": "trade"}


def history(listed: Listed, times: list[datetime], findings: Findings) -> list[Trade]:
    """`times` are those of all dated rows, trades or not, in the order of the file."""
    listed = _without_repeats(listed, findings)
    usual = bool(listed and listed[0][0].layout.get("newest_first"))
    trades = [trade for row, trade in listed if not is_cancellation(row) and not row.closes]
    if _is_newest_first(trades, times, usual):
        findings.note("the file lists the newest trade first, and was read from the bottom up")
        listed.sort(key=lambda pair: (-pair[1].row, pair[0].closes))
    listed.sort(key=lambda pair: pair[1].time)
    listed = _without_cancelled(listed, findings)
    _refuse_reused_ids(listed, findings)
    if len(accounts := {row.text("account") for row, _ in listed} - {""}) > 1:
        findings.note(f"the trades of {len(accounts):,} accounts were read as one account's")
    return [trade for _, trade in listed]


def _id(row: Row, name: str) -> str:
    text = row.text(name)
    # A spreadsheet turns long ids into 1.23457E+11, which no longer tells them apart.
    return "" if text in ("0", "-", "N/A") or "E+" in text else text


def _terms(trade: Trade) -> Hashable:
    return trade.symbol, trade.side, trade.quantity, trade.price


def _without_repeats(listed: Listed, findings: Findings) -> Listed:
    """Overlapping exports repeat executions. Rows without an id may be alike and both be real."""
    first: dict[Hashable, Trade] = {}
    kept = []
    for row, trade in listed:
        ids = (_id(row, "execution"), _id(row, "trade"), _id(row, "transaction"))
        if any(ids):
            identity = (ids, is_cancellation(row), trade.time, _terms(trade), trade.fee)
            if (original := first.setdefault(identity, trade)) is not trade:
                findings.skip(trade.row, f"repeats the execution of {findings.at(original.row)}")
                continue
        kept.append((row, trade))
    return kept


def _refuse_reused_ids(listed: Listed, findings: Findings) -> None:
    first: dict[Hashable, Trade] = {}
    for row, trade in listed:
        # Exchanges number each market's trades apart, and both sides of a self-trade alike.
        if execution := _id(row, "execution"):
            original = first.setdefault((execution, trade.symbol, trade.side), trade)
            if original is not trade:
                cause = f"{findings.at(original.row)} has this id and other values: remove one"
                findings.fault(trade.row, RowError(cause, row.cells["execution"]))


def _is_newest_first(trades: list[Trade], times: list[datetime], usual: bool) -> bool:
    steps = {b.time > a.time for a, b in pairwise(trades) if a.time != b.time}
    if not steps:
        steps = {b > a for a, b in pairwise(times) if a != b}
        return steps == {False} if len(steps) == 1 else usual
    if len(steps) < 2:
        return steps == {False}
    # A file grouped by symbol shows its direction only within each symbol.
    latest: dict[str, datetime] = {}
    votes = 0
    for trade in trades:
        previous = latest.get(trade.symbol, trade.time)
        votes += (trade.time < previous) - (trade.time > previous)
        latest[trade.symbol] = trade.time
    return votes > 0


def _without_cancelled(listed: Listed, findings: Findings) -> Listed:
    """Drop each cancellation and the execution that it undoes. `listed` is oldest first."""
    if not any(is_cancellation(row) for row, _ in listed):
        return listed
    candidates: defaultdict[Hashable, list[Trade]] = defaultdict(list)
    # Backwards, so that `pop` gives the oldest: a trade booked again comes after the cancelled one.
    for row, trade in reversed(listed):
        if not is_cancellation(row):
            for name in _LINKS.values():
                candidates[name, _id(row, name)].append(trade)
            candidates[trade.time, _terms(trade)].append(trade)
            candidates[_terms(trade)].append(trade)
    cancelled: set[int] = set()
    for row, cancellation in listed:
        if is_cancellation(row):
            try:
                original = _original(row, cancellation, candidates, cancelled)
            except RowError as error:
                findings.fault(row.number, error)
                continue
            if original is None:
                findings.skip(row.number, "cancels an execution that is not in the file")
            else:
                cancelled.add(original.row)
                findings.skip(row.number, f"cancels {findings.at(original.row)}")
                findings.skip(original.row, f"cancelled by {findings.at(row.number)}")
    return [
        pair for pair in listed if pair[1].row not in cancelled and not is_cancellation(pair[0])
    ]


def _original(
    row: Row, cancellation: Trade, candidates: dict[Hashable, list[Trade]], cancelled: set[int]
) -> Trade | None:
    def oldest(identity: Hashable) -> Trade | None:
        trades = candidates.get(identity, [])
        while trades and trades[-1].row in cancelled:
            trades.pop()
        return trades[-1] if trades else None

    links = [(name, _id(row, link)) for link, name in _LINKS.items() if name in row.cells]
    if links := [link for link in links if link[1]]:
        original = next(filter(None, map(oldest, links)), None)
        if original and original.quantity != cancellation.quantity:
            cause = "this cancels only part of an execution: remove it, and mend that one"
            raise RowError(cause, row.cells["quantity"])
        return original
    if original := oldest((cancellation.time, _terms(cancellation))):
        return original
    original = oldest(_terms(cancellation))
    if original is None or original.time > cancellation.time:
        return None
    rival = candidates[_terms(cancellation)][-2:][0]
    if original.time < rival.time < cancellation.time:
        raise RowError(
            "ambiguous: this could cancel one of several executions: add TradeID and OrigTradeID"
            " to the query, or remove this row and the one that it cancels"
        )
    return original
