"""The reads of an account. Each names the power it needs and the type of its answer."""

from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from authority.core.charter.matrix import Permission
from authority.core.format.commands import Lift, Order
from authority.core.format.commands.reports import BySymbol
from authority.core.format.entry import Envelope
from authority.core.format.values import Id, Label, Name, OrderStatus, Reference
from authority.core.reads import views
from authority.core.reads.decision import Decision
from authority.core.reads.outcomes import EventView, FillView, OrderView, Plan, Quote
from authority.core.research.proposals import Filed
from mandate.controls import Frozen
from mandate.numbers import ARITHMETIC, Number, to_decimal
from mandate.roles import Power, Subject, Verb
from mandate.symbols import Symbol, canonical
from mandate.times import Instant

R = TypeVar("R")

Position = Annotated[int, Field(ge=0, lt=2**53)]
Limit = Annotated[int, Field(ge=1, le=100_000)]
PageLimit = Annotated[int, Field(ge=1, le=10_000)]

MAX_ASKED = 1000
# Within the time for which clients and proxies wait for an answer.
MAX_WAIT_SECONDS = 20


class Query(Frozen, Generic[R]):
    kind: ClassVar[str]
    # None where what is needed depends on what is asked.
    needs: ClassVar[Power | None] = None

    @classmethod
    def answer_type(cls) -> Any:
        base: Any = cls.__bases__[0]
        return base.__pydantic_generic_metadata__["args"][0]


class Identity(Query[views.Principal]):
    kind = "identity"


class May(Query[Permission]):
    kind = "may"
    verb: Verb
    subject: Subject
    name: Name | None = None


class ReadMatrix(Query[views.Matrix]):
    kind = "matrix"
    needs = ("observe", "mandate")


class ReadMandate(Query[views.MandateView]):
    kind = "mandate"
    needs = ("observe", "mandate")


class ReadStatus(Query[views.Status]):
    kind = "status"
    needs = ("observe", "book")


class ReadFeed(Query[views.Feed]):
    kind = "feed"
    needs = ("observe", "book")


class ReadLifts(Query[tuple[Lift, ...]]):
    """What a resume would lift."""

    kind = "lifts"
    needs = ("observe", "book")
    only: Literal["halt"] | Position | None = None


class ReadIncidents(Query[tuple[views.Incident, ...]]):
    kind = "incidents"
    needs = ("observe", "book")
    limit: Limit = 1000


class ReadOrder(Query[OrderView | None]):
    kind = "order"
    needs = ("observe", "book")
    id: Reference


class ReadOrders(Query[tuple[OrderView, ...]]):
    """Oldest first: the earliest `after` an entry, and without that the latest."""

    kind = "orders"
    needs = ("observe", "book")
    status: OrderStatus | None = None
    symbol: Symbol | None = None
    after: Position | None = None
    before: Position | None = None
    limit: PageLimit = 100


class ReadFills(Query[tuple[FillView, ...]]):
    """Paged as orders are."""

    kind = "fills"
    needs = ("observe", "book")
    order: Reference | None = None
    symbol: Symbol | None = None
    after: Position | None = None
    before: Position | None = None
    limit: PageLimit = 100


def _spelling(text: str) -> str:
    canonical(text)
    return text


class ReadQuotes(Query[dict[str, Quote]]):
    kind = "quotes"
    needs = ("observe", "book")
    symbols: Annotated[
        tuple[Annotated[str, Field(max_length=128), AfterValidator(_spelling)], ...],
        Field(max_length=MAX_ASKED),
    ] = ()


class ReadEvents(Query[tuple[EventView, ...]]):
    """Each event needs the power to observe what it is about. `wait` is in seconds."""

    kind = "events"
    after: Position = 0
    wait: Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS)] = 0
    limit: PageLimit = 1000


class ReadLatestEvents(Query[tuple[EventView, ...]]):
    """The latest events `before` an entry, oldest first."""

    kind = "latest_events"
    before: Position | None = None
    limit: PageLimit = 100


def _share(value: object) -> object:
    if isinstance(value, str) and value.strip().endswith("%"):
        return to_decimal(value.strip()[:-1]).scaleb(-2, ARITHMETIC)
    # Arithmetic on floats leaves more places than a number may have.
    return round(value, 12) if isinstance(value, float) else value


class ReadPlan(Query[Plan]):
    """A weight is a share of equity: 0.3 or "30%"."""

    kind = "plan"
    needs = ("observe", "book")
    weights: Annotated[
        BySymbol[Annotated[Number, BeforeValidator(_share)]], Field(max_length=MAX_ASKED)
    ]


class CheckOrder(Query[Decision]):
    kind = "check"
    order: Order


class ReadTasks(Query[tuple[views.TaskView, ...]]):
    """The latest tasks, oldest first. Without the power to observe tasks: one's own."""

    kind = "tasks"
    task: Id | None = None
    workflow: Id | None = None
    limit: Limit = 100


class ReadEvidence(Query[tuple[views.Item, ...]]):
    """The latest items that match, oldest first. A summary matches through its origins."""

    kind = "evidence"
    needs = ("observe", "evidence")
    id: Reference | None = None
    symbol: Symbol | None = None
    task: Id | None = None
    since: Instant | None = None
    words: Annotated[tuple[Label, ...], Field(max_length=32)] = ()
    limit: Limit = 1000
    headings: bool = False


class ReadProposals(Query[tuple[Filed, ...]]):
    kind = "proposals"
    needs = ("observe", "evidence")
    id: Reference | None = None
    status: Literal["open", "adopted", "dismissed"] | None = None
    limit: Limit = 1000


# The rest are answered from the store, as the lines that the gate signed.


class ReadEntries(Query[tuple[str, ...]]):
    kind = "entries"
    needs = ("observe", "log")
    after: Position = 0
    limit: Annotated[int, Field(ge=1, le=1000)] = 200


class ReadPermit(Query[str | None]):
    kind = "permit"
    needs = ("observe", "book")
    entry: Position


class ReadLineage(Query[tuple[str, ...]]):
    """The entries that made roster and mandate: from the account id they prove the gate's key."""

    kind = "lineage"
    needs = ("observe", "mandate")


class ReadCheckpoint(Query[Envelope]):
    kind = "checkpoint"
    needs = ("observe", "log")


QUERIES: dict[str, type[Query[Any]]] = {
    query.kind: query
    for query in (
        *(Identity, May, ReadMatrix, ReadMandate, ReadStatus, ReadFeed, ReadIncidents, CheckOrder),
        *(ReadLifts, ReadTasks, ReadEvidence, ReadProposals),
        *(ReadOrder, ReadOrders, ReadFills, ReadQuotes, ReadEvents, ReadLatestEvents, ReadPlan),
        *(ReadEntries, ReadPermit, ReadLineage, ReadCheckpoint),
    )
}
