"""A second implementation of an account, as naive as can be, that answers scenario steps.

It shares no code with the gate but the compiled mandate. Call it in a wide decimal context.
"""

from dataclasses import replace
from datetime import timedelta

from tests.simulation.mandates import compiled
from tests.simulation.model import orders, owners, reports
from tests.simulation.model.book import Book, spelled
from tests.simulation.model.controls import Answer, Refused
from tests.simulation.steps import VALIDITY, kind_of, signers_of


def _dispatch(model, signers, request):
    model.tasks[request["task"]] = {"symbol": request["symbol"]}


def _submit(model, signers, request):
    task = _task(model, request["task"])
    task["observed"], task["received"] = request["claims"][0]["observed"], model.now


def _accept(model, signers, task_id):
    task = _task(model, task_id)
    findings = {
        "claim.future": task["observed"] > task["received"],
        "claim.stale": model.now - min(task["observed"], task["received"]) > timedelta(minutes=15),
    }
    if any(findings.values()):
        raise Refused(*filter(findings.get, findings))
    task["accepted"] = True


def _task(model, task_id):
    if task_id not in model.tasks:
        raise Refused("unknown")
    return model.tasks[task_id]


# For each kind of step: what answers it, and the power that it needs.
KINDS = {
    act.__name__.lstrip("_"): (act, power.split())
    for power, acts in [
        ("propose orders", [orders.order, orders.check, orders.replace, orders.cancel]),
        ("amend mandate", [owners.amend, owners.halt, owners.resume, orders.approve]),
        ("amend mandate", [owners.enroll, owners.revoke]),
        ("report book", [reports.prices, reports.fill, reports.closed, reports.replaced]),
        ("report book", [reports.statement, reports.transfer]),
        ("execute tasks", [_dispatch, _accept]),
        ("propose evidence", [_submit]),
    ]
    for act in acts
}


class Model:
    def __init__(self, text, cast, start):
        self.permanent, self.temporary, self.version = compiled(text), None, 1
        self.roster = {role: role for role in ("owner", "agent", "worker", "venue", "auditor")}
        self.roster |= cast
        self.clock = self.logged = start
        self.book = Book()
        self.history = [(start, "mandate", self.permanent)]
        self.halts, self.fills, self.answered, self.once_held = [], [], [], []
        self.held, self.tasks, self.labelled = {}, {}, {}
        self.incidents = self.arrivals = 0

    @property
    def now(self):
        return max(self.clock, self.logged)

    @property
    def mandate(self):
        if self.temporary and self.now < self.temporary[1]:
            return self.temporary[0]
        return self.permanent

    @property
    def owners(self):
        return [name for name, role in self.roster.items() if role == "owner"]

    def resolve(self, symbol):
        return self.mandate.resolve(spelled(symbol))

    def may(self, name, verb, subject):
        return name in self.roster and (verb, subject) in self.mandate.powers(self.roster[name])

    def play(self, step):
        self.clock = step.get("at", self.clock)
        self.arrivals += 1
        if "resend" in step:
            step, signed, command_id = self.labelled[step["resend"]]
        else:
            signed, command_id = self.now, self.arrivals
            if "order" in step:
                command_id = step["order"]["id"]
            if "amend" in step:
                step = step | {"amend": {"base": self.version} | step["amend"]}
            self.labelled[step.get("as")] = (step, signed, command_id)
        try:
            answer = self._answer(step, signed, command_id)
        except Refused as refusal:
            answer = Answer("refused", frozenset(refusal.args))
        return (
            answer
            if self.may(signers_of(step)[0], "observe", "book")
            else replace(answer, fit=None)
        )

    def state(self):
        book, mandate = self.book, self.mandate
        return {
            "version": self.version,
            "exposure": sum(book.exposures(mandate, book.open_orders()).values()),
            "positions": book.positions(),
            "cash": book.cash(),
            "equity": book.equity(mandate),
            "incidents": self.incidents,
        }

    def _answer(self, step, signed, command_id):
        kind, signers = kind_of(step), signers_of(step)
        if step.get("tamper") or any(name not in self.roster for name in signers):
            raise Refused("signature")
        signers = [name for name in signers if name in self.owners] or signers[:1]
        if self.now > signed + VALIDITY:
            raise Refused("command.expired")
        content = step[kind]
        if kind == "order":
            content = content | {"symbol": spelled(content["symbol"])}
        earlier = [each for each in self.answered if each[0] == command_id]
        for _, sender, request, answer in earlier:
            if (sender, request) == (signers[0], content):
                return answer
        if kind != "check":
            self.logged = self.now
        taken = command_id in self.book.orders or command_id in self.once_held
        if taken or any(sender == signers[0] for _, sender, *_ in earlier):
            raise Refused("duplicate")
        act, power = KINDS[kind]
        try:
            if not self.may(signers[0], *power):
                raise Refused("authority")
            answer = act(self, signers, step[kind]) or Answer()
        except Refused as refusal:
            answer = Answer("refused", frozenset(refusal.args))
        if kind != "check" and "quorum" not in answer.rules:
            self.answered.append((command_id, signers[0], content, answer))
        return answer
