"""Writes the fixture of format 1: `python tests/audit/format1/generate.py`.

Every later release must open and verify the files as they are, so never run this after a release.
A new format gets a folder of its own. The keys here guard nothing.
"""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from authority import Account, Key, Order, create_account
from authority.audit import export
from authority.client.link import LocalLink
from authority.core.format.commands import Sending, Transition
from authority.gate.folder import open_gate

MANDATE = """\
mandate "Growth account"
timezone America/New_York
group @tech = AAPL, MSFT, NVDA
allow @tech, SPY
deny short
ceiling account $8,000
ceiling loss $500 per day
ceiling turnover $20,000 per rolling 24h
require approval above $5,000
hours mon-fri 09:30-16:00
require 2 owners
"""
NEWS = "NVDA reported record data centre revenue."


class Clock:
    """Each reading is five seconds later than the one before."""

    def __init__(self):
        self.now = datetime(2026, 3, 9, 14, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(seconds=5)
        return self.now


def write(target):
    """An account in `desk/` with every kind of command, a checkpoint of it, and its export."""
    folder, clock = target / "desk", Clock()
    create_account(folder, MANDATE, cash=20_000, clock=clock).close()
    # Made before the gate opens, which finds its keys in the folder.
    next_gate_key = Key.generate()
    next_gate_key.save(folder / "gate-2.key")
    gate, store = open_gate(folder, clock=clock)
    keys = {path.stem: Key.load(path) for path in (folder / "keys").glob("*.key")}
    owner, agent, worker, venue, auditor = (
        Account(LocalLink(gate), keys[name])
        for name in ("owner", "agent", "worker", "venue", "auditor")
    )
    both = {"cosigners": [keys["owner2"]]}
    with closing(store):
        proposal = _research(agent, worker)
        _trade(owner, agent, venue)
        gate.save_snapshot()
        (target / "checkpoint.json").write_text(auditor.checkpoint())

        wider = MANDATE.replace("$8,000", "$15,000")
        assert agent.amend(wider, reason="The worker is sure.").rules == ["authority"]
        assert owner.amend(wider, reason="Alone.").rules == ["quorum"]
        assert owner.amend(wider, reason="Größer, für März.", proposals=[proposal], **both)
        until = clock.now + timedelta(minutes=3)
        assert owner.amend(MANDATE, reason="Before the news.", until=until, **both)
        assert owner.dismiss(worker.propose("Let me go short.").id, "No.")
        assert owner.enroll("scout", "worker", Key.generate(), **both)
        assert owner.rotate("scout", Key.generate(), **both)
        assert owner.revoke("scout")
        assert owner.rotate("gate", next_gate_key, **both)
        assert owner.halt(reason="The book differs.")
        assert agent.submit(_buy("halted", 1, 120)).rules == ["halted"]
        assert owner.resume("Reconciled.", **both)
        clock.now += timedelta(minutes=5)
        permit = agent.submit(_buy("open", 20, 120)).entry
        assert venue.send(Sending(order="open", permit=permit, executor="desk-1"))
        export(auditor, target / "log.jsonl")
    # Closing the last connection folds the write-ahead log into the one file.
    with closing(sqlite3.connect(folder / "log.sqlite")) as database:
        database.execute("VACUUM")
    for stray in folder.glob("log.sqlite?*"):
        stray.unlink()


def _research(agent, worker):
    sources = {"news": NEWS}
    assert agent.dispatch("t1", symbol="NVDA", goal="Read the news.", turn="7", sources=sources)
    claims = [{"text": NEWS, "source": "news", "quote": NEWS}]
    assert worker.check_draft("t1", claims)
    assert worker.submit_draft("t1", claims)
    assert agent.accept("t1")
    assert agent.send(Transition(task="t1", proposed="return", chosen="return"))
    assert agent.summarise(["t1"], "Revenue is at a record.")
    proposal = worker.propose("Raise the ceiling to $15,000.", control="ceiling account $15,000")
    assert agent.comment(proposal.id, "The evidence is fresh.")
    return proposal.id


def _trade(owner, agent, venue):
    assert venue.report_prices({"NVDA": 120, "AAPL": 200})
    assert agent.check(_buy(None, 100, 120), record=True).fit == 66
    assert agent.submit(_buy("big", 100, 120)).rules == ["ceiling.account"]
    assert agent.submit(_buy("fitted", 50, 120, evidence=["t1"])).outcome == "held"
    assert owner.approve(owner.status().held[0])
    assert venue.report_fill("f1", order="fitted", quantity=20, price=119, fee=1)
    assert venue.report_fill("f2", order="fitted", quantity=30, price=120)
    assert agent.submit(_buy("small", 10, 118))
    assert agent.replace("small", limit=119)
    assert venue.report_replaced("small")
    assert agent.cancel("small")
    assert venue.report_closed("small", filled=0)
    assert agent.abstain("AAPL", "No room.")
    assert venue.report_transfer(1000, id="wire-1")
    assert venue.report_statement(15_019, {"NVDA": {"quantity": 49, "price": 121}})


def _buy(name, quantity, limit, **more):
    return Order(id=name, side="buy", quantity=quantity, symbol="NVDA", limit=limit, **more)


if __name__ == "__main__":
    here = Path(__file__).parent
    shutil.rmtree(here / "desk", ignore_errors=True)
    write(here)
