"""Writes the corpus of edition 1. It runs only against commit bf570fc, from that checkout's root:

    PYTHONPATH=.:THIS_FOLDER python THIS_FOLDER/generate.py

The files are frozen: a later edition gets a corpus of its own. The keys guard nothing.
"""

import hashlib
import itertools
import json
import lzma
import sqlite3
import tempfile
from contextlib import closing
from decimal import localcontext
from pathlib import Path

import stories
import texts
from authority.folder import keyring
from authority.log.sqlite import open_sqlite
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from authority import Key
from authority.gate import Gate
from authority.scenarios import load_scenarios, run_scenario
from mandate import MandateError, compile_mandate
from tests.simulation.run import WIDE
from tests.simulation.table import Table
from tests.simulation.world import World

HERE = Path(__file__).parent
SIMULATIONS = [(seed, 130) for seed in range(1000, 1036)] + [(2000, 600), (2001, 600)]
STORED = {"seed-2000", "seed-1001", "exits_reopened", "trips", "rotation", "research"}


def key(number):
    seed = hashlib.sha256(b"corpus %d" % number).digest()
    return Key(Ed25519PrivateKey.from_private_bytes(seed))


class Recorder:
    """Notes what one account's gates are asked, at what time, and what they answer."""

    def __init__(self):
        self.accounts = []
        send, check = Gate.send, Gate.check

        def sending(gate, envelope):
            decision = send(gate, envelope)
            logged = decision.entry is not None and not decision.replayed
            self._note(gate, decision, {} if logged else {"send": envelope.model_dump()})
            return decision

        def checking(gate, by, order, fresh=True):
            decision = check(gate, by, order, fresh)
            self._note(gate, decision, {"check": json.loads(order.signed_form()), "by": by})
            return decision

        Gate.send, Gate.check = sending, checking
        Key.generate = lambda: key(next(self.keys))

    def record(self, name, play, *arguments):
        self.keys, self.log, self.calls = itertools.count(), [], []
        play(*arguments)
        account = {"name": name, "id": self.id, "keys": next(self.keys), "status": self.status}
        self.accounts.append(account | {"log": self.log, "calls": self.calls})

    def _note(self, gate, decision, asked):
        self.id = gate.account
        self.log += [raw.decode() for raw in gate._store.read(self.id, len(self.log), 100)]
        fit = None if decision.fit is None else str(decision.fit)
        answer = [decision.outcome, decision.rules, fit, decision.entry, decision.replayed]
        self.calls.append({"clock": gate._clock().isoformat(), "answer": answer} | asked)
        self.status = stories.figures(gate)


def simulate(seed, count):
    with localcontext(WIDE), tempfile.TemporaryDirectory() as folder:
        world = World(seed)
        with Table(Path(folder, "log.sqlite"), world.text, world.cast, world.start) as table:
            for step in world.steps(count):
                world.model.play(step)
                table.play(step)


def tell(story):
    with tempfile.TemporaryDirectory() as folder:
        story(Path(folder))


def stored(accounts):
    """A database in which each account has a snapshot, and entries after it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.sqlite")
        with closing(open_sqlite(path, create=True)) as store:
            for account in accounts:
                log = [line.encode() for line in account["log"]]
                cut = len(log) * 3 // 4
                store.append(account["id"], 1, *log[:cut])
                keys = keyring([key(number) for number in range(account["keys"])])
                Gate(store, account["id"], keys).save_snapshot()
                store.append(account["id"], cut + 1, *log[cut:])
        with closing(sqlite3.connect(path)) as database:
            database.execute("VACUUM")
        return path.read_bytes()


def digest(text):
    try:
        return compile_mandate(text).digest
    except MandateError:
        return None


def freeze(name, content):
    if isinstance(content, list):
        content = "".join(json.dumps(each) + "\n" for each in content).encode()
    (HERE / name).write_bytes(lzma.compress(content, preset=9))


if __name__ == "__main__":
    freeze("mandates.jsonl.xz", [[text, digest(text)] for text in texts.texts()])
    recorder = Recorder()
    for story in stories.STORIES:
        recorder.record(story.__name__, tell, story)
    for scenario in load_scenarios("fixtures"):
        recorder.record(scenario.name, run_scenario, scenario)
    for seed, count in SIMULATIONS:
        recorder.record(f"seed-{seed}", simulate, seed, count)
    freeze("accounts.jsonl.xz", recorder.accounts)
    freeze("log.sqlite.xz", stored([a for a in recorder.accounts if a["name"] in STORED]))
