"""An account at edition 2, as naive as can be, that answers scenario steps.

It shares no code with the gate but the compiled mandate. Call it in a wide decimal context.
"""

from tests.simulation.mandates import compiled
from tests.simulation.model.controls import Answer, Refused
from tests.simulation.second import closes, consequences, exits, orders, reports, watch
from tests.simulation.second.book import Book
from tests.simulation.steps import kind_of, signers_of


def amend(model, sender, request):
    new, until = compiled(request["mandate"]), request.get("until")
    model.permanent, model.temporary = (model.permanent, (new, until)) if until else (new, None)
    model.adopt(new)


def halt(model, sender, request):
    by_agent = model.roster[sender] == "agent"
    modest = request == {"level": "entries"}
    if by_agent and not (modest and ("halt", "entries") in model.mandate.powers("agent")):
        raise Refused("authority")
    model.halts.append(request["level"])
    for order in model.book.open():
        stopped = request["level"] == "all" and model.roster[order.sender] != "owner"
        order.cancelling |= order.is_entry or (stopped and not order.is_exit)
    for symbol in model.book.live() if request.get("close") else ():
        closes.begin(model, symbol, "owner")


def resume(model, sender, request):
    only = request.get("only")
    lines = [watch.name(line) for line in model.lines if only in (None, line.line)]
    lifted = [key for key in model.trips if key[0] in lines]
    if only and not (model.halts if only == "halt" else lifted):
        raise Refused("unknown")
    if only in (None, "halt"):
        model.halts.clear()
    for key in lifted:
        consequences.lift(model, *key)


# Who may send each kind of step, and what answers it.
ACTS = {
    act.__name__: (act, roles.split())
    for roles, acts in {
        "agent owner": [orders.order, orders.check, orders.replace, orders.cancel, exits.protect],
        "agent owner guardian": [closes.close, halt],
        "owner guardian": [orders.approve, orders.reject],
        "owner": [amend, resume],
        "venue": [
            *(reports.prices, reports.fill, reports.closed, reports.replaced, reports.tick),
            *(reports.statement, reports.transfer, reports.income, reports.correct, reports.split),
            closes.closing,
        ],
        "data": [reports.facts],
    }.items()
    for act in acts
}


def _words(line):
    yield watch.code(line)
    if line.kind == "require.wait":
        yield f"wait:{line.after}"
    if line.kind == "limit":
        window = line.window if isinstance(line.window, str | None) else type(line.window).__name__
        said = {
            "side": line.side,
            "bound": line.bound and line.bound.unit,
            "window": window,
            "each": line.each,
        }
        said |= {"scope": line.scope and line.scope.mode, "then": line.action}
        said["when"] = line.when and line.when.measure
        yield from (f"{part}:{word.lower()}" for part, word in said.items() if word)
        yield from (
            x for x in ("above", "daily_close", "up_to", "including_exits") if getattr(line, x)
        )


class Model:
    """Besides the book it has:

    `admissions`, `moments`, `facts`: all that there have been. `fresh` is the first row of the book
    whose consequences are still to be drawn. `starts` says where each measure began, and `idle`
    after which admission each instrument was last flat with no order. `flat` lists the spans of
    `require flat` that have closed positions, and `met` what lines were seen to do. A close is
    `confirmed` once its line is proved passed, and waits for the orders that are `awaited`.
    """

    def __init__(self, text, cast, start):
        self.roster = {role: role for role in ("owner", "agent", "venue")} | cast
        self.permanent, self.temporary = compiled(text), None
        self.now = self.heard = start
        self.book, self.entry, self.incidents = Book(self.permanent), 1, 0
        self.facts, self.admissions, self.moments, self.halts, self.met = [], [], [], [], []
        self.held, self.idle, self.starts, self.trips, self.closes = {}, {}, {}, {}, {}
        self.firsts, self.tripped_at, self.confirmed, self.awaited = {}, {}, {}, {}
        self.warned, self.fresh = set(), 0
        watch.note(self)
        self.adopt(self.permanent)

    def adopt(self, mandate):
        self.mandate, self.lines, self.flat = mandate, mandate.uniform, []
        self.amended = True
        watch.declare(self)
        exits.trim(self, self.book.live())
        consequences.enforce(self)

    def says(self, *codes):
        return [line for line in self.lines if watch.code(line) in codes]

    def is_owner(self, name):
        return self.roster[name] == "owner"

    def may_execute(self, name):
        return ("execute", "orders") in self.mandate.powers(self.roster[name])

    def hold(self, name, sender, act, request):
        self.held[name] = sender, orders.lapse(self), act, request

    @staticmethod
    def kind(order):
        if not order.pending:
            return "order"
        return "enlargement" if order.pending.left > order.left else "replacement"

    def play(self, step):
        kind, (sender,) = kind_of(step), signers_of(step)
        self.now, self.entry = step.get("at", self.now), self.entry + 1
        if self.temporary and self.now >= self.temporary[1]:
            self.temporary = None
            self.adopt(self.permanent)
        consequences.settle(self)
        if self.roster[sender] == "agent":
            self.heard = self.now
        act, roles = ACTS[kind]
        try:
            if self.roster[sender] not in roles:
                raise Refused("authority")
            answer = act(self, sender, step[kind]) or Answer()
        except Refused as refusal:
            return Answer("refused", frozenset(refusal.args))
        if roles == ["venue"] and kind not in ("tick", "closing"):
            watch.note(self)
        consequences.settle(self)
        return answer

    def reached(self):
        """What each rule and each part of the sentence form was seen to do in the last step."""
        met, self.met = self.met, []
        return [f"{word} {did}" for line, did in met for word in _words(line)]

    def state(self):
        book, tripped = self.book, [line for line, _ in self.trips]
        return {
            "positions": book.positions(),
            "cash": book.cash(),
            "equity": book.equity(),
            "tripped": sorted(line.line for line in self.lines if watch.name(line) in tripped),
            "warned": sorted(self.warned),
            "closing": sorted(self.closes),
            "stops": {s: {"quantity": n, "price": p} for s, (n, p) in exits.stops(self).items()},
            "cancelling": sorted(each.id for each in book.open() if each.cancelling),
            "exposure": sum(book.exposure(symbol, book.open()) for symbol in book.live()),
            "incidents": self.incidents,
        }
