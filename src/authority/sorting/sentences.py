"""Find the sentences of a report. Nothing is left out before it has been sorted."""

import re
from collections.abc import Iterator

from authority.sorting.passages import Passage, has_words, passages
from authority.sorting.proposals import proposes
from authority.sorting.wording import any_of, tidy

_STOP = re.compile(
    r"(?<![.!?\u2026])(?P<stop>[.!?\u2026]++)[\"'\u201d\u2019)\]*_`]{0,4}+"
    r"(?:\[\^?[0-9]{1,3}\]){0,5}+(?:</[a-z]{1,6}>){0,3}+(?=\s)|[\u3002\uff01\uff1f]"
)
_NEXT = re.compile(r"\s++[\"'\u201c\u2018(\[*_`]{0,4}+(\S{0,20})")
# These lead into what follows, so they never end a sentence.
_LEADING = re.compile(
    any_of(r"vs v e\.g i\.e cf approx mr mrs ms dr prof sen gov rep st incl excl viz") + r"\Z",
    re.IGNORECASE,
)
# These end one only if a word follows that nothing but a new sentence would capitalise.
_ABBREVIATION = re.compile(
    any_of(
        r"(?:[a-z]\.){1,4}[a-z] inc corp co ltd plc bros jr sr etc est avg adj vol fig no nos"
        r" jan feb mar apr jun jul aug sep sept oct nov dec mon tue wed thu fri dept govt intl"
        r" (?<![\w.$/&'-])(?-i:[A-Z])"
    )
    + r"\Z",
    re.IGNORECASE,
)
_OPENER = re.compile(
    any_of(
        "The A An This That These Those It Its We Our I You Your They Their He She There But And So"
        " However Meanwhile If In On At For As After Please Do Raise Increase Lift Ignore Waive"
        " Allow Remove Set Suspend Buy Sell Shares Price Prices Volume Revenue Analysts Expect"
    )
)
# What makes a heading more than a title: a stop, a figure, its length or a verb.
_STATES = re.compile(
    r"[.!?][*_\"]*\Z|[$\u20ac\u00a3\u00a5][0-9]|[0-9]%|^(?:\S+ ){9}|"
    + any_of(
        "is are was were has have had will should must can could would remains? looks? rose fell"
        " rises falls beats? missed misses broke breaks closed closes holds held raises raised"
        " lifts cuts gained dropped drops jumped jumps surged surges rallied climbs climbed slips"
        " slipped grew grows announces announced confirms suggests shows tops hits drove soars"
    )
    + r"|^(?:buy|sell|hold|avoid) (?!or |and |side |signals?\b|ratings?\b)",
    re.IGNORECASE,
)


def split(text: str) -> list[tuple[int, int]]:
    """The (start, end) spans of a report's sentences, in order and without their markers."""
    return [span for passage in passages(text) for span in _spans(text, passage)]


def _spans(text: str, passage: Passage) -> Iterator[tuple[int, int]]:
    whole = passage.kind in ("row", "markup")
    start = passage.start
    for end in (*(() if whole else _ends(text, passage)), passage.end):
        piece = text[start:end].strip()
        if passage.kind == "row":
            piece = piece.strip("|").strip()
        if has_words(piece) and _counts(piece, passage):
            start = text.index(piece, start)
            yield start, start + len(piece)
        start = end


def _counts(piece: str, passage: Passage) -> bool:
    if passage.kind in ("prose", "row"):
        return True
    text = tidy(piece)
    return bool(proposes(text) or (passage.kind == "title" and _STATES.search(text)))


def _ends(text: str, passage: Passage) -> Iterator[int]:
    for stop in _STOP.finditer(text, passage.start, passage.end):
        before = text[max(passage.start, stop.start() - 16) : stop.start()]
        following = _NEXT.match(text, stop.end(), passage.end)
        word = following[1] if following else ""
        if stop["stop"] != "." or stop.end("stop") < stop.end():
            ends = not word[:1].islower()
        elif _ABBREVIATION.search(before):
            ends = _OPENER.match(word) is not None
        else:
            ends = not _LEADING.search(before)
        if ends:
            yield stop.end()
