"""Plays scenario steps on a real gate, signed as `authority test` would sign them."""

import itertools

from authority import Account, Envelope, Key, Order
from authority.client.founding import found_account
from authority.client.link import LocalLink
from authority.core.format.commands import BODIES, order_command_id
from authority.gate.folder import keyring
from authority.gate.gate import Gate
from authority.log import envelopes
from authority.store.sqlite import open_sqlite
from tests.desk import ROLES
from tests.simulation.mandates import compiled
from tests.simulation.steps import VALIDITY, kind_of, signers_of

FIGURES = ("exposure", "cash", "equity", "incidents")
LONE_FIELDS = {
    "prices": "prices",
    "cancel": "order",
    "halt": "level",
    "revoke": "name",
    "accept": "task",
    "closed": "order",
    "closing": "symbol",
    "facts": "facts",
}


class Table:
    """Besides a scenario's keys, a step may have `snapshot`: save one before the step."""

    def __init__(self, path, text, cast, start, edition=1):
        self.edition = edition
        self.now, self.gate_key, self.labelled = start, Key.generate(), {}
        self.ids = itertools.count()
        roles = {role: role for role in ROLES} | cast
        self.keys = {name: Key.generate() for name in roles}
        self.store = open_sqlite(path, create=True, durable=False)
        members = {name: (role, self.keys[name]) for name, role in roles.items()}
        self.id = found_account(self.store, text, members, self.gate_key, start, edition)
        self.reopen()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.store.close()

    def reopen(self):
        self.gate = Gate(self.store, self.id, keyring([self.gate_key]), clock=lambda: self.now)
        self.auditor = self.account("auditor")

    def key(self, name):
        if name not in self.keys:
            self.keys[name] = Key.generate()
        return self.keys[name]

    def account(self, name):
        return Account(LocalLink(self.gate), self.key(name))

    def play(self, step):
        self.now = step.get("at", self.now)
        if step.get("snapshot"):
            self.gate.save_snapshot()
        if step.get("reopen"):
            self.reopen()
        kind = kind_of(step)
        if kind == "resend":
            return self.gate.send(self.labelled[step[kind]])
        if kind == "check":
            unlogged = self.account(signers_of(step)[0]).check(Order(**step[kind]))
            if self.edition == 1:
                return unlogged
            logged = self.gate.send(self._signed(kind, step[kind], signers_of(step)))
            assert (logged.violations, logged.fit) == (unlogged.violations, unlogged.fit), unlogged
            return logged
        envelope = self._signed(kind, step[kind], signers_of(step))
        if step.get("tamper"):
            envelope = Envelope(payload=envelope.payload + " ", signatures=envelope.signatures)
        if "as" in step:
            self.labelled[step["as"]] = envelope
        return self.gate.send(envelope)

    def state(self):
        status = self.auditor.status()
        figures = {name: getattr(status, name) for name in FIGURES}
        positions = {each.symbol: each.quantity for each in status.positions}
        return figures | {
            "positions": positions,
            "version": self.gate.charter().latest.number,
            "tripped": sorted({each.line for each in status.trips}),
            "warned": sorted({each.line for each in status.warned}),
            "closing": sorted(each.symbol for each in status.closes),
            "stops": {x.symbol: {"quantity": x.quantity, "price": x.price} for x in status.stops},
            "cancelling": sorted(x.id for x in status.orders if x.cancel_requested),
        }

    def _signed(self, kind, fields, signers):
        body = BODIES[kind](**self._body(kind, fields)).model_dump_json(exclude_none=True)
        command_id = order_command_id(fields["id"]) if kind == "order" else str(next(self.ids))
        expires = self.gate.now() + VALIDITY
        payload = envelopes.command_payload(self.id, command_id, kind, expires, body)
        signatures = [envelopes.signature(payload, self.key(name)) for name in signers]
        return Envelope(payload=payload, signatures=signatures)

    def _body(self, kind, fields):
        match kind:
            case "dispatch":
                return fields | {"to": "worker", "goal": "Research"}
            case "amend":
                text = fields["mandate"]
                usual = {"base": self.gate.charter().latest.number, "reason": "A test"}
                return usual | fields | {"text": text, "mandate": compiled(text)}
            case "resume":
                request = {"reason": fields} if isinstance(fields, str) else fields
                return request | {"stop": self.auditor.status().stop}
            case "tick":
                return {}
            case "close" if isinstance(fields, str):
                return {"all": True} if fields == "all" else {"symbol": fields}
            case "income":
                return {"source" if key == "kind" else key: fields[key] for key in fields}
            case "halt" | "closed" if isinstance(fields, dict):
                return fields
            case "approve" | "reject":
                held = {each.id: each.hash for each in self.auditor.status().held}
                return {"order": fields, "hash": held.get(fields, "0" * 64)}
            case "enroll":
                return fields | {"key": self.key(fields["name"]).public}
        return {LONE_FIELDS[kind]: fields} if kind in LONE_FIELDS else fields
