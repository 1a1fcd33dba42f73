"""Says why a line does not parse, in the owner's terms."""

import re
from typing import get_args

from lark import Token

from mandate.controls import MEASURES, RequirePrice, Uniform
from mandate.report import Mistake, closest, one_of, quoted
from mandate.source import described

_END = "the end of the line"
# Any terminal that is not here is a keyword, spelled as its name.
_TERMINALS = {
    "$END": _END,
    "CODE": "a currency such as USD",
    "COMMA": "a comma",
    "DASH": "`-`",
    "DATE": "a date such as 2030-12-31",
    "DURATION": "a duration such as 60s",
    "EQUALS": "`=`",
    "FACT": "a name",
    "IN_A_ROW": "`in a row`",
    "MEASURE": "a measure such as `account`, `position` or `loss`",
    "UP_TO": "`up to`",
    "VALUE": "a word",
    "GROUP_NAME": "a @group",
    "MOMENT": "a date",
    "NUMBER": "a number",
    "PERCENT": "`%`",
    "SIGN": "money such as $8,000",
    "STRING": "text in quotes",
    "SYMBOL": "a symbol",
    "TIME": "a time such as 09:30",
    "WORD": "a word",
    "ZONE": "a timezone",
}
_UNOFFERED = {"_NEWLINE", "FIXED_ROLE", "AGE", "SIDE"}

# For each statement's first words, one to copy from.
EXAMPLES = {
    "mandate": 'mandate "Growth account"',
    "currency": "currency USD, USDT",
    "timezone": "timezone America/New_York",
    "group": "group @tech = AAPL, MSFT",
    "instrument": "instrument BTC/USD step 0.0001 alias BTCUSD",
    "guidance": 'guidance "Prefer liquid names."',
    "day": "day starts 17:00",
    "approvals": "approvals lapse after 4h",
    "agent": "agent may not execute orders",
    "worker": "worker may observe book",
    "require number": "require 2 owners",
    "require supported": "require supported evidence newer than 15m",
    "require": RequirePrice.example,
    "ceiling": MEASURES["ceiling account"].example,
    "floor": MEASURES["floor cash"].example,
    **{title: measure.example for title, measure in MEASURES.items()},
    **{
        " ".join(model.example.split()[: 1 + model.example.startswith("require")]): model.example
        for model in reversed(get_args(Uniform))
        if hasattr(model, "example")
    },
}

# What people write for a keyword, when it is no slip of the finger.
_SYNONYMS = {
    "ceiling": ("max", "maximum", "limit", "cap"),
    "floor": ("min", "minimum"),
    "deny": ("no", "ban", "block", "forbid", "exclude", "disallow", "never", "blacklist"),
    "allow": ("only", "permit", "whitelist"),
    "account": ("total", "portfolio", "capital"),
    "orders": ("trades",),
    "timezone": ("tz", "time"),
    "mandate": ("name",),
    "above": ("over", ">", "exceeds"),
    "below": ("under", "<"),
    "when": ("if", "while"),
    "close": ("liquidate", "flatten", "sell", "exit"),
    "halt": ("stop", "kill"),
    "warn": ("alert", "notify"),
    "hold": ("ask", "approve"),
    "may": ("can",),
    "per": ("a", "each", "every", "/"),
    "for": ("in", "on"),
    "except": ("excluding", "but"),
    "equity": ("account", "portfolio", "nav", "capital"),
    "units": ("shares", "share", "contracts", "contract", "coins"),
}
_OWN_LINE = "put each statement on a line of its own"
# A pattern for the line up to the trouble, one for the rest of it, and the help that fits both.
_HINTS = (
    (r"", r"//|/\*|--|;", "a comment starts with #"),
    (r"", r";", f"separate symbols with commas, and {_OWN_LINE}"),
    (r"^deny\s+short", r"\w", "write `deny short` alone: it covers every symbol"),
    (r"^deny\s+market", r"\w", "write `deny market orders` alone: it covers every symbol"),
    (r"^(allow|deny)\b", r"except\b", "a list has no exceptions: use an `allow` and a `deny` line"),
    (r"^hours\b", r"[ap]\.?m\b|[0-9:]+\s*[ap]\.?m\b", "use the 24-hour clock, as in 09:30-16:00"),
    (r"^hours\b.*-.*:..$", r"[a-z]", "hours are local: name the zone on a `timezone` line"),
    (r"^hours\b.*:..$", r",", "give each range of times its own `hours` line; they add up"),
    (r"^group\b.*\bwhere\b", r"or\b", "declare a group for each case, and a third that lists them"),
    (r"\bwhen\b", r"(and|or)\b", "a line has one condition: for either of two, write two lines"),
    (r"\bthen\b", r"(and|then)\b", "a line has one consequence: write a line for each"),
    (r"\bper$", r"[0-9]|(second|minute|hour)", "write a rolling window, as in `per rolling 1h`"),
    (r",$", r"$", "remove the last comma: a list stays on one line"),
    (r"", r"\.\s*$", "remove the full stop"),
    (r"", r":", "remove the colon"),
    (r"^(?!group\b)", r"=", "remove the `=`"),
)
_FOUND = re.compile(r"[^\s,;#]+|\S")
_QUOTES = "\"'“”„«"


