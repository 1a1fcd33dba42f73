"""Text to `Mandate`. The result depends on the text alone, and on no order within it but the
first currency."""

import json
import re
from dataclasses import dataclass
from typing import get_args

from mandate import declarations
from mandate.compiled import Mandate
from mandate.controls import AccountCeiling, Allow, Control, Hours
from mandate.diagnostics import Diagnostic, MandateError
from mandate.editions import LATEST
from mandate.lint import warnings
from mandate.parser import parse_line
from mandate.report import Line, Mistake, Node, Report, closest
from mandate.source import plain_text, split_lines
from mandate.statements import Statement, declared_currencies, meaning

__all__ = ["check_mandate", "compile_mandate"]

# Controls are kept in the order in which the union lists their kinds.
_RANKS = {model: rank for rank, model in enumerate(get_args(get_args(Control)[0]))}


@dataclass(frozen=True)
class Compilation:
    """A mandate with the text that it came from, for the tools that work on text."""

    mandate: Mandate
    lines: list[Line]
    statements: list[Statement]


def compile_mandate(text: str, *, name: str = "<mandate>", rules: int = LATEST) -> Mandate:
    """Compile a mandate, or raise `MandateError` with every error. `name` is shown in them, and
    `rules` is the edition that the text is read under.
    """
    return compilation(text, name).mandate


def check_mandate(text: str, *, name: str = "<mandate>") -> list[Diagnostic]:
    """The errors of a text or, if it compiles, its warnings."""
    try:
        compiled = compilation(text, name)
    except MandateError as error:
        return error.diagnostics
    return warnings(compiled.mandate, compiled.statements, name)


def compilation(text: str, name: str) -> Compilation:
    report = Report(name)
    lines = split_lines(text, report)
    statements, unread = read_statements(lines, report)
    if report.full:
        report.raise_errors()
    # A line with an error may be the one that declares what seems to be missing.
    starts = [line.text.lower().split(maxsplit=2)[:2] for line in unread]
    groups = {group for words in starts for group in re.findall(r"@[\w.&-]+", " ".join(words))}
    fields = {
        **declarations.settings(statements, report),
        "groups": declarations.groups(statements, groups, report),
        "instruments": declarations.instruments(statements, report),
        "grants": declarations.grants(statements, report),
        "guidance": declarations.guidance(statements),
        "controls": _controls(statements),
    }
    if not any(isinstance(statement.meaning, AccountCeiling) for statement in statements) and not (
        any(closest(word, ["account"]) for line in unread for word in line.text.split()[:4])
    ):
        help = "add one, as in `ceiling account $8,000`: it is the one required statement"
        report.add(Line(1, ""), Mistake((0, 0), "there is no `ceiling account` line", help))
    report.raise_errors()
    return Compilation(Mandate.model_validate(fields), lines, statements)


def read_statements(
    lines: list[Line], report: Report, currencies: tuple[str, ...] | None = ("USD",)
) -> tuple[list[Statement], list[Line]]:
    """The statements in some lines, and the lines that have an error instead."""
    parsed: list[tuple[Line, Node]] = []
    unread: list[Line] = []
    for line in lines:
        if report.full:
            break
        try:
            if node := parse_line(plain_text(line)):
                parsed.append((line, node))
        except Mistake as mistake:
            report.add(line, mistake)
            unread.append(line)
    currencies = _currencies(parsed, unread, currencies)
    statements = []
    for line, node in parsed:
        if report.full:
            break
        try:
            statements.append(Statement(line, node, meaning(node, currencies)))
        except Mistake as mistake:
            report.add(line, mistake)
            unread.append(line)
    return statements, unread


def _currencies(
    parsed: list[tuple[Line, Node]], unread: list[Line], default: tuple[str, ...] | None
) -> tuple[str, ...] | None:
    """None if a `currency` line is wrong: every amount would then be blamed for it."""
    if any(closest(word, ["currency"]) for line in unread for word in line.text.split()[:1]):
        return None
    try:
        stated = {declared_currencies(node) for _, node in parsed if node.data == "currency"}
    except Mistake:
        return None
    return None if len(stated) > 1 else next(iter(stated), default)


def _controls(statements: list[Statement]) -> tuple[Control, ...]:
    found: dict[tuple[int, str], Control] = {}
    allows: list[tuple[int, Allow]] = []
    hours: list[tuple[int, Hours]] = []

    def keep(line: int, control: Control) -> None:
        fields = control.model_dump(mode="json", exclude={"line"}, exclude_none=True)
        key = _RANKS[type(control)], json.dumps(fields, sort_keys=True)
        found.setdefault(key, control.model_copy(update={"line": line}))

    for statement in statements:
        if isinstance(statement.meaning, Allow):
            allows.append((statement.line.number, statement.meaning))
        elif isinstance(statement.meaning, Hours):
            hours.append((statement.line.number, statement.meaning))
        elif control := statement.control:
            keep(statement.line.number, control)
    if allows:
        names = {name for _, allow in allows for name in allow.names}
        keep(allows[0][0], Allow(names=tuple(sorted(names))))
    if hours:
        spans = {span for _, schedule in hours for span in schedule.spans}
        ordered = sorted(spans, key=lambda span: (span.day, span.start_minute, span.end_minute))
        keep(hours[0][0], Hours(spans=tuple(ordered)))
    return tuple(found[key] for key in sorted(found))
