"""Renders blocks, with the labels of a run of claims from one submission written once.

    <claims authority="none" worker="ada" task="news" ...>
    heading "Bear case"
    claim:5.1 "Debt is rising." quote="..."
    </claims>

Each line starts with a word of ours, and what a worker wrote is always inside a JSON string.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from authority.research.blocks import Block, labels_text, quoted

_OWN = ("id", "heading")
_CLOSE = "</claims>"


class Cost(NamedTuple):
    """The most characters that a block adds: its `own`, and what it `shares` with its neighbours.

    A shared part, such as a run's tag, has a key and is paid for once.
    """

    own: int
    shares: dict[tuple[int, int], int]


def render(blocks: Iterable[Block]) -> str:
    return "\n".join(line for run in _runs(blocks) for line in _lines(run))


def costs(blocks: Iterable[Block]) -> Iterator[Cost]:
    """Leaving claims out only makes more labels common, so these bound any choice of blocks."""
    for number, run in enumerate(_runs(blocks)):
        if len(run) == 1:
            yield Cost(len(str(run[0])) + 1, {})
            continue
        common = _common(run)
        # A claim that is kept alone has `id=""` and `heading=""` in its tag, which is longer.
        tag = {(number, 0): len(_opening(common)) + len(_CLOSE) + 2 + len('=""=')}
        for part, (heading, claims) in enumerate(_sections(run), 1):
            shares = tag | {(number, part): len(heading) + 1}
            yield from (Cost(len(_claim(claim, common)) + 1, shares) for claim in claims)


def _runs(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    def submission(block: Block) -> object:
        return block.labels["id"].partition(".")[0] if block.kind == "claim" else object()

    return (list(run) for _, run in groupby(blocks, submission))


def _lines(run: Sequence[Block]) -> Iterator[str]:
    if len(run) == 1:
        yield str(run[0])
        return
    common = _common(run)
    yield _opening(common)
    for heading, claims in _sections(run):
        if heading:
            yield heading
        yield from (_claim(claim, common) for claim in claims)
    yield _CLOSE


def _sections(run: Sequence[Block]) -> Iterator[tuple[str, Iterator[Block]]]:
    for heading, claims in groupby(run, lambda claim: claim.labels.get("heading")):
        yield f"heading {quoted(heading)}" if heading else "", claims


def _common(run: Sequence[Block]) -> dict[str, str]:
    return {
        name: value
        for name, value in run[0].labels.items()
        if name not in _OWN and all(claim.labels.get(name) == value for claim in run)
    }


def _opening(common: dict[str, str]) -> str:
    return f'<claims authority="none"{labels_text(common)}>'


def _claim(claim: Block, common: dict[str, str]) -> str:
    own = {name: value for name, value in claim.labels.items() if name not in (*common, *_OWN)}
    return f"{claim.labels['id']} {quoted(claim.text)}{labels_text(own)}"
