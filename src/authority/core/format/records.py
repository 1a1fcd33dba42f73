"""What research leaves behind. None of it has authority, and all of it names its origin."""

from authority.core.format.values import Answer
from mandate.controls import Frozen
from mandate.times import Instant


class Origin(Frozen):
    worker: str
    task: str | None = None
    turn: str | None = None
    symbol: str | None = None


class Quality(Frozen):
    """A mechanical test of one claim. No score changes what anyone may do."""

    timely: Answer
    instrument: Answer
    supported: Answer


class Evidence(Frozen):
    """One claim with its provenance.

    `observed` is the time that counts: the `stated` one or else the time it was `received`, and
    never later than its source's. `brought` marks a source that the worker supplied itself.
    A `private` claim cites a private source, which its time and scores would tell of.
    """

    id: str
    text: str
    worker: str
    task: str
    turn: str | None = None
    symbol: str
    observed: Instant
    stated: Instant | None = None
    received: Instant
    source: str | None = None
    source_digest: str | None = None
    brought: bool = False
    private: bool = False
    quote: str | None = None
    occurrence: int | None = None
    place: str
    quality: Quality

    @property
    def origins(self) -> tuple[Origin, ...]:
        return (Origin(worker=self.worker, task=self.task, turn=self.turn, symbol=self.symbol),)


class Summary(Frozen):
    """Derived from other items: it has all their origins and the oldest of their times, and is
    `private` if any of them is.
    """

    id: str
    text: str
    author: str
    of: tuple[str, ...]
    origins: tuple[Origin, ...]
    observed: Instant
    received: Instant
    private: bool = False


class Proposal(Frozen):
    """A request to amend the mandate. It changes nothing."""

    id: str
    text: str
    control: str | None = None
    origin: Origin
    received: Instant


class Sentence(Frozen):
    """A span of a worker's text as the sorter read it, or the whole of structured claim `claim`."""

    claim: int | None = None
    start: int = 0
    end: int = 0
    proposal: bool = False
    control: str | None = None


class Sorting(Frozen):
    """The sorter's output. It is recorded, so that a better sorter cannot upset an old log."""

    version: str
    sentences: tuple[Sentence, ...]
