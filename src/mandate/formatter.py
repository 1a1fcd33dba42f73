"""One layout for a mandate. Lines, lists and comments stay in the owner's order."""

import re
from datetime import datetime

from lark import Token, Tree

from mandate import literals
from mandate.compiler import compilation
from mandate.controls import DAYS
from mandate.numbers import grouped, money
from mandate.report import Node, Report, span
from mandate.source import split_lines
from mandate.statements import Statement
from mandate.times import duration_text, instant_text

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


def spelling(node: Node, currency: str) -> str:
    if node.data == "money":
        return money(literals.money(node, None, signed=True), currency)
    text = previous = ""
    for child in node.children:
        word = spelling(child, currency) if isinstance(child, Tree) else _word(child, node)
        joined = not text or word in (",", "%", "-") or previous == "-"
        text, previous = text + (word if joined else f" {word}"), word
    return text


def _word(token: Token, parent: Node) -> str:
    match token.type:
        case "STRING" | "ZONE" if parent.data == "timezone":
            return literals.timezone(token)
        case "STRING" if parent.data in ("name", "guidance", "test"):
            return '"' + re.sub(r'(["\\])', r"\\\1", literals.text(token)) + '"'
        case "STRING":
            return f'"{literals.symbol(token)}"'
        case "SYMBOL":
            return literals.symbol(token)
        case "CODE":
            return token.upper()
        case "NUMBER":
            return grouped(literals.number(token, signed=True))
        case "DURATION":
            short = re.fullmatch(r"[1-9][0-9]*[smhd]", token.lower())
            return short.group() if short else duration_text(literals.seconds(token))
        case "MOMENT":
            end = literals.moment(token)
            if isinstance(end, datetime) and token.upper().endswith(("Z", "UTC")):
                return instant_text(end)
            return " ".join(token.upper().split())
        case "TIME":
            return token.zfill(5)
        case "WORD" if parent.data == "days":
            return DAYS[literals.weekday(token)]
        case "DASH":
            return "-"
        case "PERCENT":
            return "%"
        case "AGENT" | "WORKER" | "UNITS":
            return token.type.lower()
        case "VALUE":
            return str(token)
    return " ".join(token.lower().split())
