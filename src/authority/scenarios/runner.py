"""Runs one scenario on a new account, compares what it expects, and audits the log it made."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from authority import audit
from authority.core.format.records import Evidence
from authority.core.research import scores
from authority.errors import InputError, NotPermittedError
from authority.research import render_context
from authority.scenarios.loading import located
from authority.scenarios.model import READS, ExpectedStop, Scenario, Step
from authority.scenarios.stage import Stage
from mandate.numbers import plain, to_decimal

_ACCEPTED: dict[str, Any] = {"outcome": "accepted", "rules": frozenset()}
_REFUSED: dict[str, Any] = {"outcome": "refused", "rules": frozenset({"authority"})}


@dataclass(frozen=True)
class Miss:
    """`why` holds the gate's own words, where it refused."""

    line: int
    step: str
    key: str
    expected: str
    actual: str
    why: str = ""

    def __str__(self) -> str:
        text = f"line {self.line}, {self.step}: {self.key}"
        return f"{text}: expected {self.expected}, actual {self.actual}" + (
            f"\n  {self.why}" if self.why else ""
        )


@dataclass(frozen=True)
class Result:
    """Truthy if nothing was missed and the log verified."""

    name: str
    file: Path
    misses: tuple[Miss, ...]

    def __bool__(self) -> bool:
        return not self.misses

    def __str__(self) -> str:
        heading = f"{'pass' if self else 'FAIL'} {self.name} ({self.file})"
        return "\n".join([heading, *map(str, self.misses)]).replace("\n", "\n  ")


def run_scenario(scenario: Scenario, export: str | os.PathLike[str] | None = None) -> Result:
    """`export` is a file to keep the scenario's log in."""
    misses: list[Miss] = []
    with tempfile.TemporaryDirectory() as folder:
        try:
            stage = Stage(scenario, Path(folder))
        except InputError as error:
            raise InputError(f"{scenario.file}:{scenario.line}: {error}") from None
        with closing(stage):
            for step in scenario.steps:
                with located(scenario.file, step.line):
                    stage.prepare(step)
                    if step.kind:
                        misses += _compare(step, _actual(stage, step))
            log = Path(export or Path(folder, "log.jsonl"))
            audit.export(stage.observer(), log)
        if not (verification := audit.verify(log, account=stage.id)):
            misses.append(Miss(scenario.line, "audit", "log", "verified", str(verification)))
    return Result(scenario.name, scenario.file, tuple(misses))


def _actual(stage: Stage, step: Step) -> dict[str, Any]:
    if step.kind in READS:
        try:
            return _ACCEPTED | _read(stage, step)
        except NotPermittedError as error:
            return _REFUSED | {"why": str(error)}
        except InputError as error:
            raise ValueError(str(error)) from None
    decision = stage.send(step)
    return {
        "outcome": decision.outcome,
        "rules": frozenset(decision.rules),
        "fit": decision.fit,
        "quantity": decision.quantity or _asked(step, decision.outcome),
        "claims": decision.claims,
        "proposals": len(decision.proposals),
        "controls": tuple(control for control in decision.proposals if control),
        "why": " ".join(f"{each.rule}: {each.message}" for each in decision.violations),
    }


def _read(stage: Stage, step: Step) -> dict[str, Any]:
    if step.kind == "may":
        verb, _, subject = step.fields["power"].lower().partition(" ")
        permission = stage.account(step.by[0]).may(verb, subject.strip())
        return ({} if permission else _REFUSED) | {"why": permission.reason}
    if step.kind == "evidence":
        return _evidence(stage, step.fields["task"])
    if step.fields["when"] != "now":
        raise ValueError(f"write `{step.kind}: now`, and move the clock with at or wait")
    if step.kind == "context":
        context = render_context(stage.account(step.by[0]))
        others = "\n".join(str(message["content"]) for message in context.messages[1:])
        return {"system": context.system, "others": others}
    status = stage.observer().status()
    positions = {position.symbol: position.quantity for position in status.positions}
    view = stage.observer().mandate()
    named = step.expect.positions or {}
    same = positions == {view.compiled.resolve(s): units for s, units in named.items() if units}
    # A temporary mandate lapses with no new version, so the count of versions stays.
    resolve = view.compiled.resolve
    closing, wanted = frozenset(close.symbol for close in status.closes), step.expect.closing
    stops = {x.symbol: ExpectedStop(quantity=x.quantity, price=x.price) for x in status.stops}
    same_stops = stops == {resolve(s): stop for s, stop in (step.expect.stops or {}).items()}
    return dict(status) | {
        "positions": named if same else positions,
        "version": view.latest,
        "cancelling": frozenset(
            x.id for x in status.orders if x.cancel_requested and not x.closing
        ),
        "closing": wanted if closing == set(map(resolve, wanted)) else closing,
        "tripped": frozenset(trip.line for trip in status.trips),
        "warned": frozenset(warning.line for warning in status.warned),
        "stops": step.expect.stops if same_stops else stops,
    }


def _asked(step: Step, outcome: str) -> Decimal | None:
    """An order in units that passes has the quantity that it asked for."""
    given = step.fields.get("quantity") if step.kind in ("order", "check") else None
    return to_decimal(given) if given and outcome != "refused" else None


def _evidence(stage: Stage, task: str) -> dict[str, Any]:
    view = stage.observer().task(task)
    items = stage.observer().evidence(task=task, limit=100_000)
    claims = [
        item.record
        for item in items
        if isinstance(item.record, Evidence) and item.status != "superseded"
    ]
    tests = scores.Score.model_fields.keys() - {"claims"}
    return {
        "worker": claims[0].worker if claims else view.progress.worker,
        "turn": view.task.turn,
        **{test: tuple(getattr(claim.quality, test) for claim in claims) for test in tests},
    }


def _compare(step: Step, actual: dict[str, Any]) -> Iterator[Miss]:
    why = actual.get("why", "")
    for key, expected in step.expect:
        if key != "outcome" and key not in step.expect.model_fields_set:
            continue
        if key in ("system_has", "system_lacks", "others_have"):
            text = actual.get(key.partition("_")[0], "")
            for part in expected:
                if (part in text) == (key == "system_lacks"):
                    found = "it is there" if part in text else "it is not there"
                    yield Miss(step.line, step.kind, key, repr(part), found)
        elif actual.get(key) != expected:
            yield Miss(step.line, step.kind, key, _shown(expected), _shown(actual.get(key)), why)
            why = ""


def _shown(value: object) -> str:
    match value:
        case None:
            return "nothing"
        case Decimal():
            return plain(value)
        case dict():
            return "{" + ", ".join(f"{key}: {_shown(item)}" for key, item in value.items()) + "}"
        case tuple() | frozenset():
            items = value if isinstance(value, tuple) else sorted(value)
            return f"[{', '.join(map(str, items))}]"
        case ExpectedStop():
            return _shown(dict(value))
    return str(value)
