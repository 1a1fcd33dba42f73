"""What an answer to an order promises."""

from collections import Counter
from decimal import Decimal

from authority import Order
from tests.properties.worlds import played
from tests.simulation.steps import signers_of

CEILINGS = "account exposure position instruments orders turnover loss drawdown"


def test_an_admitted_entry_leaves_every_ceiling_satisfied(tmp_path):
    seen = Counter()
    for table, step, decision in played(range(1000, 1040), tmp_path):
        if not ("order" in step and decision) or decision.replayed:
            continue
        status, mandate = table.auditor.status(), table.auditor.mandate().compiled
        (order,) = (each for each in status.orders if each.id == decision.id)
        if order.reducing:
            seen["reducing"] += 1
            continue
        assert status.exposure <= status.ceiling, step
        controls = {control.line: control for control in mandate.controls}
        for gauge in status.controls:
            scope = getattr(controls.get(gauge.line), "scope", None)
            if scope and (order.symbol in mandate.members(scope.names)) != (scope.mode == "for"):
                continue
            # A ceiling on each instrument shows the fullest one, which a mark may have passed.
            concerned = gauge.symbol in (None, order.symbol)
            if gauge.rule.startswith("ceiling.") and gauge.used is not None and concerned:
                assert gauge.used <= gauge.bound, (step, gauge)
                seen.update([gauge.rule, "to the brim" if gauge.used == gauge.bound else ""])
    wanted = [*(f"ceiling.{name}" for name in CEILINGS.split()), "reducing", "to the brim"]
    assert [name for name in wanted if not seen[name]] == []


def test_fit_passes_and_no_step_more_does(tmp_path):
    seen = Counter()
    for table, step, decision in played(range(2000, 2030), tmp_path):
        request = step.get("order") or step.get("check")
        if not request or decision.fit is None or decision.replayed:
            continue
        order, mandate = Order(**request), table.auditor.mandate().compiled
        declared = mandate.instrument(order.symbol)
        whole = order.quantity % 1 == 0
        grain = (declared and declared.step) or Decimal(1 if whole else "1e-8")
        sender = table.account(signers_of(step)[0])

        def passes(quantity, request=request, sender=sender):
            smaller = Order(**request | {"id": None, "quantity": quantity})
            return sender.check(smaller).outcome != "refused"

        assert decision.fit < order.quantity and decision.fit % grain == 0, step
        assert not decision.fit or passes(decision.fit), step
        larger = (decision.fit + grain * more for more in range(1, 20))
        assert not any(passes(each) for each in larger if each <= order.quantity), step
        seen[grain if decision.fit else "nothing fits"] += 1
    assert seen[1] > 20 and seen["nothing fits"] > 20 and seen[Decimal("1e-8")]
    assert seen.keys() & {Decimal(2), Decimal("0.5"), Decimal("0.25")}
