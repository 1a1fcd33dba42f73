"""Owners, agents and workers who make up scenario steps, looking only at the model."""

from datetime import timedelta
from decimal import Decimal
from random import Random

from tests.simulation import mandates
from tests.simulation.mandates import COMMON, RARE
from tests.simulation.model import losses, orders
from tests.simulation.model.account import Model
from tests.simulation.steps import kind_of
from tests.simulation.venue import Venue, some_price

WAITS = [1, 1, 30, 59, 60, 60, 61, 300, 840, 899, 900, 1800, 3600, 3600, 86400, -1, -60, -3600]


class World:
    """Each step that `steps` gives must be played on `model` before the next is asked for."""

    edition = 1

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.start = random.choice(mandates.STARTS)
        self.cast = {"partner": "owner", "rival": "agent"}
        self.header = mandates.header(random, owners=2)
        self.density = random.choice([0.04, 0.06, 0.08, 0.12, 0.2])
        self.text = mandates.text(self.header, mandates.controls(random, self.start, self.density))
        self.model = Model(self.text, self.cast, self.start)
        self.venue = Venue(random, self.model)
        self.symbols = random.sample(COMMON, random.randint(1, 4))
        self.pace = random.choice([0.05, 0.15, 0.4])
        self.headers = {}
        self.count, self.placed, self.labels, self.gone = 0, [], [], []

    def steps(self, count):
        random = self.random
        queue = [self.venue.prices(COMMON), self.venue.statement()]
        queue = [step for step in queue if random.random() < 0.92]
        acts = {
            self.order: 34,
            self.venue.step: 28,
            self.venue.prices: 3,
            self.replace: 12,
            self.cancel: 2,
            self.research: 1.5,
            self.resend: 2,
            self.amend: 3,
            self.halt: 0.6,
            self.roster: 0.7,
        }
        while self.count < count:
            if not queue:
                pressing = {
                    self.approve: 20 if orders.waiting(self.model) else 1,
                    self.resume: 8 if self.model.halts else 2,
                }
                weights = acts | pressing
                made = random.choices(list(weights), list(weights.values()))[0]()
                queue = [made] if isinstance(made, dict) else made or []
                continue
            self.count += 1
            step, permanent = self._dressed(queue.pop(0)), self.model.permanent
            yield step
            if "amend" in step and self.model.permanent is not permanent:
                self.header = self.headers[step["amend"]["mandate"]]

    def order(self):
        random, positions = self.random, self.model.book.positions()
        symbol = random.choice(self.symbols if random.random() < 0.9 else RARE)
        side, quantity = random.choice(["buy", "buy", "sell"]), self._quantity()
        if positions and random.random() < 0.3:
            symbol, held = random.choice(sorted(positions.items()))
            side = "sell" if held > 0 else "buy"
            quantity = random.choice([abs(held), abs(held), abs(held) + 2, quantity, quantity])
        if random.random() < 0.1:
            symbol = symbol.lower().replace("/", "-").replace(".", "_")
        request = {"side": side, "quantity": quantity, "symbol": symbol}
        kinds = {control.kind for control in self.model.mandate.controls}
        against = positions.get(self.model.resolve(symbol), 0) * (1 if side == "buy" else -1) < 0
        exits = 0.03 if against else 0.85 if "require.stop" in kinds else 0.2
        chances = {"limit": 0.75, "trigger": 0.1, "take_profit": exits / 4}
        request |= {name: some_price(random) for name in chances if random.random() < chances[name]}
        if random.random() < exits:
            away = random.choice([5, 5, 5, 10, 1, 0, -5]) * (1 if side == "buy" else -1)
            request["stop_loss"] = request.get("limit", Decimal(100)) - away
        if self.model.tasks and random.random() < 0.8:
            request["evidence"] = list(self.model.tasks)[-3:]
        sender = random.choices(["agent", "rival", "owner", "worker"], [20, 2, 5, 1])[0]
        by = {} if sender == "agent" else {"by": sender}
        if random.random() < 0.25:
            return {"check": request} | by
        if self.placed and random.random() < 0.04:
            earlier = random.choice(self.placed)
            return {"order": random.choice([earlier, request | {"id": earlier["id"]}])} | by
        self.placed.append({"id": f"o{self.count}"} | request)
        return {"order": self.placed[-1]} | by

    def replace(self):
        if order_id := self._order_id():
            terms = {"quantity": self._quantity(), "limit": some_price(self.random)}
            names = self.random.choice([["quantity"], ["quantity"], ["limit"], list(terms)])
            request = {"order": order_id} | {name: terms[name] for name in names}
            return {"replace": request} | self._toucher(order_id)

    def cancel(self):
        if order_id := self.random.choice([self._order_id(), *orders.waiting(self.model)]):
            return {"cancel": order_id} | self._toucher(order_id)

    def approve(self):
        among = orders.waiting(self.model) if self.random.random() < 0.9 else list(self.model.held)
        if among:
            return {
                "approve": self.random.choice(among),
                "by": self.random.choice(self.model.owners),
            }

    def research(self):
        task = f"t{self.count}"
        observed = self.model.now - timedelta(minutes=self.random.choice([0, 0, 0, 14, 15, 16]))
        claim = {"text": "Volume is rising.", "observed": observed}
        steps = [
            {"dispatch": {"task": task, "symbol": self.random.choice(self.symbols)}},
            {"submit": {"task": task, "claims": [claim]}},
            {"accept": task},
        ]
        return steps[: self.random.choice([3, 3, 3, 2])]

    def resend(self):
        return self.labels and {"resend": self.random.choice(self.labels[-3:])}

    def amend(self):
        random, header, request = self.random, list(self.header), {}
        if random.random() < 0.35:
            request["until"] = self.model.now + timedelta(seconds=random.choice([0, 60, 900, 3600]))
        if random.random() < (0.15 if request else 0.6):
            line = random.randrange(len(header))
            header[line] = mandates.header(random, owners=random.choice([2, 2, 3]))[line]
        if random.random() < 0.05:
            request["base"] = max(1, self.model.version + random.choice([-1, 1]))
        controls = mandates.controls(random, self.model.now, self.density)
        request["mandate"] = mandates.text(header, controls)
        self.headers[request["mandate"]] = header
        return {"amend": request, "by": self._owners()}

    def halt(self):
        level = self.random.choice(["entries", "all"])
        return {"halt": level, "by": self.random.choice(self.model.owners)}

    def resume(self):
        return {"resume": "all clear", "by": self._owners()}

    def roster(self):
        extra = [name for name in self.model.roster if name not in ("agent", "worker", "venue")]
        extra = [name for name in extra if name not in ("owner", "auditor")]
        if extra and self.random.random() < 0.5:
            self.gone.append(self.random.choice(extra))
            return {"revoke": self.gone[-1], "by": self._owners()}
        role = self.random.choice(["owner", "owner", "agent", "venue"])
        return {"enroll": {"name": f"{role}{self.count}", "role": role}, "by": self._owners()}

    def _quantity(self):
        if self.random.random() < 0.15:
            return Decimal(self.random.choice(["0.5", "2.5", "7.25", "12.5", "3.333"]))
        return Decimal(self.random.choice([1, 2, 2, 4, 5, 5, 6, 10, 10, 12, 20, 30, 60]))

    def _order_id(self):
        among = [each.id for each in self.model.book.open_orders()]
        if self.random.random() < 0.07:
            among = [each["id"] for each in self.placed]
        return self.random.choice(among) if among else None

    def _toucher(self, order_id):
        order = self.model.book.orders.get(order_id)
        sender = order.sender if order else "agent"
        return {"by": self.random.choices([sender, "owner", "rival"], [16, 3, 1])[0]}

    def _owners(self):
        count = self.model.mandate.quorum if self.random.random() < 0.85 else 1
        signers = self.random.sample(self.model.owners, count)
        if self.random.random() < 0.1:
            signers.insert(self.random.randrange(2), self.random.choice(["agent", signers[0]]))
        return signers

    def _dressed(self, step):
        """The step with a clock jump, a reopening, or the wrong signer, now and then."""
        random, model, kind = self.random, self.model, kind_of(step)
        if random.random() < self.pace:
            step["at"] = model.clock + timedelta(seconds=random.choice(WAITS))
            if random.random() < 0.15:
                period = random.choice(["day", "day", "day", "week", "month"])
                turn = losses.window(period, model.now, model.mandate.timezone)[1]
                step["at"] = turn - timedelta(seconds=random.choice([0, 0, 1]))
        if random.random() < 0.03:
            step["reopen"] = True
        if random.random() < 0.03:
            step["snapshot"] = True
        if kind in ("resend", "dispatch", "submit", "accept"):
            return step
        if random.random() < 0.03:
            step["by"] = random.choice([*model.roster, *self.gone, "stranger"])
        if kind in ("order", "replace", "amend", "transfer", "fill", "halt"):
            if random.random() < 0.01:
                step["tamper"] = True
            elif random.random() < 0.2:
                self.labels.append(f"s{self.count}")
                step["as"] = self.labels[-1]
        return step
