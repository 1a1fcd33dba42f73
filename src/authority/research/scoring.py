"""Quality per claim, submission and worker. No score changes what anyone may do."""

from dataclasses import dataclass

from authority.client.account import Account
from authority.core.format.records import Evidence, Quality
from authority.core.research.scores import Score, by_submission, by_worker

_LATEST = 100_000


@dataclass(frozen=True)
class Scores:
    """Claims by their id, submissions by the position of their entry, and workers by name."""

    claims: dict[str, Quality]
    submissions: dict[int, Score]
    workers: dict[str, Score]


def scores(account: Account, *, symbol: str | None = None, task: str | None = None) -> Scores:
    """Of the latest 100,000 items. Refused and replaced claims count: a worker did submit them."""
    items = account.evidence(symbol=symbol, task=task, limit=_LATEST)
    claims = [item.record for item in items if isinstance(item.record, Evidence)]
    return Scores(
        claims={claim.id: claim.quality for claim in claims},
        submissions={int(entry): score for entry, score in by_submission(claims).items()},
        workers=by_worker(claims),
    )
