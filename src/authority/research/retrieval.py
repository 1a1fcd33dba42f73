"""Finds claims, summaries and proposals, and fits them whole into a size budget."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from authority.client.account import Account
from authority.core.research.proposals import Filed
from authority.errors import InputError, NotPermittedError
from authority.research.blocks import Block, item_block, proposal_block
from authority.research.relevance import relevance
from authority.research.runs import costs, render
from mandate.symbols import canonical

BUDGET = 24_000

# What a tight budget keeps first. Within a rank it keeps the most relevant.
_RANKS = {"accepted": 0, "derived": 0, "pending": 1, "open": 2, "refused": 3}
_LATEST = 5_000
_LATEST_GOALS = 100


@dataclass(frozen=True, slots=True)
class Retrieved:
    """The blocks that fit, oldest first, and how many matches the budget `dropped`."""

    blocks: tuple[Block, ...]
    dropped: int

    def __str__(self) -> str:
        return render(self.blocks)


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
    items = account.evidence(
        symbol=symbol, task=task, since=since, words=words, limit=_LATEST, headings=True
    )
    found = [
        (item.record.received, item.record.observed, _RANKS[item.status], item_block(item))
        for item in items
        if item.status != "superseded"
    ]
    found += [
        (proposal.received, proposal.received, _RANKS["open"], proposal_block(proposal))
        for proposal in filter(_matcher(account, symbol, task, since, words), account.proposals())
    ]
    found.sort(key=lambda match: match[0])
    blocks = [block for *_, block in found]
    if not (whole := fit([(0, block) for block in blocks], budget)).dropped:
        return whole
    observed = [(time, block) for _, time, _, block in found]
    scores = relevance(observed, _goals(account, blocks))
    ranks = [(rank, -score) for (_, _, rank, _), score in zip(found, scores, strict=True)]
    return fit(list(zip(ranks, blocks, strict=True)), budget)


def fit(ranked: Sequence[tuple[int | tuple[int, float], Block]], budget: int) -> Retrieved:
    """Keep the lowest ranks first and, within one, the blocks that come last."""
    if budget < 0:
        raise InputError(f"the budget is {budget}: give a number of characters, 0 or more")
    priced = list(costs(block for _, block in ranked))
    paid: set[tuple[int, int]] = set()
    kept = []
    for index in sorted(range(len(ranked)), key=lambda index: (ranked[index][0], -index)):
        own, shares = priced[index]
        if (size := own + sum(shares[part] for part in shares.keys() - paid)) <= budget:
            budget -= size
            paid.update(shares)
            kept.append(index)
    return Retrieved(tuple(ranked[index][1] for index in sorted(kept)), len(ranked) - len(kept))


def size_of(blocks: Sequence[Block]) -> int:
    return len(render(blocks)) + bool(blocks)


def _goals(account: Account, blocks: Sequence[Block]) -> dict[str, str]:
    """What the latest tasks asked for, as far as this key may see them."""
    tasks = dict.fromkeys(block.labels["task"] for block in blocks[::-1] if block.kind == "claim")
    goals = {}
    for name in list(tasks)[:_LATEST_GOALS]:
        with suppress(InputError, NotPermittedError):
            task = account.task(name).task
            goals[name] = f"{task.goal} {task.purpose}"
    return goals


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
