"""One line of text to one syntax tree."""

import re
import threading
from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from lark.lexer import PatternRE, TerminalDef

from mandate.controls import MEASURES
from mandate.controls.first_edition import FIRST_MEASURES
from mandate.editions import LATEST, SENTENCES
from mandate.report import Node
from mandate.syntax_errors import explain

_building = threading.Lock()


def grammar() -> str:
    """The grammar: inside the package when installed from a wheel, else in the source tree."""
    package = Path(__file__).resolve().parent
    folder = package if (package / "grammar").is_dir() else package.parents[1]
    return (folder / "grammar" / "mandate.lark").read_text("utf-8")


@cache
def _later_terminals() -> frozenset[str]:
    section = grammar().partition("\n// Edition 2\n")[2].partition("\n// Layout\n")[0]
    return frozenset(re.findall(r"^[A-Z_]+", section, re.MULTILINE))


def is_later_keyword(word: str) -> bool:
    """Whether a word that edition 1 could take for a currency has since become a keyword."""
    ends = (measure.name.split()[1:] for measure in MEASURES.values())
    return word.upper() in _later_terminals() or any(word.lower() in end for end in ends)


@cache
def _lark(sentences: bool) -> Lark:
    timed = {measure.name for measure in MEASURES.values() if "seconds" in measure.units}
    others = {measure.name for measure in MEASURES.values()} - timed
    words = {"MEASURE": others if sentences else FIRST_MEASURES, "AGE": timed}

    def narrow(terminal: TerminalDef) -> None:
        if not sentences and terminal.name in _later_terminals():
            terminal.pattern = PatternRE("(?!).")
        elif terminal.name in words:
            choices = "|".join(sorted(words[terminal.name], reverse=True)).replace(" ", "[ \t]+")
            terminal.pattern = PatternRE(rf"(?:{choices})\b", ("i",))

    # Without re.ASCII, the Kelvin sign would pass for a K.
    return Lark(grammar(), parser="lalr", g_regex_flags=re.ASCII, edit_terminals=narrow)


def parse_line(text: str, rules: int = LATEST) -> Node | None:
    """The statement in a line, or None for a blank or a comment. Raises `Mistake`."""
    if text.lstrip(" \t")[:1] in ("", "#"):
        return None
    with _building:
        lark = _lark(rules >= SENTENCES)
    # Each parse has its own stack, so threads share only tables that no longer change.
    parser = lark.parse_interactive(text)
    read: list[Token] = []
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):  # type: ignore[no-untyped-call]
            parser.feed_token(token)
            read.append(token)
        statement = parser.feed_eof().children[0]  # type: ignore[no-untyped-call]
    except (UnexpectedCharacters, UnexpectedToken):
        raise explain(text, read, parser.accepts()) from None  # type: ignore[no-untyped-call]
    assert isinstance(statement, Tree)
    return statement
