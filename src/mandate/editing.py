"""Puts one statement into a mandate's text, and leaves the rest as the owner wrote it."""

from collections.abc import Hashable

from mandate import controls as c
from mandate.compiled import Grant, Instrument
from mandate.compiler import compilation
from mandate.formatter import comment
from mandate.reading import read_statements
from mandate.report import Line, Mistake, Report
from mandate.source import split_lines
from mandate.spelling import spelling
from mandate.statements import GroupList, Guidance, Meaning, Setting, Statement

__all__ = ["with_statement"]


def with_statement(text: str, statement: str) -> str:
    """The text with `statement` in place of those of the same kind, unit, scope and window.

    If there are none it is added, as `allow`, `deny`, `hours`, `closed` and `guidance` lines
    always are. Raises `MandateError` unless `statement` is one statement and the result
    compiles.
    """
    old = compilation(text, "<mandate>")
    new = _only_statement(statement, old.mandate.currencies)
    spelled = spelling(new.node, old.mandate.currency)
    rows = {line.number: line.text for line in old.lines}
    slots = _slots(new.meaning)
    superseded = [found for found in old.statements if slots & _slots(found.meaning)]
    for found in superseded:
        row = f"{spelled if found is superseded[0] else ''}  {comment(found)}".strip()
        rows[found.line.number] = row
        if not row:
            del rows[found.line.number]
    result = "\n".join([*rows.values(), *([] if superseded else [spelled])]) + "\n"
    compilation(result, "<mandate>")
    return result


def _only_statement(text: str, currencies: tuple[str, ...]) -> Statement:
    report = Report("<statement>")
    statements, _ = read_statements(split_lines(text, report), report, currencies)
    report.raise_errors()
    if len(statements) != 1:
        message = f"expected one statement, found {len(statements)}"
        help = "give one line, such as `ceiling account $15,000`"
        report.add(Line(1, ""), Mistake((0, 0), message, help))
        report.raise_errors()
    return statements[0]


def _slots(meaning: Meaning) -> set[Hashable]:
    """What a statement settles. One supersedes another if they settle something in common."""
    match meaning:
        case Setting():
            return {meaning.field}
        case GroupList():
            return {meaning.name}
        case Grant():
            return {(meaning.role, meaning.verb, meaning.subject)}
        case Instrument():
            fields = (name for name in ("step", "multiplier") if getattr(meaning, name))
            return {meaning, *((meaning.symbol, name) for name in fields)}
        case Guidance() | c.Allow() | c.DenySymbols() | c.Hours() | c.Closed():
            return {meaning}
        case c.ExpiresOn() | c.ExpiresAt():
            return {"expires"}
    control = c.uniform(meaning)
    # A line that warns, holds or has a condition stands beside the plain one.
    when = getattr(control, "when", None)
    apart = (getattr(control, part, None) for part in ("scope", "window", "each", "spans"))
    action = getattr(control, "action", None)
    softer = action if action in ("warn", "hold") else None
    kinds = softer, bool(getattr(control, "above", None)), when and (when.measure, when.comparison)
    return {(control.family(), *apart, *kinds)}
