"""Random accounts with a history, for properties that are checked on the gate itself."""

from collections import Counter
from decimal import localcontext

from tests.simulation.run import WIDE
from tests.simulation.table import Table
from tests.simulation.world import World


def story(seed, count=60):
    """A world and all its steps."""
    with localcontext(WIDE):
        world, steps = World(seed), []
        for step in world.steps(count):
            world.model.play(step)
            steps.append(step)
    return world, steps


def table_for(world, path, text=None):
    return Table(path, text or world.text, world.cast, world.start)


def played(seeds, folder, count=60):
    """Each step of each seed's story, with its decision and the table just after it."""
    for seed in seeds:
        world, steps = story(seed, count)
        with table_for(world, folder / f"{seed}.sqlite") as table:
            for step in steps:
                yield table, step, table.play(step)


def answer(decision):
    return decision.outcome, Counter(each.rule for each in decision.violations), decision.fit
