"""One layout for a mandate. Lines, lists and comments stay in the owner's order."""

import re

from mandate.compiler import compilation
from mandate.report import Report, span
from mandate.source import split_lines
from mandate.spelling import spelling
from mandate.statements import Statement

__all__ = ["format_mandate"]


def format_mandate(text: str, *, name: str = "<mandate>") -> str:
    """The same mandate, tidily spelled. Raises `MandateError` if the text does not compile."""
    compiled = compilation(text, name)
    rows = [line.text.strip() for line in compiled.lines]
    for statement in compiled.statements:
        spelled = spelling(statement.node, compiled.mandate.currency)
        rows[statement.line.number - 1] = f"{spelled}  {comment(statement)}".strip()
    tidy = re.sub(r"\n{3,}", "\n\n", "\n".join(rows).strip()) + "\n"
    # Spelling things out can take a mandate past the size limit.
    split_lines(tidy, Report(name))
    return tidy


def comment(statement: Statement) -> str:
    return statement.line.text[span(statement.node)[1] :].strip()
