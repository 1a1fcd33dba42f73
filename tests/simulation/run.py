"""Runs one account on gate and model side by side, and shrinks a difference to a scenario."""

import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from decimal import Context, Decimal, localcontext
from pathlib import Path

import yaml

from authority import audit
from tests.simulation import world as first
from tests.simulation.second import world as second
from tests.simulation.steps import kind_of
from tests.simulation.table import Table

STEPS = 100
WORLDS = {1: first.World, 2: second.World}
WIDE = Context(prec=100)


@dataclass
class Difference:
    """`steps` ends with the one that shows it, and each has what the model `expect`s."""

    what: str
    detail: str
    steps: list


def simulate(seed, seen=None, count=STEPS, edition=1):
    """None if gate and model agree and the log verifies, else a scenario that shows why not.

    `seen` counts the outcomes and rules that came up.
    """
    with localcontext(WIDE):
        world = WORLDS[edition](seed)
        found = compare(world, world.model, world.steps(count), Counter() if seen is None else seen)
        return found and scenario(f"seed-{seed}", world, shrink(world, found))


def compare(world, model, steps, seen):
    played = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Table(
            Path(folder, "log.sqlite"), world.text, world.cast, world.start, world.edition
        ) as table,
    ):
        for step in steps:
            kind, answer = kind_of(step), model.play(step)
            expected = {"outcome": answer.outcome, "rules": sorted(answer.rules)}
            if answer.fit is not None and kind in ("order", "check", "replace"):
                expected["fit"] = answer.fit
            if answer.quantity and (kind == "closing" or "notional" in step[kind]):
                expected["quantity"] = answer.quantity
            played.append(step | {"expect": expected})
            seen.update(_met(world, model, step, answer))
            try:
                decision = table.play(step)
                state = table.state()
            except Exception as error:
                return Difference(f"{kind} raises {type(error).__name__}", repr(error), played)
            actual = {"outcome": decision.outcome, "rules": sorted(decision.rules)}
            for name, value in (
                actual | {"fit": decision.fit, "quantity": decision.quantity}
            ).items():
                if expected.get(name, value) != value:
                    return Difference(f"{kind} {name}", f"the gate said {decision}", played)
            for name, value in model.state().items():
                if state[name] != value:
                    played.append({"state": "now", "expect": {name: value}})
                    return Difference(f"{kind} {name}", f"the gate has {state[name]}", played)
        if fault := _audit(table, Path(folder, "log.jsonl")):
            return Difference("audit", fault, played)
    return None


def reach(seed, count, edition):
    """What `simulate` would see in this account, from the model alone and so far sooner."""
    with localcontext(WIDE):
        world, seen = WORLDS[edition](seed), set()
        for step in world.steps(count):
            seen.update(_met(world, world.model, step, world.model.play(step)))
    return seen


def _met(world, model, step, answer):
    lines = model.reached() if world.edition > 1 else ()
    return ["commands", f"{kind_of(step)} {answer.outcome}", *answer.rules, *lines]


def _audit(table, path):
    audit.export(table.auditor, path)
    verification = audit.verify(path, account=table.id)
    return None if verification else str(verification)


def shrink(world, found):
    """Drop steps, their trimmings and mandate lines for as long as the same thing differs."""

    def steps():
        kept = (step for step in found.steps if "state" not in step)
        return [{key: step[key] for key in step if key != "expect"} for step in kept]

    def attempt(shorter, text=None):
        nonlocal found
        before, world.text = world.text, text or world.text
        try:
            again = compare(
                world, type(world.model)(world.text, world.cast, world.start), shorter, Counter()
            )
        except (KeyError, ValueError):  # A step lost the label, task or group that it names.
            again = None
        if again and again.what == found.what:
            found = again
        else:
            world.text = before

    def lines(text):
        # The second model takes every pair to be in the mandate's currencies.
        needed = ("currency",) if world.edition > 1 else ()
        return [x for x in reversed(text.splitlines(keepends=True)) if not x.startswith(needed)]

    for size in (32, 16, 8, 4, 2, 1, 1):
        for at in reversed(range(0, len(steps()), size)):
            attempt(_without(steps(), at, size))
    for line in lines(world.text):
        attempt(steps(), world.text.replace(line, "", 1))
    for at, step in reversed(list(enumerate(steps()))):
        for key in ("at", "reopen", "snapshot", "as", "by"):
            if key in step:
                attempt(
                    [{k: s[k] for k in s if (n, k) != (at, key)} for n, s in enumerate(steps())]
                )
        for line in lines(step["amend"]["mandate"]) if "amend" in step else ():
            shorter = steps()
            if at < len(shorter):
                amend = shorter[at]["amend"]
                shorter[at]["amend"] = amend | {"mandate": amend["mandate"].replace(line, "", 1)}
                attempt(shorter)
    return found


def _without(steps, at, size):
    """The order of a `protect` or a close is named after its entry, which moves up too."""

    def moved(value):
        if isinstance(value, dict):
            return {key: moved(each) for key, each in value.items()}
        named = isinstance(value, str) and re.fullmatch(r"(protect:|close:)(\d+)(.*)", value)
        if named and int(named[2]) > at + 1:
            return f"{named[1]}{int(named[2]) - size}{named[3]}"
        return value

    return steps[:at] + [moved(step) for step in steps[at + size :]]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True

    def decimal(self, value):
        text = f"{value.normalize(WIDE):f}"
        return self.represent_scalar(f"tag:yaml.org,2002:{'float' if '.' in text else 'int'}", text)

    def instant(self, value):
        return self.represent_str(f"{value:%Y-%m-%dT%H:%M:%SZ}")


_Dumper.add_representer(Decimal, _Dumper.decimal)
_Dumper.add_representer(datetime, _Dumper.instant)


def scenario(name, world, found):
    def dump(value, flow):
        return yaml.dump(
            value, Dumper=_Dumper, default_flow_style=flow, sort_keys=False, width=9999
        )

    text = "".join(f"# {line}\n" for line in f"{found.what}: {found.detail}".splitlines())
    text += dump(
        {"name": name, "rules": world.edition, "start": world.start, "cast": world.cast}, None
    )
    text += "mandate: |\n" + "".join(f"  {line}\n" for line in world.text.splitlines())
    text += "steps:\n"
    for step in found.steps:
        if step.get("snapshot"):
            text += "  # The simulator saves a snapshot here, which a scenario cannot.\n"
        step = {key: step[key] for key in step if key != "snapshot"}
        if "amend" in step:
            step["amend"] = step["amend"] | {"mandate": _Quoted(step["amend"]["mandate"])}
        text += "  - " + dump(step, True)
    return text


class _Quoted(str):
    """A mandate's text, kept on one line."""


_Dumper.add_representer(
    _Quoted, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
)
