"""Warnings: what compiles, but is probably not what the owner meant."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from lark import Token

from mandate import controls as c
from mandate import literals
from mandate.bounds import Bounds, bound_of
from mandate.compiled import Mandate
from mandate.controls.parts import Bound, Window
from mandate.diagnostics import Diagnostic
from mandate.plain_words import EVERYTHING, bare_symbols
from mandate.report import Mistake, Report, closest, parts, quoted, tokens
from mandate.statements import Guidance, Statement
from mandate.symbols import is_option, quote_currency, squashed

_Found = Iterator[tuple[Statement, Mistake]]

_READS_LIKE_A_LIMIT = re.compile(
    r"[$€£¥] ?[0-9]|[0-9] ?(%|(k|percent|usd|dollars|shares|units)\b)"
    r"|\b(never|must|do not|don't|at most|no more than|max|maximum|only (trade|buy)|no short\w*)\b",
    re.IGNORECASE,
)
_ASSET_CLASSES = {"OPTIONS", "CRYPTO", "FUTURES", "STOCKS", "ETFS"}
_NOT_TICKERS = {
    "OVERNIGHT": "did you mean `require flat mon-fri 15:50-16:00 then close`?",
    **dict.fromkeys(("WEEKEND", "WEEKENDS"), "did you mean `hours mon-fri 00:00-24:00`?"),
    **dict.fromkeys(("LEVERAGE", "MARGIN"), "did you mean `ceiling account 100% of equity`?"),
    "HOLIDAYS": "`mandate calendar` writes them as `closed` lines.",
    "PYRAMIDING": "did you mean `ceiling entries 1 per position`?",
}


def warnings(mandate: Mandate, statements: list[Statement], name: str) -> list[Diagnostic]:
    report = Report(name)
    checks = (
        _freshness,
        _dead_controls,
        _contested,
        _wording,
        _gaps,
        _refused_symbols,
        _list_words,
    )
    for statement, mistake in chain.from_iterable(check(mandate, statements) for check in checks):
        report.add(statement.line, mistake, "warning")
        if report.full:
            break
    return report.diagnostics


def _freshness(mandate: Mandate, statements: list[Statement]) -> _Found:
    if not any(isinstance(control, c.RequirePrice) for control in mandate.controls):
        first = next(s for s in statements if isinstance(s.meaning, c.AccountCeiling))
        message = "no price freshness is required, so ceilings may be judged at an old mark"
        yield first, Mistake(first.node, message, "add `require price newer than 60s`")


def _dead_controls(mandate: Mandate, statements: list[Statement]) -> _Found:
    by_line = {statement.line.number: statement for statement in statements}
    bounds = [bound_of(control, mandate) for control in mandate.uniform]
    index = Bounds(bounds)
    for bound in bounds:
        # A warning tells the owner something that a refusal does not.
        warns = getattr(bound.control, "action", None) == "warn"
        if not warns and (other := index.implying(bound)):
            statement = by_line[bound.control.line]
            stricter = quoted(other.control.text(mandate.currency))
            message = f"this control is dead: line {other.control.line}, {stricter}, covers it"
            help = "no line overrides another: remove this one, or narrow the other with `except`"
            yield statement, Mistake(statement.node, message, help)


def _contested(mandate: Mandate, statements: list[Statement]) -> _Found:
    allows = (control for control in mandate.controls if isinstance(control, c.Allow))
    allowed = mandate.members(next(allows, c.Allow(names=())).names)
    for statement in statements:
        if isinstance(statement.meaning, c.DenySymbols):
            for token in tokens(statement.node, "SYMBOL", "STRING", "GROUP_NAME"):
                if both := mandate.members((literals.name(token),)) & allowed:
                    message = f"{min(both)} is both allowed and denied"
                    yield statement, Mistake(token, message, "it is refused: take it off one list")


def _wording(mandate: Mandate, statements: list[Statement]) -> _Found:
    for statement in statements:
        said, last = statement.meaning, tokens(statement.node)[-1]
        if isinstance(said, Guidance) and _READS_LIKE_A_LIMIT.search(said.text):
            message = "this guidance reads like a limit, but guidance is not enforced"
            yield statement, Mistake(last, message, "write it as a control: `ceiling`, `deny`")
        span = said.spans[0] if isinstance(said, c.Hours) else None
        if span and span.end_minute < span.start_minute < 12 * 60:
            message = "these hours run through the night into the next morning"
            yield statement, Mistake(last, message, "times use the 24-hour clock: 4pm is 16:00")


def _gaps(mandate: Mandate, statements: list[Statement]) -> _Found:
    """Lines that do less, or more, than they seem to."""
    limits_only = any(isinstance(control, c.DenyMarket) for control in mandate.controls)
    by_line = {control.line: control for control in mandate.uniform}
    for statement in statements:
        node = statement.node
        if isinstance(statement.meaning, c.RequireLimit) and not limits_only:
            message = "a market order has no limit, so it passes this line at any price"
            yield statement, Mistake(node, message, "add `deny market orders`")
        if (said := by_line.get(statement.line.number)) and isinstance(said, c.Limit):
            if _needs_ruin(said.measure, said.bound, said.window):
                message = "this line is passed only once all equity is lost"
                yield statement, Mistake(node, message, "check its figure")
            counts = (tokens(part)[0] for part in parts(node, "count"))
            for written in (token for token in counts if token.endswith("m")):
                message = f"{quoted(written)} is read as a count of {said.bound.value:,f}"
                help = f"for a length of time, write a window such as `per rolling {written}`"
                yield statement, Mistake(written, message, help)
            when = said.when
            rare = when and (when.comparison == "below") == (when.measure == "equity")
            if when and rare and _needs_ruin(when.measure, when.bound, when.window):
                message = "this condition holds only once all equity is lost"
                yield statement, Mistake(parts(node, "when")[0], message, "check its figure")
        for part in parts(node, "including_exits"):
            message = "this can keep the agent in a falling position"
            help = "stops, closes and owners still pass, so give every position a stop"
            yield statement, Mistake(part, message, help)
        if node.data == "tighten" and (mandate.tighten_quorum or 0) >= mandate.quorum:
            message = f"this changes nothing: any amendment needs only {mandate.quorum}"
            yield (
                statement,
                Mistake(node, message, "it goes with a line such as `require 2 owners`"),
            )


def _needs_ruin(measure: str, bound: Bound, window: Window | None) -> bool:
    if measure == "equity":
        return bound.value <= 0
    # A short position can lose more than it cost.
    of_equity = bound.unit == "percent" and window != "position"
    return measure in ("loss", "drawdown") and of_equity and bound.value >= 100


def _symbols(statements: list[Statement]) -> Iterator[tuple[Statement, Token, str]]:
    for statement in statements:
        if statement.node.data not in ("name", "guidance", "timezone") and not parts(
            statement.node, "test"
        ):
            for token in tokens(statement.node, "SYMBOL", "STRING"):
                yield statement, token, literals.symbol(token)


def _refused_symbols(mandate: Mandate, statements: list[Statement]) -> _Found:
    """Symbols that the mandate names, and that the gate refuses all the same."""
    denies = (control for control in mandate.controls if isinstance(control, c.DenySymbols))
    told = set[str]().union(*(mandate.members(control.names) for control in denies))
    # For each spelling, its first instrument with an `instrument` line and its first without.
    seen: dict[str, dict[bool, str]] = defaultdict(dict)
    for statement, token, written in _symbols(statements):
        symbol, declared = mandate.resolve(written), mandate.instrument(written)
        alike = seen[squashed(written)]
        twins = [s for has, s in alike.items() if s != symbol and not (has and declared)]
        alike.setdefault(declared is not None, symbol)
        if twins:
            main, alias = sorted((written, twins[0]), key=len, reverse=True)
            message = f"{written} looks like {twins[0]}, so orders in both are refused"
            help = f"add `instrument {main} alias {alias}`, or give each its own `instrument` line"
        elif symbol in told:
            continue
        elif mandate.is_foreign(symbol):
            message = f"{symbol} is quoted in {quote_currency(symbol)}, so its orders are refused"
            help = f"use a pair in {mandate.currency}, or add a one-to-one currency to `currency`"
        elif is_option(symbol) and not (declared and declared.multiplier):
            message = f"{symbol} looks like an option, and is refused until it has a multiplier"
            help = f"add `instrument {symbol} multiplier 100`"
        else:
            continue
        told.add(symbol)
        yield statement, Mistake(token, message, help)


def _list_words(mandate: Mandate, statements: list[Statement]) -> _Found:
    """Words that are read as tickers, though they look like more."""
    groups = {group.name for group in mandate.groups}
    bare = {id(t) for s in statements for t in bare_symbols(s.node) if t.isalpha() and t.islower()}
    named = {symbol for _, token, symbol in _symbols(statements) if id(token) not in bare}
    for statement, token, symbol in _symbols(statements):
        if token.type == "STRING" or statement.node.data in ("group", "instrument"):
            continue
        denies = statement.node.data == "deny"
        alone = denies and len(parts(statement.node, "names")[0].children) == 1
        if f"@{token.lower()}" in groups:
            help = f"did you mean `@{token.lower()}`?"
        elif denies and symbol in c.DENY_WORDS:
            help = f"did you mean `{c.DENY_WORDS[symbol]}` on a line of its own?"
        elif alone and len(symbol) > 4 and closest(symbol, ["short"], 0.8):
            help = "did you mean `deny short`?"
        elif denies and symbol in _NOT_TICKERS:
            help = _NOT_TICKERS[symbol]
        elif symbol in _ASSET_CLASSES:
            help = "a list holds symbols, not kinds of asset: list those you mean."
        elif token in EVERYTHING:
            help = "without an `allow` line every symbol is allowed."
        elif id(token) in bare and symbol not in named:
            help = f"nothing else names it. For a group, declare and write `@{token}`."
        else:
            continue
        message = f"{quoted(token)} is read as the ticker {symbol}"
        yield statement, Mistake(token, message, f'{help} For the ticker, write "{symbol}"')
