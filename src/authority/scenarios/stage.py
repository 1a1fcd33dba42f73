"""A scenario's account: its cast, its clock, and its steps as signed commands."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Any

from authority.client.account import Account
from authority.client.founding import found_account
from authority.client.link import LocalLink
from authority.core.format.commands import BODIES, order_command_id, task_command_id
from authority.core.format.entry import NO_HASH, Envelope
from authority.core.reads.decision import Decision
from authority.gate.folder import LOG, keyring
from authority.gate.gate import Gate
from authority.log import envelopes
from authority.log.keys import Key
from authority.scenarios.loading import STRANGER
from authority.scenarios.model import Scenario, Step
from authority.store.sqlite import open_sqlite
from mandate import MandateError, compile_mandate
from mandate.times import parse_duration, to_instant

_VALIDITY = timedelta(days=1)


class Stage:
    def __init__(self, scenario: Scenario, folder: Path) -> None:
        self._now = scenario.start
        self._path = folder / LOG
        self._gate_key = Key.generate()
        self._keys = {name: Key.generate() for name in (*scenario.cast, STRANGER)}
        self._labelled: dict[str, Envelope] = {}
        self._sent = 0
        self._store = open_sqlite(self._path, create=True, durable=False)
        cast = {name: (role, self._keys[name]) for name, role in scenario.cast.items()}
        try:
            self.id = found_account(
                self._store, scenario.mandate, cast, self._gate_key, self._now, scenario.rules
            )
            self._gate = self._open()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._store.close()

    def account(self, name: str) -> Account:
        return Account(LocalLink(self._gate), self._key(name))

    def observer(self) -> Account:
        """The account as an owner sees it. One is always left, whoever was revoked."""
        members = self._gate.charter().by_name.values()
        return self.account(next(member.name for member in members if member.role == "owner"))

    def prepare(self, step: Step) -> None:
        self._now = to_instant((step.at or self._now) + step.wait)
        if step.reopen:
            self._store.close()
            self._store = open_sqlite(self._path, durable=False)
            self._gate = self._open()

    def send(self, step: Step) -> Decision:
        """A malformed command goes to the gate only if the step expects a refusal."""
        newcomer = Key.generate() if step.kind == "enroll" else None
        if step.kind == "resend":
            if step.fields["label"] not in self._labelled:
                raise ValueError(f"no earlier step has `as: {step.fields['label']}`")
            envelope = self._labelled[step.fields["label"]]
        else:
            envelope = self._signed(step, newcomer)
        if step.tamper:
            changed = envelope.payload.replace('"id":"', '"id":"changed-', 1)
            envelope = envelope.model_copy(update={"payload": changed})
        if step.label:
            self._labelled[step.label] = envelope
        decision = self._gate.send(envelope)
        name = step.fields.get("name")
        if newcomer and isinstance(name, str) and (decision or name not in self._keys):
            self._keys[name] = newcomer
        return decision

    def _open(self) -> Gate:
        return Gate(self._store, self.id, keyring([self._gate_key]), clock=lambda: self._now)

    def _key(self, name: str) -> Key:
        if name not in self._keys:
            raise ValueError(f"nobody is named {name}; add it to the cast or enroll it first")
        return self._keys[name]

    def _signed(self, step: Step, newcomer: Key | None) -> Envelope:
        self._sent += 1
        command_id = f"auto-{self._sent}"
        body = self._body(step, command_id, newcomer)
        try:
            # As a client signs it: other spellings of the same order are the same command.
            text = BODIES[step.kind].model_validate(body).signed_form()
        except ValueError:
            if step.expect.outcome != "refused":
                raise
            text = json.dumps(body, separators=(",", ":"))
        if step.kind == "order":
            command_id = order_command_id(str(body["id"]))
        elif step.kind == "dispatch":
            command_id = task_command_id(str(body["task"]))
        expires = self._gate.now() + _VALIDITY
        payload = envelopes.command_payload(self.id, command_id, step.kind, expires, text)
        signatures = tuple(envelopes.signature(payload, self._key(name)) for name in step.by)
        return Envelope(payload=payload, signatures=signatures)

    def _body(self, step: Step, made_up: str, newcomer: Key | None) -> dict[str, Any]:
        fields = dict(step.fields)
        match step.kind:
            case "order" | "fill":
                fields.setdefault("id", made_up)
            case "close" if str(fields["symbol"]) == "all":
                fields["all"] = bool(fields.pop("symbol"))
            case "upgrade":
                fields["rules"] = fields.pop("edition")
            case "tick":
                if fields.pop("when") != "now":
                    raise ValueError("write `tick: now`, and move the clock with at or wait")
            case "income":
                fields["source"] = fields.pop(
                    "kind", "dividend" if "symbol" in fields else "interest"
                )
            case "abstain":
                fields.setdefault("reason", "No reason given")
            case "dispatch":
                fields = {
                    "task": made_up,
                    "turn": made_up,
                    "to": "worker",
                    "goal": "Research",
                } | fields
                if "fresh" in fields:
                    fresh = parse_duration(str(fields.pop("fresh")))
                    fields["fresh_seconds"] = fresh // timedelta(seconds=1)
            case "amend":
                text = fields.pop("mandate", None)
                latest = self._gate.charter().latest.number
                fields = {"text": text, "base": latest, "reason": "No reason given"} | fields
                try:
                    compiled = compile_mandate(str(text or ""), rules=self._gate.charter().edition)
                    fields["mandate"] = compiled.model_dump(mode="json")
                except MandateError:
                    if step.expect.outcome != "refused":
                        raise
            case "resume":
                fields.setdefault("reason", "No reason given")
                fields["stop"] = self.observer().status().stop
            case "approve" | "reject":
                held = (h.hash for h in self.observer().status().held if h.id == fields["order"])
                fields["hash"] = next(held, NO_HASH)
            case "enroll" if newcomer:
                fields["key"] = newcomer.public
        return fields
