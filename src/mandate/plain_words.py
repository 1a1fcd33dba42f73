"""Words in a scope or a `deny` list that would be read as tickers, and so protect nothing."""

import re

from lark import Token

from mandate.controls import MEASURES, Closed
from mandate.report import Line, Mistake, Node, parts, quoted, span, tokens

EVERYTHING = ("all", "each", "any")
_DATE = re.compile(
    r"(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})(?:T[0-9:.+Z-]*)?"
    r"|[0-9]{1,2}[-/.](?:[0-9]{1,2}|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[-/.][0-9]{2,4}",
    re.IGNORECASE,
)


def bare_symbols(node: Node) -> list[Token]:
    """The unquoted symbols that say what a line protects against, or where."""
    if node.data in ("allow", "group", "instrument"):
        return []
    return tokens(node, "SYMBOL")


def refuse_plain_words(line: Line, node: Node) -> None:
    for token in bare_symbols(node):
        meant = None
        if token in EVERYTHING:
            meant = _for_everything(line, node, token)
        elif not (date := _DATE.fullmatch(token)):
            continue
        elif node.data == "deny" and date["year"]:
            meant = f"closed {date['year']}-{date['month']:0>2}-{date['day']:0>2}"
        help = f"did you mean `{meant}`?" if meant else f"write days like `{Closed.example}`."
        help += f' For a ticker, write "{token.upper()}" in quotes'
        raise Mistake(token, f"{quoted(token)} would be read as a ticker", help, meant=meant)


def _for_everything(line: Line, node: Node, word: Token) -> str:
    if node.data == "deny":
        return "ceiling account 0% of equity"
    (written,) = parts(node, "scope", "each", "above")
    start, end = span(written)
    if among := parts(written, "among"):
        start = span(among[0])[0]
    before, after = line.text[span(node)[0] : start].rstrip(), line.text[end : span(node)[1]]
    title = " ".join(" ".join(tokens(node, "CEILING", "FLOOR", "MEASURE", "AGE")).lower().split())
    measure = MEASURES.get(title)
    if measure and written.data == "scope":
        if word != "all" and measure.scoped and not measure.single:
            before += " for each instrument"
        elif measure.whole and not tokens(node, "SIDE"):
            before = measure.whole + line.text[span(tokens(node, "MEASURE")[0])[1] : start].rstrip()
    return before + after
