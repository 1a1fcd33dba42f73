"""Orders, replacements, cancels and approvals."""

from datetime import timedelta

from tests.simulation.model.book import Order, Terms
from tests.simulation.model.controls import Answer, Refused, Trial


def check(model, signers, request):
    return _enter(model, signers[0], request, dry=True)


def order(model, signers, request):
    answer = _enter(model, signers[0], request)
    if answer.outcome == "held":
        model.held[request["id"]] = (signers[0], model.now, _enter, request)
        model.once_held.append(request["id"])
    return answer


def replace(model, signers, request):
    answer = _replace(model, signers[0], request)
    if answer.outcome == "held":
        model.held[request["order"]] = (signers[0], model.now, _replace, request)
    return answer


def cancel(model, signers, order_id):
    if order_id in waiting(model) and order_id not in model.book.orders:
        _may_touch(model, signers[0], model.held[order_id][0])
    else:
        _open(model, signers[0], order_id)
    model.held.pop(order_id, None)


def approve(model, signers, order_id):
    if order_id not in waiting(model):
        raise Refused("unknown")
    sender, _, judge, request = model.held[order_id]
    if model.mandate.quorum > 1 and set(signers) == {sender}:
        raise Refused("quorum")
    del model.held[order_id]
    if not model.may(sender, "propose", "orders"):
        raise Refused("authority")
    return judge(model, sender, request, approved=True)


def waiting(model):
    return [
        order_id
        for order_id, (sender, time, judge, _) in model.held.items()
        if sender in model.roster
        and model.now - time < timedelta(minutes=15)
        and (judge is _enter or model.book.counted(model.book.orders[order_id]).quantity)
    ]


def _may_touch(model, sender, whose):
    if sender != whose and model.roster[sender] != "owner":
        raise Refused("authority")


def _open(model, sender, order_id):
    found = model.book.orders.get(order_id)
    if not found or found.closed or not model.book.counted(found).quantity:
        raise Refused("unknown")
    _may_touch(model, sender, found.sender)
    return found


def _enter(model, sender, request, dry=False, approved=False):
    request = request | {"symbol": model.resolve(request["symbol"])}
    if any(task not in model.tasks for task in request.get("evidence", ())):
        raise Refused("unknown")
    trial, quantity = Trial(model, sender, request), request["quantity"]
    answer = _judge(trial, sender, quantity, approved, lambda less: False)
    if answer.outcome == "accepted" and not dry:
        terms = Terms(quantity, trial.limit, trial.price, trial.counted(quantity).reducing)
        placed = Order(request["id"], sender, trial.symbol, trial.side, terms, request)
        placed.admitted = model.now
        model.book.orders[placed.id] = placed
        model.book.admissions.append((trial.symbol, model.now))
    return answer


def _replace(model, sender, request, approved=False):
    found = _open(model, sender, request["order"])
    if found.is_exit:
        raise Refused("invalid")
    if found.pending:
        raise Refused("conflict")
    original = model.book.counted(found)
    quantity = request.get("quantity", original.quantity)
    limit = request.get("limit", found.terms.limit)
    total = model.book.filled(found.id) + quantity

    def only_lowers(less):
        return limit == found.terms.limit and less < original.quantity

    trial = Trial(model, sender, found.request | {"symbol": found.symbol, "limit": limit}, original)
    if only_lowers(quantity):
        trial.screen_step(quantity, quantity <= trial.closable)
        model.held.pop(found.id, None)
        found.pending = Terms(total, limit, found.terms.price, found.terms.reducing)
        return Answer()
    answer = _judge(trial, sender, quantity, approved, only_lowers)
    if answer.outcome == "accepted":
        found.pending = Terms(total, limit, trial.price, trial.counted(quantity).reducing)
        model.book.admissions.append((found.symbol, model.now))
        model.held.pop(found.id, None)
    return answer


def _judge(trial, sender, quantity, approved, only_lowers):
    trial.screen(quantity)
    if rules := trial.failures(quantity):
        fit = trial.fit(quantity, lambda less: only_lowers(less) or not trial.failures(less))
        return Answer("refused", rules, fit)
    counted = trial.counted(quantity)
    bounds = [c.amount for c in trial.controls(counted) if c.kind == "approval"]
    large = any(trial.value(counted) > bound for bound in bounds)
    if not approved and (large or not trial.model.may(sender, "execute", "orders")):
        return Answer("held", frozenset({"approval"}))
    return Answer()
