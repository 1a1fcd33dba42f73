from collections import Counter
from decimal import Decimal

import pytest

from authority.core.book.orders import BookOrder
from authority.core.controls.watch import Watch
from authority.scenarios import load_scenarios, run_scenario
from tests.simulation.run import simulate

RULES = """
    signature command.expired duplicate authority quorum stale unknown invalid conflict symbol
    currency step price.missing equity.missing ceiling.account ceiling.exposure ceiling.position
    ceiling.order ceiling.instruments ceiling.orders ceiling.turnover ceiling.loss ceiling.drawdown
    floor.cash allow deny.symbol deny.short deny.market require.limit require.stop require.price
    require.evidence hours expired halted approval
"""
KINDS = """
    order check replace cancel approve amend halt resume enroll revoke resend accept prices fill
    closed replaced statement transfer
"""


def test_gate_and_model_agree(caplog):
    seen = Counter()
    for seed in range(50):
        scenario = simulate(seed, seen)
        assert scenario is None, f"\n{scenario}"
    wanted = [*RULES.split(), *(f"{kind} accepted" for kind in KINDS.split()), "replace held"]
    assert [name for name in wanted if not seen[name]] == []
    assert not caplog.records, "a snapshot was ignored, so it was not put to the test"


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (BookOrder, "most", property(lambda order: (order.replacement or order).quantity)),
        (Watch, "figure", lambda watch, part, now, present=False: Decimal(0)),
    ],
    ids=["a pending replacement frees at once", "a loss never trips"],
)
def test_a_planted_fault_gives_a_short_scenario(owner, name, fault, monkeypatch, tmp_path):
    path = tmp_path / "found.yaml"
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, fault)
        path.write_text(next(filter(None, (simulate(seed, count=40) for seed in range(100)))))
        (scenario,) = load_scenarios(path)
        assert len(scenario.steps) <= 8
        assert not run_scenario(scenario)
    assert run_scenario(scenario)
