"""Amounts, times and lists as people write them, brought to one spelling."""

import re

_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)"
_FIGURE = r"[0-9](?:[0-9,.]*[0-9])?"
_SCALE = r"(?: ?(?:k|m|bn?|thousand|million|billion)\b)?"
AMOUNT = (
    rf"(?:-?[$€£¥] ?{_FIGURE}{_SCALE}|-?{_FIGURE}%|(?<![\w:-]){_FIGURE}{_SCALE}"
    r"(?: ?(?:usd[tc]?|eur|gbp|units)\b)?(?![\w:%-]))"
)
_PARTS = {
    "AMOUNT": rf"(?P<amount>{AMOUNT})",
    "DATES": r"(?P<dates>[0-9]{4}-[0-9]{2}-[0-9]{2}(?:,? (?:and )?[0-9]{4}-[0-9]{2}-[0-9]{2})*)",
    "FROM": r"(?P<start>[0-9]{2}:[0-9]{2})",
    "LENGTH": rf"(?P<length>[0-9]+ ?{_UNIT})\b",
    "NO": r"^(?:no|never|not|do not|don't|deny|ban|forbid|block|avoid|disallow|stop)\b",
    "NUMBER": rf"(?P<number>{_FIGURE})",
    "UNTIL": r"(?P<end>[0-9]{2}:[0-9]{2})",
    "WAIT": r"^(?=.*\b(?:wait|cool ?(?:down|off)|re-?(?:enter|entry|buy)|between|within))",
}
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SPELLINGS = (
    (r"\s*(?:%|\bper ?cent\b|\bpct\b)", "%"),
    (
        r"% of (?:(?:the|my|our|its|total|net|starting) )*"
        r"(?:equity|account|portfolio|capital|balance|nav|assets)\b",
        "%",
    ),
    (rf"({_FIGURE}{_SCALE}) (?:dollars|bucks)\b", r"$\1"),
    (r"(?<=[0-9]) (?:shares?|contracts?|lots?|unit)\b", " units"),
    (r"(?<=[0-9%km]) ?/ ?(?=[a-z])", " per "),
    (r"(?<=[a-z]) ?/ ?(?=(?:day|week|month|hour|minute)\b)", " per "),
    (r"\b(for|after|within|wait|than) an? (second|minute|hour|day|week)\b", r"\1 1 \2"),
    (r"(?<=[a-z])[_:=](?![0-9]{2}\b)|(?<=[a-z])-(?=loss|out|only|sell)| [=:] ", " "),
    (r"\bnoon\b", "12:00"),
    (r"\bmidnight\b", "00:00"),
    (r"\b([0-9]:[0-9]{2})", r"0\1"),
)
_NAME = r"(?:@[\w.&-]+|(?-i:[A-Z][A-Z0-9./:-]*)(?![\w]))"
LIST = rf"{_NAME}(?:(?:,? (?:and|or) |, ?| ){_NAME})*"


def respelled(line: str) -> str:
    def clock(match: re.Match[str]) -> str:
        return f"{int(match[1]) % 12 + 12 * (match[3].lower() == 'p'):02}:{match[2] or '00'}"

    text = " ".join(line.split()).rstrip(".!;")
    text = re.sub(r"\b(1?[0-9])(?::([0-9]{2}))? ?([ap])\.?m\b", clock, text, flags=re.I)
    for value, word in enumerate(_NUMBERS):
        text = re.sub(rf"(?<!any )(?<!in )(?<!on )\b{word}\b", str(value), text, flags=re.I)
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text, flags=re.I)
    return " ".join(text.split())


def expanded(pattern: str) -> str:
    parts = {**_PARTS, "LIST": rf"(?P<list>{LIST})"}
    return re.sub("|".join(parts), lambda part: parts[part.group()], pattern)


def take(pattern: str, text: str) -> tuple[re.Match[str] | None, str]:
    """The first match, and the text without it."""
    found = re.search(pattern, text, re.I)
    return found, f"{text[: found.start()]} {text[found.end() :]}" if found else text


def listed(names: str) -> str:
    return ", ".join(re.findall(_NAME, names))
