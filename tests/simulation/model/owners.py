"""Amendments, the roster, halts and resumes."""

from tests.simulation.mandates import compiled
from tests.simulation.model import losses
from tests.simulation.model.book import is_option
from tests.simulation.model.controls import Refused
from tests.simulation.model.reports import take_equity


def amend(model, signers, request):
    new, until = compiled(request["mandate"]), request.get("until")
    _needs_quorum(model, signers)
    if new.quorum > len(model.owners):
        raise Refused("quorum")
    if request["base"] != model.version:
        raise Refused("stale")
    if until and until <= model.now:
        raise Refused("invalid")
    old = model.permanent
    lasting = ("quorum", "currencies", "timezone", "instruments")
    if until and any(getattr(old, name) != getattr(new, name) for name in lasting):
        raise Refused("conflict")
    if new.currency != old.currency or any(_changes(old, new, s) for s in model.book.live()):
        raise Refused("conflict")
    model.version += 1
    model.permanent, model.temporary = (old, (new, until)) if until else (new, None)
    model.book.rename(new.resolve)
    take_equity(model)
    model.history.append((model.now, "mandate", new))


def halt(model, signers, level):
    model.halts.append(level)


def resume(model, signers, reason):
    _needs_quorum(model, signers)
    model.halts.clear()
    for control in model.mandate.controls:
        if losses.measure_of(control) and losses.tripped(control, model.history, model.now):
            model.history.append((model.now, "restart", losses.measure_of(control)))


def enroll(model, signers, request):
    _needs_quorum(model, signers)
    if request["name"] in model.roster:
        raise Refused("conflict")
    model.roster[request["name"]] = request["role"]


def revoke(model, signers, name):
    if name not in model.roster:
        raise Refused("unknown")
    if name in model.owners:
        _needs_quorum(model, signers)
        if len(model.owners) <= model.mandate.quorum:
            raise Refused("quorum")
    del model.roster[name]


def _needs_quorum(model, signers):
    if len(set(signers) & set(model.owners)) < model.mandate.quorum:
        raise Refused("quorum")


def _changes(old, new, symbol):
    was = old.instrument(symbol)
    if was and any(new.resolve(alias) != new.resolve(symbol) for alias in was.aliases):
        return True
    if is_option(symbol) and not (was and was.multiplier):
        return False
    return old.multiplier(symbol) != new.multiplier(symbol)
