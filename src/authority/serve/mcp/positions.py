"""The tools that act on whole positions: protect, close, plan and rebalance."""

from authority.core.format import commands as c
from authority.core.reads import words
from authority.core.reads.views import Principal
from authority.serve.mcp.answers import DECISION, answer
from authority.serve.mcp.arguments import Arguments, Exact, Percent
from authority.serve.mcp.orders import HELD, trades
from authority.serve.mcp.tool import Caller, Reply, Tool, sees_book
from mandate.symbols import Symbol

_WAIT_SECONDS = 20


class Protect(Arguments):
    symbol: Symbol
    stop_loss: Exact | None = None
    take_profit: Exact | None = None
    trail: Percent | None = None


class Close(Arguments):
    symbol: str


class Weights(Arguments):
    weights: dict[str, str | float]


def protect(caller: Caller, given: Protect) -> Reply:
    return answer(
        caller.account.send(c.Protect(**dict(given))),
        accepted="The position has new exits, in place of those that it had.",
        refused="The exits are unchanged.",
        held=f"The exits are unchanged so far. {HELD}",
    )


def close(caller: Caller, given: Close) -> Reply:
    return answer(
        caller.account.close_position(given.symbol),
        accepted="Its orders are being cancelled, and then what is held is closed. `events` tells"
        " when it is flat.",
        refused="Nothing is being closed.",
        held=HELD,
    )


def plan(caller: Caller, given: Weights) -> Reply:
    made = caller.account.plan(given.weights)
    lines = [
        f"- {words.terms(order)}: would be {decision.outcome} {', '.join(decision.rules)}".rstrip()
        for order, decision in zip(made.orders, made.decisions, strict=True)
    ]
    passes = "The whole plan would pass: `rebalance` carries it out."
    verdict = made.reason or (passes if lines else "There is nothing to trade.")
    orders = [order.model_dump(mode="json", exclude_defaults=True) for order in made.orders]
    text = "\n".join([f"Nothing was sent. {verdict}", *lines])
    return Reply(text, fields={"passes": bool(made), "orders": orders})


def rebalance(caller: Caller, given: Weights) -> Reply:
    result = caller.account.rebalance(given.weights, wait=_WAIT_SECONDS)
    lines = ["Every order is admitted. That is not yet a fill." if result else str(result)]
    lines += [f"- {decision.outcome}: {decision.id}" for decision in result.decisions]
    lines += [f"- not placed: {words.terms(order)}" for order in result.remaining]
    return Reply("\n".join(lines), not result, {"done": bool(result)}, is_refusal=True)


def _plans(principal: Principal) -> bool:
    return trades(principal) and sees_book(principal)


TOOLS = (
    Tool(
        "protect",
        "Set or move a whole position's stop_loss, take_profit or trail (percent). What you leave"
        " out stays.",
        Protect,
        protect,
        trades,
        "trades",
        DECISION,
    ),
    Tool(
        "close",
        'Cancel your orders in a symbol and close its position. "all" closes everything.',
        Close,
        close,
        trades,
        "trades",
        DECISION,
    ),
    Tool(
        "plan",
        "Show the orders that reach target shares of equity, as AAPL: 0.3, and whether all would"
        " pass. Unnamed holdings go to zero.",
        Weights,
        plan,
        _plans,
        "reads",
        {"passes": {"type": "boolean"}, "orders": {"type": "array"}},
    ),
    Tool(
        "rebalance",
        "Carry out that plan, sales first. If it stops, call it again.",
        Weights,
        rebalance,
        _plans,
        "trades",
        {"done": {"type": "boolean"}},
    ),
)
