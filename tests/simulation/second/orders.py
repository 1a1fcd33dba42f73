"""Orders, replacements, cancels and approvals."""

from dataclasses import replace as changed
from datetime import timedelta

from tests.simulation.model.book import ZERO
from tests.simulation.model.controls import Answer, Refused
from tests.simulation.second import exits
from tests.simulation.second.book import Order
from tests.simulation.second.trial import Trial, priced


def check(model, sender, request):
    return order(model, sender, request | {"id": ""}, dry=True)


def order(model, sender, request, approved=False, dry=False):
    fields = {key: request[key] for key in request if key not in ("quantity", "notional")}
    asked = Order(sender=sender, left=request.get("quantity"), price=ZERO, time=model.now, **fields)
    asked = priced(model.book, asked)
    asked.left = asked.left or _units_for(model.book, asked, request["notional"])
    trial = Trial(model, asked)
    answer = trial.answer(approved)
    if answer.outcome == "accepted" and not dry:
        model.admissions.append(("order", changed(trial.asked)))
        model.book.orders.append(trial.asked)
    if answer.outcome == "held" and not dry:
        model.hold(asked.id, sender, order, request | {"quantity": asked.left})
    return answer if answer.outcome == "refused" else changed(answer, quantity=asked.left)


def _units_for(book, asked, notional):
    if not asked.price:
        raise Refused("price.missing")
    step = book.grain(asked.symbol)
    if not (steps := notional // (asked.price * book.multiplier(asked.symbol) * step)):
        raise Refused("invalid")
    return steps * step


def replace(model, sender, request, approved=False):
    former = _open(model, sender, request["order"])
    if former.is_exit or former.closes:
        raise Refused("invalid")
    if former.pending:
        raise Refused("conflict")
    terms = {
        "left": request.get("quantity", former.left),
        "limit": request.get("limit", former.limit),
    }
    asked = changed(former, sender=sender, time=model.now, **terms)
    asked = priced(model.book, asked)
    trial = Trial(model, asked, former)
    if trial.only_lowers():
        trial.screen_step()
        former.pending = changed(former, left=asked.left)
        model.held.pop(former.id, None)
        return Answer()
    answer = trial.answer(approved)
    if answer.outcome == "accepted":
        model.admissions.append((model.kind(trial.counted), changed(trial.asked)))
        former.pending = trial.asked
        model.held.pop(former.id, None)
    if answer.outcome == "held":
        model.hold(former.id, sender, replace, request)
    return answer


def cancel(model, sender, order_id):
    if order_id in waiting(model) and not model.book.find(order_id):
        _may_touch(model, sender, model.held[order_id][0])
    else:
        found = _open(model, sender, order_id)
        if found.is_exit:
            exits.judge_cancel(model, sender, found)
        found.cancel()
    model.held.pop(order_id, None)


def approve(model, signer, order_id):
    if order_id not in waiting(model):
        raise Refused("unknown")
    sender, _, act, request = model.held.pop(order_id)
    return act(model, sender, request, approved=True)


def reject(model, signer, order_id):
    if order_id not in waiting(model):
        raise Refused("unknown")
    del model.held[order_id]


def waiting(model):
    return [
        order_id
        for order_id, (_, lapses, act, _) in model.held.items()
        if model.now < lapses and (act is not replace or model.book.find(order_id).most)
    ]


def lapse(model):
    return model.now + timedelta(seconds=model.mandate.approval_seconds)


def _may_touch(model, sender, whose):
    if sender != whose and model.roster[sender] != "owner":
        raise Refused("authority")


def _open(model, sender, order_id):
    found = model.book.find(order_id)
    if not found or not found.most:
        raise Refused("unknown")
    _may_touch(model, sender, found.sender)
    return found
