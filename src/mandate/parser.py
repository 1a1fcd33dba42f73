"""One line of text to one syntax tree."""

import re
import threading
from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from mandate.report import Node
from mandate.syntax_errors import explain

_building = threading.Lock()


def grammar() -> str:
    """The grammar: inside the package when installed from a wheel, else in the source tree."""
    package = Path(__file__).resolve().parent
    folder = package if (package / "grammar").is_dir() else package.parents[1]
    return (folder / "grammar" / "mandate.lark").read_text("utf-8")


@cache
def _lark() -> Lark:
    # Without re.ASCII, the Kelvin sign would pass for a K.
    return Lark(grammar(), parser="lalr", g_regex_flags=re.ASCII)


def parse_line(text: str) -> Node | None:
    """The statement in a line, or None for a blank or a comment. Raises `Mistake`."""
    if text.lstrip(" \t")[:1] in ("", "#"):
        return None
    with _building:
        lark = _lark()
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
