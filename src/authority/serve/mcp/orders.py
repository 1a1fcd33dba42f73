"""The tools that trade: check, submit, replace, cancel, abstain, and propose for more room."""

from authority.core.format import commands as c
from authority.core.format.values import Hex32, Id, Note, OrderId, Reference, Side
from authority.core.reads.views import Principal
from authority.serve.mcp.answers import answer
from authority.serve.mcp.arguments import Arguments, Exact
from authority.serve.mcp.tool import Caller, Reply, Tool
from mandate.symbols import Symbol

_HELD = (
    "It waits for an owner's approval, reserves nothing, and lapses after 15 minutes. Do not send"
    " it again: `context` shows it while it is held or open."
)


class Terms(Arguments):
    side: Side
    quantity: Exact
    """Units of the instrument, never an amount of money. A string such as "0.125" is exact."""
    symbol: Symbol
    """As NVDA or BTC/USD."""
    limit: Exact | None = None
    """The limit price. Without it this is a market order."""
    trigger: Exact | None = None
    """The price that sets off a stop order."""
    stop_loss: Exact | None = None
    """The price of an attached exit on the losing side."""
    take_profit: Exact | None = None
    """The price of an attached exit on the winning side."""
    evidence: c.Ids = ()
    """The ids of accepted tasks that back the order."""
    note: Note = ""
    """Your reason, for the log."""
    context: Hex32 | None = None
    """The digest that the `context` tool gave, to record what you saw."""

    def order(self, order_id: str | None) -> c.Order:
        return c.Order(id=order_id, **{name: getattr(self, name) for name in Terms.model_fields})


class Check(Terms):
    record: bool = True
    """Whether the check is written to the log."""


class Submit(Terms):
    id: OrderId
    """A name that you choose for this order and never give to another, as nvda-0309-1. To retry,
    send the same id with the same terms."""
    repeat_of: OrderId | None = None
    """Only to place a second order just like a recent one on purpose: the id of that one."""


class Replace(Arguments):
    id: Id
    """A new name that you choose for this request. To retry, send the same id and terms."""
    order: Reference
    """The id of your open order."""
    quantity: Exact | None = None
    """The new unfilled quantity. What has filled already comes on top of it."""
    limit: Exact | None = None
    """The new limit price."""
    repeat_of: Id | None = None
    """Only to ask for the same change a second time on purpose: the id of the first request."""


class Cancel(Arguments):
    order: Reference
    """The id of your open or held order. An attached exit is ID/exit."""


class Abstain(Arguments):
    symbol: Symbol
    reason: Note
    """Why you do not trade."""


class Propose(Arguments):
    text: Note
    """What you ask the owners for, and why."""
    control: Note | None = None
    """The mandate statement that you would like, as: ceiling account $15,000"""


def check(caller: Caller, given: Check) -> Reply:
    only = "This was a check: nothing is reserved or placed."
    return answer(
        caller.account.check(given.order(None), record=given.record),
        accepted=f"{only} The order would pass now; `submit` places it.",
        refused=f"{only} The order would not pass.",
        held=f"{only} The order would wait for an owner's approval.",
        dry_run=True,
    )


def submit(caller: Caller, given: Submit) -> Reply:
    return answer(
        caller.repeats.submit(given.id, given.order(given.id), given.repeat_of),
        accepted=f"The order {given.id} is admitted and goes to the venue. That is not yet a fill.",
        refused="Nothing was placed. Send a mended order under a new id, or `abstain`.",
        held=_HELD,
    )


def replace(caller: Caller, given: Replace) -> Reply:
    body = c.Replace(order=given.order, quantity=given.quantity, limit=given.limit)
    return answer(
        caller.repeats.replace(given.id, body, given.repeat_of),
        accepted="The venue is asked for the change. Until it answers, the order counts at the"
        " higher quantity and price of the two.",
        refused="The order is unchanged. A mended request needs a new id.",
        held=f"The order stands as it was, and the change is not made yet. {_HELD}",
    )


def cancel(caller: Caller, given: Cancel) -> Reply:
    return answer(
        caller.account.cancel(given.order),
        accepted="A held order has lapsed. An open one stays reserved, and can still fill, until"
        " the venue reports it closed.",
        refused="Nothing was cancelled. `context` lists the open and held orders.",
    )


def abstain(caller: Caller, given: Abstain) -> Reply:
    return answer(
        caller.repeats.once(c.Abstain(symbol=given.symbol, reason=given.reason), given.symbol),
        accepted="Your abstention is in the log.",
        refused="Nothing was recorded as an abstention.",
    )


def propose(caller: Caller, given: Propose) -> Reply:
    decision = caller.repeats.once(c.Propose(text=given.text, control=given.control))
    return answer(
        decision,
        accepted=f"It is filed for the owners as {decision.id}. The mandate has not changed, and"
        " does not unless they sign an amendment.",
        refused="Nothing was filed.",
    )


def _trades(principal: Principal) -> bool:
    return c.Order.needs in principal.powers


def _proposes(principal: Principal) -> bool:
    # A worker's requests come in its submissions, where they are tied to a task.
    return principal.role == "agent" and c.Propose.needs in principal.powers


TOOLS = (
    Tool(
        "check",
        "Ask whether an order would pass now. It reserves and places nothing. A refusal names each"
        " broken control, and `fit`, the largest quantity that would pass.",
        Check,
        check,
        _trades,
        read_only=True,
    ),
    Tool(
        "submit",
        "Place an order, if the mandate allows it. The outcome is accepted, refused or held for an"
        " owner. An order is never resized: after a refusal, send `fit` or less under a new id, or"
        " abstain. If no answer comes, repeat the call with the same id; it cannot trade twice.",
        Submit,
        submit,
        _trades,
    ),
    Tool(
        "replace",
        "Change the unfilled quantity or the limit of your open order. The new terms are checked"
        " like an order, and one change at a time can be pending at the venue.",
        Replace,
        replace,
        _trades,
    ),
    Tool(
        "cancel",
        "Ask the venue to cancel your order. No control refuses this. The order's headroom comes"
        " back only when the venue reports it closed.",
        Cancel,
        cancel,
        _trades,
    ),
    Tool(
        "abstain",
        "Record that you chose not to trade an instrument, and why.",
        Abstain,
        abstain,
        _trades,
    ),
    Tool(
        "propose",
        "Ask the owners to amend the mandate. This changes nothing: go on within the mandate in"
        " force until `context` shows another.",
        Propose,
        propose,
        _proposes,
    ),
)
