"""Finds quotes in a source. Every search takes time linear in the source, whatever is in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, count, islice

_WORD = re.compile(r"[0-9]+(?:[.,][0-9]+)*+%?|[^\W\d]+")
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
        words = [_plain(word) for word in _WORD.findall(quote)]
        if len(words) < 2 or set(words) == {" 0 "}:
            return ()
        outline, offsets, spans = self._index
        found: dict[str, None] = {}
        for start in islice(occurrences("".join(words), outline), limit):
            first = bisect_left(offsets, start)
            begin, end = spans[first][0], spans[first + len(words) - 1][1]
            if end - begin <= 2 * len(quote) + _SURROUNDING:
                found[self._text[begin:end]] = None
        return tuple(found)

    @cached_property
    def _index(self) -> tuple[str, list[int], list[tuple[int, int]]]:
        spans = [match.span() for match in _WORD.finditer(self._text)]
        words = [_plain(self._text[start:end]) for start, end in spans]
        return "".join(words), [0, *accumulate(map(len, words))], spans


def _plain(word: str) -> str:
    return " 0 " if "0" <= word[0] <= "9" else f" {word.lower()} "
