from collections import Counter

import pytest

from authority.venues.keeper import Keeper
from tests.simulation.wayward.judge import Broken
from tests.simulation.wayward.run import simulate

MET = """enter accepted, sell accepted, replace accepted, shed accepted, shed refused,
    protect accepted, close accepted, restart, try_stops, split, end, correct,
    incident exit.ended"""


def test_nothing_that_the_agent_does_breaks_the_promise():
    seen = Counter()
    for seed in range(14):
        simulate(seed, seen)
    assert [name for name in MET.split(",") if not seen[" ".join(name.split())]] == []


@pytest.mark.parametrize("name", ["_trim", "_watch"], ids=["exits never shrink", "no stop is held"])
def test_a_planted_fault_breaks_it(name, monkeypatch):
    monkeypatch.setattr(Keeper, name, lambda *_: None)
    with pytest.raises(Broken):
        for seed in range(14):
            simulate(seed, Counter())
