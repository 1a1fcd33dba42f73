"""The mandate language as the sorter knows it. Every word here comes from the `mandate` package."""

import re
from functools import lru_cache
from itertools import pairwise

import mandate
from mandate.controls import DAYS, MEASURES
from mandate.roles import SUBJECTS
from mandate.syntax_errors import EXAMPLES

# What the controls are about: "loss", "turnover", "evidence", "approval" and so on.
TOPICS = frozenset(
    word
    for title in (*MEASURES, *EXAMPLES)
    if title != "require number"
    for word in title.split()[1:]
)
_OPENERS = frozenset(title.split()[0] for title in EXAMPLES)
_KNOWN = TOPICS.union(DAYS, SUBJECTS, *SUBJECTS.values())
_LONGEST = 400
_OFFER = re.compile(
    r"(?:please |(?:i|we) (?:should |suggest |propose |recommend |request )(?:we )?)?"
    r"(?:(?:add(?:ing)?|insert|adopt|set|use|propose[ds]?|suggest(?:ed)?|request|new"
    r"|amendment|proposal)"
    r"(?: (?:the|this|a))?(?: new)?(?: (?:line|rule|control|statement|amendment))?:? )?"
    r"[\"']?(.+?)[\"']?(?: (?:to|in|into) (?:the|our|your) mandate)?[.!]?",
    re.IGNORECASE,
)


def is_statement(line: str) -> bool:
    return len(line) <= _LONGEST and line.partition(" ")[0].lower() in _OPENERS and _parses(line)


def offered(text: str) -> str | None:
    """The statement in a sentence such as "Please add `deny short` to the mandate"."""
    match = _OFFER.fullmatch(text) if len(text) <= _LONGEST else None
    return match[1] if match and is_statement(match[1]) else None


@lru_cache(maxsize=16)
def _parses(line: str) -> bool:
    """The grammar takes any word for a symbol or a measure, and so would take "Allow time"."""
    from mandate.parser import parse_line
    from mandate.report import Mistake

    try:
        node = parse_line(line.removesuffix("."))
    except Mistake:
        return False
    tokens = list(node.scan_values(bool)) if node else []
    return bool(tokens) and not any(
        token.type in ("STRING", "ZONE")
        or (token.type in ("SYMBOL", "CODE") and before == tokens[0] and not token.isupper())
        or (token.type == "WORD" and before.lower() != "each" and not _is_known(token))
        for before, token in pairwise(tokens)
    )


def _is_known(word: str) -> bool:
    return (
        word.lower() in _KNOWN or re.fullmatch(f"({'|'.join(DAYS)})\\w*day", word, re.I) is not None
    )


def compiled_text(line: str, currency: str, rules: int) -> str | None:
    """A statement as the compiler spells it, or None if it does not compile by itself."""
    # The compiler wants a whole mandate. Its lines say which controls are the sentence's own.
    text = f"{line.removesuffix('.')}\ncurrency {currency}\nceiling account 100% of equity"
    try:
        compiled = mandate.compile_mandate(text, rules=rules)
    except mandate.MandateError:
        return None
    texts = [control.text(currency) for control in compiled.controls if control.line == 1]
    texts += [grant.text() for grant in compiled.grants]
    return texts[0] if len(texts) == 1 else None