def explain(text: str, read: list[Token], accepted: set[str]) -> Mistake:
    """The mistake in a line whose first tokens were `read`, where `accepted` could follow."""
    # In `cap above 5 or ...` the parser takes `or` for a currency.
    if read and read[-1].type == "CODE" and read[-1].lower() == "or":
        read = read[:-1]
    done = (read[-1].end_pos or 0) if read else 0
    match = _FOUND.search(text, done)
    if match is None or match.group() == "#":
        found, place = "", (done, done + 1)
    else:
        found, place = match.group(), match.span()
    expected = sorted(accepted - _UNOFFERED)
    if found[:1] in tuple(_QUOTES) and "STRING" in expected:
        rest = place[0], len(text.rstrip())
        return Mistake(rest, "this text has no closing quote", 'end it with " on the same line')
    if mistake := _foreign_character(found, place[0]) or _keyword_read_as_currency(read):
        return mistake
    if read:
        message = f"expected {_choices(expected)}, found {quoted(found) if found else _END}"
    else:
        message = f"{quoted(found)} does not start a statement"
    rest_of_line = text[place[0] :] if found else ""
    before = " ".join(read[:12] + read[12:][-4:])
    for start, end, help in _HINTS:
        if re.match(end, rest_of_line, re.I) and re.search(start, before, re.I):
            swap = f" {found[1:]}" if found and help.startswith("remove") else None
            guess = not re.match(r"//|/\*|--|;|(except|and|or|then)\b", rest_of_line)
            return Mistake(place, message, help, swap=swap, is_wording=guess, is_advice=True)
    keywords = [name.lower() for name in expected if name not in _TERMINALS]
    if "MEASURE" in expected:
        keywords = [m.name for m in MEASURES.values() if m.title.startswith(read[0].lower())]
    if found.lower() not in keywords and (meant := _meant(found, keywords)):
        # One word says little of a sentence that starts with `no` or `max`.
        whole = not read and found.lower() in _SYNONYMS.get(meant, ())
        help = f"write it like `{EXAMPLES[meant]}`" if whole else f"did you mean `{meant}`?"
        return Mistake(place, message, help, swap=meant)
    help = _help(read, found, expected, keywords)
    return Mistake(place, message, help, is_wording=help != _OWN_LINE)


def _foreign_character(found: str, start: int) -> Mistake | None:
    for index, character in enumerate(found, start):
        if character.isascii() or character in _QUOTES + "€£¥₹₩₿":
            continue
        if character.isnumeric():
            message, help = "is a digit outside ASCII", "write numbers with the digits 0 to 9"
        else:
            message, help = "is not ASCII", "use ASCII outside quotes and comments"
        return Mistake((index, index + 1), f"{described(character)} {message}", help)
    return None


def _keyword_read_as_currency(read: list[Token]) -> Mistake | None:
    """In `$3,000 exept SPY` the parser takes `exept` for a currency and stops one word late."""
    if len(read) < 3 or read[-1].type != "CODE" or read[-2].type != "NUMBER":
        return None
    word = read[-1]
    meant = _meant(word, ["per", "for", "except", "units", "of", "then", "when", "since"])
    if meant is None:
        return None
    return Mistake(word, f"unknown word {quoted(word)}", f"did you mean `{meant}`?", swap=meant)


def _meant(word: str, keywords: list[str]) -> str | None:
    synonyms = (keyword for keyword in keywords if word.lower() in _SYNONYMS.get(keyword, ()))
    return next(synonyms, None) or closest(word, keywords)


def _choices(expected: list[str]) -> str:
    if "SYMBOL" in expected:
        expected = [name for name in expected if name != "STRING"]
    if "SIGN" in expected and "NUMBER" in expected:
        return "an amount"
    if "UNITS" in expected:
        return f"a currency, `%`, `units`, `per`, `for`, `then` or {_END}"
    names = sorted(expected, key=lambda name: name == "$END")
    return one_of(_TERMINALS.get(name, f"`{name.lower()}`") for name in names)


def _help(read: list[Token], found: str, expected: list[str], keywords: list[str]) -> str:
    if "SYMBOL" in expected and found.startswith("$"):
        return "write the symbol without the $"
    if not read:
        return f"a statement starts with {one_of(keywords)}; a comment starts with #"
    if "$END" in expected and found.lower() in EXAMPLES:
        return _OWN_LINE
    if read[-1].type in ("SYMBOL", "GROUP_NAME") and "COMMA" in expected:
        return 'put a comma between symbols; one with a space in it goes in quotes, as in "BRK B"'
    if read[-1].type == "STRING" and "COMMA" not in expected:
        return 'write a quote inside the text as \\"'
    first = read[0].type.lower()
    titles = (
        f"{first} {t.lower() if t.type in ('MEASURE', 'AGE') else t.type.lower()}" for t in read
    )
    example = next(filter(None, map(EXAMPLES.get, titles)), EXAMPLES.get(first, EXAMPLES["worker"]))
    return f"write it like `{example}`"
