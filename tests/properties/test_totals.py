"""The running totals, against sums over the model's whole history."""

from collections import Counter
from decimal import localcontext

from tests.properties.worlds import table_for
from tests.simulation.model import losses
from tests.simulation.model.book import weight
from tests.simulation.run import WIDE
from tests.simulation.world import World


def recomputed(model, control):
    book, mandate = model.book, model.mandate
    scope, orders = getattr(control, "scope", None), book.open_orders()

    def covered(symbol):
        return not scope or (symbol in mandate.members(scope.names)) == (scope.mode == "for")

    def counts(symbol, time):
        within = losses.inside(control.window, time, model.now, mandate.timezone)
        return within and covered(mandate.resolve(symbol))

    match control.kind:
        case "ceiling.account" | "ceiling.exposure":
            return sum(v for s, v in book.exposures(mandate, orders).items() if covered(s))
        case "ceiling.instruments":
            return len(book.live())
        case "ceiling.orders":
            return sum(counts(*each) for each in book.admissions)
        case "ceiling.turnover":
            done = sum(m.value for m in book.moves if m.symbol and counts(m.traded, m.when[0]))
            due = (o for o in orders if covered(o.symbol) and not o.reducing)
            return done + sum(o.quantity * o.price * weight(mandate, o.symbol) for o in due)
        case "ceiling.loss":
            return losses.worst(control.period, model.history, model.now)
    return None


def test_running_totals_equal_a_recomputation(tmp_path):
    seen = Counter()
    for seed in range(5000, 5020):
        with localcontext(WIDE), table_for(world := World(seed), tmp_path / str(seed)) as table:
            for step in world.steps(80):
                world.model.play(step)
                table.play(step)
                used = {gauge.line: gauge.used for gauge in table.auditor.status().controls}
                for control in world.model.mandate.controls:
                    naive = recomputed(world.model, control)
                    # A share of equity has no gauge before the first statement.
                    if naive is not None and world.model.book.statements:
                        assert used[control.line] == naive, (seed, step, control)
                        seen[control.kind] += naive > 0
    assert len(seen) == 6 and min(seen.values()) > 10, seen
