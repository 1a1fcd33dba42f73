"""Text to `Mandate`. The result depends on the text alone, and on no order within it but the
first currency."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import get_args

from mandate import declarations
from mandate.compiled import Mandate
from mandate.controls import AccountCeiling, Allow, Control, Hours, Scope
from mandate.diagnostics import Diagnostic, MandateError
from mandate.editions import LATEST
from mandate.lint import warnings
from mandate.reading import read_statements
from mandate.report import Line, Mistake, Report, closest
from mandate.source import split_lines
from mandate.statements import Statement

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
    return compilation(text, name, rules).mandate


def check_mandate(text: str, *, name: str = "<mandate>", rules: int = LATEST) -> list[Diagnostic]:
    """The errors of a text or, if it compiles, its warnings."""
    try:
        compiled = compilation(text, name, rules)
    except MandateError as error:
        return error.diagnostics
    return warnings(compiled.mandate, compiled.statements, name)


def compilation(text: str, name: str, rules: int = LATEST) -> Compilation:
    report = Report(name)
    lines = split_lines(text, report)
    statements, unread = read_statements(lines, report, rules=rules)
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
        if any(getattr(each.meaning, "measure", None) == "account" for each in statements):
            help += ", in money or a percentage of equity, with no `when` or `then`"
        report.add(Line(1, ""), Mistake((0, 0), "there is no `ceiling account` line", help))
    report.raise_errors()
    return Compilation(Mandate.model_validate(fields), lines, statements)


def _controls(statements: list[Statement]) -> tuple[Control, ...]:
    found: dict[tuple[int, str], Control] = {}
    allows: list[tuple[int, Allow]] = []
    hours: dict[Scope | None, list[tuple[int, Hours]]] = defaultdict(list)

    def keep(line: int, control: Control) -> None:
        fields = control.model_dump(mode="json", exclude={"line"}, exclude_none=True)
        key = _RANKS[type(control)], json.dumps(fields, sort_keys=True)
        found.setdefault(key, control.model_copy(update={"line": line}))

    for statement in statements:
        if isinstance(statement.meaning, Allow):
            allows.append((statement.line.number, statement.meaning))
        elif isinstance(statement.meaning, Hours):
            hours[statement.meaning.scope].append((statement.line.number, statement.meaning))
        elif control := statement.control:
            keep(statement.line.number, control)
    if allows:
        names = {name for _, allow in allows for name in allow.names}
        keep(allows[0][0], Allow(names=tuple(sorted(names))))
    for lines in hours.values():
        spans = {span for _, schedule in lines for span in schedule.spans}
        ordered = sorted(spans, key=lambda span: (span.day, span.start_minute, span.end_minute))
        keep(lines[0][0], lines[0][1].model_copy(update={"spans": tuple(ordered)}))
    return tuple(found[key] for key in sorted(found))
