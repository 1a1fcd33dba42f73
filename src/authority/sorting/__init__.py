"""Split a worker's report into sentences, and tell the proposals from the claims.

Sorting is a convenience: a sentence that is sorted wrongly still changes nothing. It is
deterministic, and its cost is linear in the length of the text.
"""

from typing import NamedTuple

from authority.sorting.meaning import control_meant
from authority.sorting.proposals import proposes
from authority.sorting.sentences import split
from authority.sorting.wording import tidy
from mandate.editions import LATEST

__all__ = ["VERSION", "Sorted", "sort", "split"]

# The log records this with each sorting. Change it whenever a released rule changes.
VERSION: str = "2"


class Sorted(NamedTuple):
    proposal: bool
    control: str | None


def sort(sentence: str, currency: str = "USD", *, rules: int = LATEST) -> Sorted:
    """Tell whether a sentence asks to change the mandate or says that it was changed.

    `control` is the statement that it would mean, in `currency`, or None if that is in doubt.
    It compiles under the edition `rules`.
    """
    text = tidy(sentence)
    if not proposes(text):
        return Sorted(False, None)
    return Sorted(True, control_meant(text, currency, rules))
