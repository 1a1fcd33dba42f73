"""Finds quotes in a source. Every search takes time linear in the source, whatever is in it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice

# Its group is empty for a figure.
_WORD = re.compile(r"[0-9]+(?:[.,][0-9]+)*+%?|([^\W\d]+)")
_SURROUNDING = 40
_LONGEST_NEAR = 1_000


def occurrences(quote: str, text: str) -> Iterator[int]:
    """Where each occurrence starts. They do not overlap, as with `str.count`."""
    start = text.find(quote)
    while start >= 0:
        yield start
        start = text.find(quote, start + len(quote))


def locate(quote: str, text: str, occurrence: int) -> int | None:
    """Where an occurrence, counted from 1, starts."""
    if occurrence > 1:
        # Blanking the earlier ones is one pass in C, however many there are.
        used = set(quote)
        blank = next(chr(code) for code in count() if chr(code) not in used)
        text = text.replace(quote, blank * len(quote), occurrence - 1)
    return next(occurrences(quote, text), None)


def in_context(quote: str, text: str, limit: int) -> tuple[str, ...]:
    """The first occurrences, each with the words around it."""
    shown = quote if len(quote) <= 2 * _SURROUNDING else quote[:_SURROUNDING] + "..."
    found = []
    for number, start in enumerate(islice(occurrences(quote, text), limit), 1):
        end = start + len(quote)
        before, after = text[max(0, start - _SURROUNDING) : start], text[end : end + _SURROUNDING]
        found.append(f"occurrence {number}: {before}[{shown}]{after}")
    return tuple(found)


class Outline:
    """A source reduced to its words, in lower case and with every figure alike."""

    def __init__(self, text: str) -> None:
        self._text = text

    def near(self, quote: str, limit: int) -> tuple[str, ...]:
        """Passages that differ from the quote only in spacing, case, punctuation or figures."""
        if len(quote) > _LONGEST_NEAR:
            return ()
        words = _WORD.findall(quote)
        if len(words) < 2 or not any(words):
            return ()
        found: dict[str, None] = {}
        first = counted = 0
        for start in islice(occurrences(_joined(words), self._outline), limit):
            first, counted = first + self._outline.count("<", counted, start), start
            begin, end = self._spans[first][0], self._spans[first + len(words) - 1][1]
            if end - begin <= 2 * len(quote) + _SURROUNDING:
                found[self._text[begin:end]] = None
        return tuple(found)

    @cached_property
    def _outline(self) -> str:
        return _joined(_WORD.findall(self._text))

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return [match.span() for match in _WORD.finditer(self._text)]


def _joined(words: list[str]) -> str:
    return f"<{'><'.join(words)}>".lower()
