"""From lines to statements, as one edition of the rules reads them."""

import re
from contextlib import suppress

from mandate.editions import FIRST, LATEST, PLAIN_WORDS, beyond
from mandate.limits import MAX_DIAGNOSTICS
from mandate.parser import is_later_keyword, parse_line
from mandate.plain_words import refuse_plain_words
from mandate.report import Line, Mistake, Node, Report, closest
from mandate.source import plain_text
from mandate.statements import Statement, declared_currencies, meaning

Currencies = tuple[str, ...] | None

_UPGRADE = "run `authority upgrade ACCOUNT` first, or leave this line out"


def read_statements(
    lines: list[Line], report: Report, currencies: Currencies = ("USD",), rules: int = LATEST
) -> tuple[list[Statement], list[Line]]:
    """The statements in some lines, and the lines that have an error instead."""
    # With `currency AGE`, edition 1 read `ceiling order age 10m` as money, and so it stays.
    declared = (line.text.partition("#")[0] for line in lines)
    codes = " ".join(text for text in declared if re.match(r"\s*currency\b", text, re.I))
    shadowed = any(map(is_later_keyword, [*re.findall(r"\w+", codes), *(currencies or ())]))
    parsed: list[tuple[Line, Node, int]] = []
    wrong: list[tuple[Line, Mistake]] = []
    for line in lines:
        if len(wrong) > MAX_DIAGNOSTICS:
            break
        try:
            node, edition = _parsed(plain_text(line), FIRST if shadowed else rules)
            if node:
                parsed.append((line, node, edition))
        except Mistake as mistake:
            wrong.append((line, mistake))
    unread = [line for line, _ in wrong]
    currencies = _currencies([node for _, node, _ in parsed], unread, currencies)
    statements = []
    for line, node, edition in parsed:
        if len(wrong) > MAX_DIAGNOSTICS:
            break
        try:
            statements.append(_statement(line, node, currencies, edition, rules))
        except Mistake as mistake:
            wrong.append((line, mistake))
    for line, found in wrong:
        # Only a text with a mistake pays for the patterns.
        from mandate.guesses import with_guess

        text = plain_text(line) if found.is_wording else ""
        report.add(line, with_guess(found, text, currencies))
    return statements, [line for line, _ in wrong]


def _parsed(text: str, first_try: int) -> tuple[Node | None, int]:
    """A line's tree, and the edition that could read it."""
    if first_try < LATEST:
        with suppress(Mistake):
            return parse_line(text, first_try), first_try
    return parse_line(text), LATEST


def _statement(
    line: Line, node: Node, currencies: Currencies, edition: int, rules: int
) -> Statement:
    if rules >= PLAIN_WORDS:
        refuse_plain_words(line, node)
    try:
        said = meaning(node, currencies)
    except Mistake:
        # Edition 1 takes `age 10m` for money in a currency that the mandate does not have.
        if edition == LATEST or (later := parse_line(plain_text(line))) in (node, None):
            raise
        return _statement(line, later or node, currencies, LATEST, rules)
    if edition > rules or (rules < LATEST and beyond(rules, said, as_given=False)):
        message = f"this needs edition {LATEST} of the rules, and is read under edition {rules}"
        raise Mistake(node, message, _UPGRADE)
    return Statement(line, node, said)


def _currencies(nodes: list[Node], unread: list[Line], default: Currencies) -> Currencies:
    """None if a `currency` line is wrong: every amount would then be blamed for it."""
    if any(closest(word, ["currency"]) for line in unread for word in line.text.split()[:1]):
        return None
    try:
        stated = {declared_currencies(node) for node in nodes if node.data == "currency"}
    except Mistake:
        return None
    return None if len(stated) > 1 else next(iter(stated), default)
