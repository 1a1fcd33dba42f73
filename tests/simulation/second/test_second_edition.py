from collections import Counter

from authority.core.trading import exits
from authority.scenarios import load_scenarios, run_scenario
from mandate.controls import MEASURES
from tests.simulation.run import reach, simulate
from tests.simulation.second.mandates import TOPICS

# Each of these must both refuse an order and let one pass.
RULES = """
    ceiling.account ceiling.exposure ceiling.net_exposure ceiling.position ceiling.instruments
    ceiling.risk ceiling.volatility ceiling.order floor.order ceiling.orders ceiling.replacements
    ceiling.turnover ceiling.open_orders ceiling.entries floor.cash floor.position floor.exposure
    ceiling.loss ceiling.profit ceiling.drawdown floor.equity ceiling.stops ceiling.losses
    ceiling.position_age allow deny.symbol deny.short deny.market require.limit require.stop
    require.reward require.price require.facts require.wait hours closed require.flat expired
    approval
"""
PARTS = """
    side:long side:short side:buy side:sell bound:money bound:equity bound:percent bound:units
    bound:count bound:seconds window:day window:week window:month window:rolling window:since
    window:position window:row scope:for scope:except each:instrument each:sector above daily_close
    up_to when:equity when:drawdown when:loss when:profit including_exits then:warn then:hold
    then:pause then:halt then:close ceiling.cash wait:exit wait:entry wait:loss wait:reversing
"""
CANCELS = "ceiling.account ceiling.loss ceiling.order_age require.agent require.flat expired"
ENDS = "window:day window:position then:pause"
REFUSALS = "halted closing waiting reduce_only invalid conflict authority step equity.missing"
KINDS = """
    order check replace cancel protect close closing approve reject amend halt resume prices fill
    closed replaced statement transfer income split correct tick facts
"""
WORDS = [*RULES.split(), *PARTS.split(), "wait:same order"]
WANTED = {
    *(f"{word} {did}" for word in WORDS for did in ("acts", "passes")),
    *(f"{word} cancels" for word in CANCELS.split()),
    *(f"{word} ends" for word in ENDS.split()),
    *(f"{kind} accepted" for kind in KINDS.split()),
    *RULES.split(),
    *REFUSALS.split(),
    *("then:close recovers", "then:warn warns", "order held", "protect held"),
}


def test_every_measure_has_a_case():
    codes = {title.replace(" ", ".", 1).replace(" ", "_") for title in MEASURES}
    assert codes - {wanted.split()[0] for wanted in WANTED} == set()


def test_gate_and_model_agree(caplog):
    """One account about each topic, and then those that reach something that is still missing."""
    seen = Counter()
    for seed in range(400):
        missing = WANTED - set(seen)
        if seed < len(TOPICS) or (missing and missing & reach(seed, count=50, edition=2)):
            scenario = simulate(seed, seen, count=50, edition=2)
            assert scenario is None, f"\n{scenario}"
    assert WANTED - set(seen) == set()
    assert not caplog.records, "a snapshot was ignored, so it was not put to the test"


def test_a_planted_fault_gives_a_short_scenario(monkeypatch, tmp_path):
    path = tmp_path / "found.yaml"
    with monkeypatch.context() as patch:
        patch.setattr(exits, "shrinking", lambda *_: ())
        found = (simulate(seed, count=30, edition=2) for seed in range(20))
        path.write_text(next(filter(None, found)))
        (scenario,) = load_scenarios(path)
        assert len(scenario.steps) <= 8
        assert not run_scenario(scenario)
    assert run_scenario(scenario)
