"""Finds claims, summaries and proposals, and fits them whole into a size budget."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from authority.client.account import Account
from authority.core.research.proposals import Filed
from authority.errors import InputError, NotPermittedError
from authority.research.blocks import Block, item_block, proposal_block
from mandate.symbols import canonical

BUDGET = 24_000

# What a tight budget keeps first. Within a rank it keeps the newest.
_RANKS = {"accepted": 0, "derived": 0, "pending": 1, "open": 2, "refused": 3}
_LATEST = 5_000


@dataclass(frozen=True, slots=True)
class Retrieved:
    """The blocks that fit, oldest first, and how many matches the budget `dropped`."""

    blocks: tuple[Block, ...]
    dropped: int

    def __str__(self) -> str:
        return "\n".join(map(str, self.blocks))


def retrieve(
    account: Account,
    *,
    symbol: str | None = None,
    task: str | None = None,
    max_age: timedelta | None = None,
    words: Sequence[str] = (),
    budget: int = BUDGET,
) -> Retrieved:
    """Claims, summaries and open proposals that match, in at most `budget` characters.

    Labels count towards the budget, and an item that does not fit is dropped whole. Claims that a
    later submission replaced are left out.
    """
    words = [words] if isinstance(words, str) else list(words)
    since = _since(account.now(), max_age)
    items = account.evidence(symbol=symbol, task=task, since=since, words=words, limit=_LATEST)
    found = [
        (item.record.received, _RANKS[item.status], item_block(item))
        for item in items
        if item.status != "superseded"
    ]
    found += [
        (proposal.received, _RANKS["open"], proposal_block(proposal))
        for proposal in filter(_matcher(account, symbol, task, since, words), account.proposals())
    ]
    found.sort(key=lambda match: match[0])
    return fit([(rank, block) for _, rank, block in found], budget)


def fit(ranked: Sequence[tuple[int, Block]], budget: int) -> Retrieved:
    """Keep the lowest ranks first and, within one, the blocks that come last."""
    if budget < 0:
        raise InputError(f"the budget is {budget}: give a number of characters, 0 or more")
    kept = []
    for index in sorted(range(len(ranked)), key=lambda index: (ranked[index][0], -index)):
        if (size := size_of([ranked[index][1]])) <= budget:
            budget -= size
            kept.append(index)
    return Retrieved(tuple(ranked[index][1] for index in sorted(kept)), len(ranked) - len(kept))


def size_of(blocks: Iterable[Block]) -> int:
    return sum(len(str(block)) + 1 for block in blocks)


def _since(now: datetime, max_age: timedelta | None) -> datetime | None:
    if max_age is not None and not (isinstance(max_age, timedelta) and max_age >= timedelta(0)):
        raise InputError("max_age is how old an item may be: give a timedelta, 0 or more")
    if max_age is None or max_age > now - datetime.fromtimestamp(0, UTC):
        return None
    return now - max_age


def _matcher(
    account: Account, symbol: str | None, task: str | None, since: datetime | None, words: list[str]
) -> Callable[[Filed], bool]:
    resolve: Callable[[str], str] = str
    if symbol:
        with suppress(NotPermittedError):
            resolve = account.mandate().compiled.resolve
    wanted = resolve(canonical(symbol)) if symbol else None
    return lambda proposal: (
        (wanted is None or resolve(proposal.origin.symbol or "") == wanted)
        and task in (None, proposal.origin.task)
        and (since is None or proposal.received >= since)
        and all(word.casefold() in proposal.text.casefold() for word in words)
    )
