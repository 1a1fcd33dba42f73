"""One spelling for each statement."""

import re
from datetime import datetime

from lark import Token, Tree

from mandate import literals
from mandate.controls import DAYS
from mandate.numbers import grouped, money
from mandate.report import Node
from mandate.times import duration_text, instant_text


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
