"""Sums up the quality of claims. A score is apart from authority and changes no decision."""

from collections import Counter
from collections.abc import Callable, Iterable

from authority.core.format.records import Evidence
from mandate.controls import Frozen


class Counts(Frozen):
    yes: int = 0
    no: int = 0
    unknown: int = 0


class Score(Frozen):
    """How many claims there were, and how each of the three tests came out on them."""

    claims: int
    timely: Counts
    instrument: Counts
    supported: Counts


def score(claims: Iterable[Evidence]) -> Score:
    qualities = [claim.quality for claim in claims]
    return Score(
        claims=len(qualities),
        timely=Counts.model_validate(Counter(each.timely for each in qualities)),
        instrument=Counts.model_validate(Counter(each.instrument for each in qualities)),
        supported=Counts.model_validate(Counter(each.supported for each in qualities)),
    )


def by_worker(claims: Iterable[Evidence]) -> dict[str, Score]:
    return _grouped(claims, lambda claim: claim.worker)


def by_submission(claims: Iterable[Evidence]) -> dict[str, Score]:
    """By the position of the submission's entry."""
    return _grouped(claims, lambda claim: claim.id.removeprefix("claim:").partition(".")[0])


def _grouped(claims: Iterable[Evidence], key: Callable[[Evidence], str]) -> dict[str, Score]:
    groups: dict[str, list[Evidence]] = {}
    for claim in claims:
        groups.setdefault(key(claim), []).append(claim)
    return {name: score(group) for name, group in groups.items()}
