"""The ten rules in Cedar and Casbin, and the three that OpenPit has, each at its fastest.

Policies are compiled, and inputs converted, outside the timed call. The peers get whole cents, and
all but OpenPit get the account's state as an input.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from workload import (
    ALLOW,
    BREACHES,
    CEILING,
    COLLAR_BPS,
    DENY,
    MAX_NOTIONAL,
    MAX_QUANTITY,
    POSITION_CAP,
    TURNOVER,
    Case,
    dollars,
)

RULES = tuple(rule for rule, _ in BREACHES)
SETS = {"allow": ALLOW, "deny": DENY, "sides": ["buy", "sell"], "types": ["limit", "market"]}


class Contender(NamedTuple):
    name: str
    prepare: Callable[[Any], Any]
    call: Callable[[Any], object]
    covers: tuple[str, ...] = RULES
    # `prepare` and `call` take every case at once.
    batch: bool = False

    def inputs(self, cases: list[Case]) -> list[Any]:
        return [self.prepare(cases)] if self.batch else [self.prepare(case) for case in cases]


def arithmetic(p: str) -> list[str]:
    notional = f"{p}qty * {p}price"
    return [
        f"{notional} <= {MAX_NOTIONAL}",
        f"{p}qty <= {MAX_QUANTITY}",
        f"{p}position + {notional} <= {POSITION_CAP}",
        f"{p}exposure + {notional} <= {CEILING}",
        f"{p}turnover + {notional} <= {TURNOVER}",
        f"{p}price * 10000 <= {p}ref * {10_000 + COLLAR_BPS}",
        f"{p}price * 10000 >= {p}ref * {10_000 - COLLAR_BPS}",
    ]


def cedar() -> Iterator[Contender]:
    from cedarpy import Entities, PolicySet, is_authorized, is_authorized_batch

    account = {"type": "Account", "id": "a"}
    entities = Entities.from_json_str(json.dumps([{"uid": account, "attrs": SETS, "parents": []}]))
    tests = [
        "resource.allow.contains(context.symbol)",
        "!resource.deny.contains(context.symbol)",
        "resource.sides.contains(context.side)",
        "resource.types.contains(context.type)",
        *arithmetic("context."),
    ]
    policy = PolicySet.from_str(
        f"permit(principal, action, resource) when {{ {' && '.join(tests)} }};"
    )

    def request(case: Case) -> dict[str, Any]:
        return {
            "principal": {"type": "Agent", "id": "p"},
            "action": {"type": "Action", "id": "trade"},
            "resource": account,
            "context": json.dumps(case._asdict()),
        }

    yield Contender("cedar", request, lambda r: is_authorized(r, policy, entities).allowed)
    yield Contender(
        "cedar_batch",
        lambda cases: [request(case) for case in cases],
        lambda batch: all(r.allowed for r in is_authorized_batch(batch, policy, entities)),
        batch=True,
    )


def casbin() -> Iterator[Contender]:
    from casbin import Enforcer, Model

    tests = ["allow(r.symbol)", "!deny(r.symbol)", "sides(r.side)", "types(r.type)"]
    model = Model()
    model.load_model_from_text(
        f"[request_definition]\nr = {', '.join(Case._fields)}\n[policy_definition]\np = sub\n"
        "[policy_effect]\ne = some(where (p.eft == allow))\n"
        f"[matchers]\nm = {' && '.join([*tests, *arithmetic('r.')])}\n"
    )
    enforcer = Enforcer(model)
    enforcer.logger.disabled = True
    for name, members in SETS.items():
        enforcer.add_function(name, frozenset(members).__contains__)
    yield Contender("casbin", lambda case: case, lambda case: enforcer.enforce(*case))


def openpit() -> Iterator[Contender]:
    import openpit as pit
    from openpit import param
    from openpit.pretrade import policies

    account = param.AccountId.from_int(1)
    limit = policies.OrderSizeLimit(
        max_quantity=param.Quantity(str(MAX_QUANTITY)),
        max_notional=param.Volume(str(dollars(MAX_NOTIONAL))),
    )
    size = policies.build_order_size_limit().broker_barrier(
        policies.OrderSizeBrokerBarrier(limit=limit)
    )
    builder = pit.Engine.builder().no_sync().builtin(policies.build_order_validation())
    engine = builder.builtin(size).builtin(policies.build_spot_funds()).build()
    # Spot funds stands in for the position cap, in shares.
    deposit = pit.AccountAdjustment(
        operation=pit.AccountAdjustmentBalanceOperation(asset="USD"),
        amount=pit.AccountAdjustmentAmount(
            balance=param.AdjustmentAmount.absolute(param.PositionSize("50000"))
        ),
    )
    engine.apply_account_adjustment(account, [deposit])
    caps = [policies.SpotFundsPositionLimitEntry(account, s, param.Quantity("80")) for s in ALLOW]
    engine.configure().spot_funds(policies.SpotFundsBuilder.NAME, position_limits=caps)

    def order(case: Case) -> Any:
        operation = pit.OrderOperation(
            instrument=pit.Instrument(case.symbol, "USD"),
            account_id=account,
            side=param.Side.BUY,
            trade_amount=param.TradeAmount.quantity(str(case.qty)),
            price=param.Price(f"{case.price // 100}.{case.price % 100:02}"),
        )
        return pit.Order(operation=operation)

    covers = ("notional", "qty", "position")
    dry_run = engine.execute_pre_trade_dry_run
    yield Contender("openpit", order, lambda built: dry_run(built).is_pass, covers)
    yield Contender("openpit_build", lambda c: c, lambda c: dry_run(order(c)).is_pass, covers)


def agreeing_peers(cases: list[Case]) -> list[Contender]:
    """Each must pass every compliant order, and refuse the breach of each rule that it covers."""
    contenders = [*cedar(), *casbin(), *openpit()]
    for contender in contenders:
        if not all(map(contender.call, contender.inputs(cases))):
            raise SystemExit(f"{contender.name} refused a compliant order")
        for (rule, _), case in BREACHES.items():
            if rule in contender.covers and contender.call(*contender.inputs([case])):
                raise SystemExit(f"{contender.name} missed the rule {rule}")
    return contenders
