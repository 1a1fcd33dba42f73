"""What must make no difference to an answer."""

from collections import Counter
from decimal import ROUND_UP, Context, Inexact, Rounded, getcontext, localcontext
from random import Random

from authority import audit
from tests.properties.worlds import answer, story, table_for


def test_the_order_of_a_mandates_lines(tmp_path):
    random, seen = Random(0), Counter()

    def shuffled(text):
        lines = text.splitlines(keepends=True)
        return "".join(random.sample(lines, len(lines)))

    for seed in range(3000, 3012):
        world, steps = story(seed)
        with (
            table_for(world, tmp_path / f"{seed}a") as table,
            table_for(world, tmp_path / f"{seed}b", shuffled(world.text)) as other,
        ):
            for step in steps:
                twin = dict(step)
                if amend := step.get("amend"):
                    twin["amend"] = amend | {"mandate": shuffled(amend["mandate"])}
                first, second = table.play(step), other.play(twin)
                assert answer(first) == answer(second), (seed, step)
                lines = [[each.line for each in said.violations] for said in (first, second)]
                seen["moved"] += lines[0] != lines[1]
                seen["several"] += len(first.rules) > 1
            states = table.state(), other.state()
            # A trip is named by its line's number, which has moved.
            assert len(states[0].pop("tripped")) == len(states[1].pop("tripped"))
            assert states[0] == states[1]
    assert seen["moved"] > 30 and seen["several"] > 10


def test_the_callers_decimal_context(tmp_path):
    hostile = Context(prec=1, rounding=ROUND_UP, Emax=2, Emin=-2, traps=[Inexact, Rounded])
    seen = Counter()
    for seed in range(4000, 4010):
        world, steps = story(seed)
        with (
            table_for(world, tmp_path / f"{seed}a") as table,
            localcontext(hostile) as context,
            table_for(world, tmp_path / f"{seed}b") as other,
        ):
            for step in steps:
                with localcontext(Context()):
                    first, status = table.play(step), table.auditor.status()
                second = other.play(step)
                assert (answer(first), status.controls) == (
                    answer(second),
                    other.auditor.status().controls,
                )
                if first.fit is not None:
                    assert str(first) == str(second)
                    seen["fit"] += bool(first.fit)
                seen["reopen"] += "reopen" in step
            assert table.state() == other.state()
            audit.export(other.auditor, tmp_path / "log.jsonl")
            assert audit.verify(tmp_path / "log.jsonl")
            assert getcontext() is context and not any(context.flags.values())
    assert seen["fit"] > 5 and seen["reopen"] > 5
