"""The tools that trade: check, submit, replace, cancel, abstain, and propose for more room."""

from authority.core.format import commands as c
from authority.core.format.values import Hex32, Id, Note, OrderId, Reference, Side, TimeInForce
from authority.core.reads.views import Principal
from authority.core.reads.words import fate
from authority.serve.mcp.activity import FATE, order_block
from authority.serve.mcp.answers import DECISION, ORDER_DECISION, answer
from authority.serve.mcp.arguments import Arguments, Exact, Percent
from authority.serve.mcp.tool import Caller, Reply, Tool
from mandate.symbols import Symbol

HELD = (
    "It waits for an owner's approval, reserves nothing, and lapses without one. Do not send it"
    " again: `events` tells what becomes of it."
)


class Terms(Arguments):
    side: Side
    symbol: Symbol
    quantity: Exact | None = None
    notional: Exact | None = None
    limit: Exact | None = None
    trigger: Exact | None = None
    stop_loss: Exact | None = None
    take_profit: Exact | None = None
    trail: Percent | None = None
    reduce_only: bool = False
    time_in_force: TimeInForce = "gtc"
    evidence: c.Ids = ()
    note: Note = ""
    context: Hex32 | None = None

    def order(self, order_id: str | None) -> c.Order:
        return c.Order(id=order_id, **{name: getattr(self, name) for name in Terms.model_fields})


class Check(Terms):
    record: bool = True


class Submit(Terms):
    id: OrderId
    """A new name of your choice."""
    repeat_of: OrderId | None = None
    """The id of a recent order that you mean to place a second time."""


class Replace(Arguments):
    id: Id
    """A new name for this request."""
    order: Reference
    quantity: Exact | None = None
    limit: Exact | None = None
    repeat_of: Id | None = None


class Cancel(Arguments):
    order: Reference


class Abstain(Arguments):
    symbol: Symbol
    reason: Note


class Propose(Arguments):
    text: Note
    control: Note | None = None
    """As: ceiling account $15,000"""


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
    decision, ended = caller.repeats.submit(given.id, given.order(given.id), given.repeat_of)
    reply = answer(
        decision,
        accepted=f"The order {given.id} is admitted and goes to the venue. That is not yet a fill.",
        refused="Nothing was placed. Send a mended order under a new id, or `abstain`.",
        held=HELD,
    )
    if decision.replayed and decision.outcome != "refused":
        return _with_present_fate(caller, reply, given.id)
    if ended:
        earlier = f"Your earlier order on these terms came to nothing:\n{order_block(ended)}"
        return reply._replace(text=f"{reply.text}\n{earlier}")
    return reply


def _with_present_fate(caller: Caller, reply: Reply, order_id: str) -> Reply:
    """The first answer is old news once the venue or an owner has spoken."""
    order = caller.repeats.fate(order_id)
    if order is None:
        return reply
    text = (
        f"You made this call before, and nothing happened again. The order is now {fate(order)}.\n"
        f"{order_block(order)}"
    )
    fields = {**(reply.fields or {}), **order.model_dump(mode="json", include=FATE)}
    return Reply(text, fields=fields)


def replace(caller: Caller, given: Replace) -> Reply:
    body = c.Replace(order=given.order, quantity=given.quantity, limit=given.limit)
    return answer(
        caller.repeats.replace(given.id, body, given.repeat_of),
        accepted="The venue is asked for the change. Until it answers, the order counts at the"
        " higher quantity and price of the two.",
        refused="The order is unchanged. A mended request needs a new id.",
        held=f"The order stands as it was, and the change is not made yet. {HELD}",
    )


def cancel(caller: Caller, given: Cancel) -> Reply:
    return answer(
        caller.account.cancel(given.order),
        accepted="A held order has lapsed. An open one stays reserved, and can still fill, until"
        " the venue reports it closed.",
        refused="Nothing was cancelled. `orders` lists the open and held orders.",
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


def trades(principal: Principal) -> bool:
    return c.Order.needs in principal.powers


def _proposes(principal: Principal) -> bool:
    # A worker's requests come in its submissions, where they are tied to a task.
    return principal.role == "agent" and c.Propose.needs in principal.powers


TOOLS = (
    Tool(
        "check",
        "Ask whether an order would pass now, with the arguments of `submit`. It places nothing,"
        " and is logged unless record is false.",
        Check,
        check,
        trades,
        gives=ORDER_DECISION,
    ),
    Tool(
        "submit",
        "Place an order: quantity in units, or notional in money. No limit means market; a trigger"
        " makes a stop order. stop_loss, take_profit and trail (percent) attach exits. Use"
        " reduce_only to sell what has exits. evidence names accepted tasks, context is the digest"
        " from `context`. If refused, send `fit` or less under a new id, or abstain. If no answer"
        " comes, repeat it with the same id: it cannot trade twice.",
        Submit,
        submit,
        trades,
        "trades",
        ORDER_DECISION,
    ),
    Tool(
        "replace",
        "Change the unfilled quantity or the limit of your open order.",
        Replace,
        replace,
        trades,
        "trades",
        DECISION,
    ),
    Tool(
        "cancel",
        "Ask to cancel your order. It can fill until the venue confirms.",
        Cancel,
        cancel,
        trades,
        "trades",
        DECISION,
    ),
    Tool("abstain", "Record why you do not trade.", Abstain, abstain, trades, gives=DECISION),
    Tool(
        "propose",
        "Ask the owners to amend the mandate. This changes nothing.",
        Propose,
        propose,
        _proposes,
        gives=DECISION,
    ),
)
