"""What the console's buttons do. Each is its fields, the power that it takes, and one call."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

from pydantic import BaseModel

from authority.audit.whatif import what_if
from authority.client import inbox, signing
from authority.client.calls import make
from authority.core.format import commands as c
from authority.core.format import events as e
from authority.core.format.editions import LATEST
from authority.core.format.values import HaltLevel
from authority.core.reads.decision import Decision
from authority.errors import InputError, NotPermittedError
from authority.log import envelopes
from authority.serve.console.signing import Review
from authority.serve.console.site import Site
from authority.serve.console.walk import Walk
from authority.serve.console.wording import count
from mandate import check_mandate
from mandate.times import parse_duration

# `said` is a sentence for the reader, and `sheet` and `html` are parts of a page.
Answer = dict[str, Any]

_MOST_CITED = 256


class Action(BaseModel, extra="forbid", frozen=True):
    # Nothing is asked before a veto, which must get through whenever the gate can take it.
    owners_only: ClassVar[bool] = False

    def run(self, site: Site) -> Answer:
        if self.owners_only and not (allowed := site.account.may("amend", "mandate")):
            raise NotPermittedError(allowed.reason)
        return self.do(site)

    @abstractmethod
    def do(self, site: Site) -> Answer: ...


class Halt(Action):
    level: HaltLevel = "entries"
    reason: str = ""

    def do(self, site: Site) -> Answer:
        return _outcome(site, site.account.halt(self.level, self.reason), "Trading is halted.")


class CloseAll(Action):
    reason: str = ""

    def do(self, site: Site) -> Answer:
        # With no halt, the agent could buy it all back.
        decision = site.account.halt("entries", self.reason or "To close all positions", close=True)
        closes = sum(isinstance(event, e.CloseOrdered) for event in decision.events)
        more = f" Closing {count(closes, 'position')}." if closes else " Nothing new to close."
        return _outcome(site, decision, "Trading is halted." + more)


class Approve(Action):
    order: str
    hash: str

    def do(self, site: Site) -> Answer:
        body = make(c.Approve, order=self.order, hash=self.hash)
        return _outcome(site, site.account.send(body), f"Approved {self.order}.")


class Reject(Approve):
    reason: str = ""

    def do(self, site: Site) -> Answer:
        body = make(c.Reject, order=self.order, hash=self.hash, reason=self.reason)
        return _outcome(site, site.account.send(body), f"Rejected {self.order}.")


class _ByOwner(Action):
    owners_only = True


class Dismiss(_ByOwner):
    """`proposals` are the ids of one request and its repeats, with spaces between."""

    proposals: str

    def do(self, site: Site) -> Answer:
        ids = self.proposals.split()
        if not ids:
            raise InputError("name the proposals to dismiss")
        return _outcome(site, min(site.account.dismiss(ids), key=bool), "Dismissed.")


class Check(_ByOwner):
    text: str

    def do(self, site: Site) -> Answer:
        found = check_mandate(self.text, rules=site.lookout.look().rules)
        return {"diagnostics": [each.model_dump() for each in found]}


class Amend(_ByOwner):
    """`base` is the version that the editor was opened on."""

    text: str
    base: int
    lasts: Literal["", "1h", "4h", "1d", "7d"] = ""

    def do(self, site: Site) -> Answer:
        account = site.account
        view = account.mandate()
        if self.text == view.text and not (self.lasts or view.permanent):
            raise InputError("this is the mandate in force: change a line first")
        until = account.now() + parse_duration(self.lasts) if self.lasts else None
        until = until and until.replace(microsecond=0)
        body = account.amendment(self.text, reason="", until=until)
        return _sheet(site, site.signer.draft(body), overtaken=body.base != self.base)


class Adopt(_ByOwner):
    proposals: str

    def do(self, site: Site) -> Answer:
        account, ids = site.account, self.proposals.split() or [""]
        view = account.mandate()
        text = inbox.proposed_mandate(view, account.proposal(ids[0]))
        body = account.amendment(text, reason="", base=view.latest, proposals=ids[:_MOST_CITED])
        return _sheet(site, site.signer.draft(body))


class Resume(_ByOwner):
    only: Literal["halt"] | int | None = None

    def do(self, site: Site) -> Answer:
        return _sheet(site, site.signer.draft(site.account.resumption("", only=self.only)))


class Upgrade(_ByOwner):
    def do(self, site: Site) -> Answer:
        return _sheet(site, site.signer.draft(c.Upgrade(rules=LATEST)))


class Open(_ByOwner):
    file: str

    def do(self, site: Site) -> Answer:
        return _sheet(site, site.signer.review(self.file))


class Past(_ByOwner):
    """What the amendment in a `file` would have changed among the orders so far."""

    file: str

    def do(self, site: Site) -> Answer:
        outlook = site.lookout.look()
        command, body = signing.review(envelopes.from_dsse(self.file))
        if not isinstance(body, c.Amend):
            raise InputError("only an amendment can be tried on the past")
        mandate = body.mandate
        walked = site.passes.ask(command.payload, lambda raws: what_if(Walk(raws), mandate))
        if walked.answer.done():
            return {"html": site.render("past", outlook, found=walked.answer.result())}
        progress = min(walked.read * 100 // (outlook.status.entry if outlook.status else 1), 99)
        return {"html": site.render("past", outlook, found=None, progress=progress), "again": True}


class Sign(_ByOwner):
    file: str
    reason: str | None = None

    def do(self, site: Site) -> Answer:
        signed = site.signer.sign(self.file, self.reason)
        if signed.decision is None:
            return {"sheet": site.render("pass-on", site.lookout.look(), signed=signed)}
        said = {"amend": "The new mandate is in force.", "resume": "Resumed."}
        answer = _outcome(site, signed.decision, f"Signed. {said.get(signed.kind, 'It is done.')}")
        return answer | {"amended": bool(signed.decision) and signed.kind == c.Amend.kind}


ACTIONS: dict[str, type[Action]] = {
    action.__name__.lower(): action
    for action in (
        *(Halt, CloseAll, Approve, Reject, Dismiss),
        *(Check, Amend, Adopt, Resume, Upgrade, Open, Past, Sign),
    )
}


def _outcome(site: Site, decision: Decision, said: str) -> Answer:
    site.lookout.expire()
    if decision and decision.replayed:
        return {"said": "That was carried out before, so nothing has changed now."}
    if decision:
        return {"said": said}
    return {"error": " ".join(["The gate refused.", *(x.message for x in decision.violations)])}


def _sheet(site: Site, review: Review, *, overtaken: bool = False) -> Answer:
    return {"sheet": site.render("review", site.lookout.look(), review=review, overtaken=overtaken)}
