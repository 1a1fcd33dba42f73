"""Wrote the corpus of edition 2: python -m tests.audit.format2.generate

The files are frozen: a later edition gets a corpus of its own. The keys guard nothing.
"""

import itertools
import json
import lzma
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from random import Random

from authority import InputError, Key
from authority.scenarios import load_scenarios, run_scenario
from authority.store.sqlite import open_sqlite
from tests.audit.test_corpus import key
from tests.audit.test_corpus2 import figures
from tests.audit.week import live_a_week
from tests.desk import Desk, buy
from tests.faults import test_fuzzed_commands as fuzzed
from tests.faults.bodies import examples, furnish
from tests.faults.mutations import damaged_json
from tests.properties.wild import Wild

HERE = Path(__file__).parent
STORED = {"week", "upgraded", "wild-500", "malformed-0"}


def wild(make_desk, seed):
    player = Wild(seed)
    player.begin(desk := make_desk(player.text, data="data", guardian="guardian"))
    for _ in range(110):
        player.step()
    return desk


def malformed(make_desk, seed):
    random, desk = (
        Random(seed),
        make_desk(fuzzed.MANDATE, rival="agent", partner="owner", data="data"),
    )
    furnish(desk)
    for number in range(4):
        for kind, body in examples(desk, number).items():
            fields = fuzzed.payload(desk, kind, damaged_json(random, body), f"{kind}-{number}")
            with suppress(InputError):
                desk.gate.send(fuzzed.signed(desk, kind, json.dumps(fields)))
    return desk


def upgraded(make_desk):
    desk = live_a_week(make_desk, rules=1)
    assert desk.owner.upgrade() and desk.owner.close_position("all")
    return desk


def rotation(make_desk):
    desk = make_desk(rival="agent")
    furnish(desk)
    assert desk.rival.submit(buy(1, limit=90)) and desk.owner.revoke("rival")
    for name in ("agent", "venue"):
        desk.keys[name] = Key.generate()
        assert desk.owner.rotate(name, desk.keys[name])
    desk.gate_keys.append(Key.generate())
    desk.reopen()
    assert desk.owner.rotate("gate", desk.gate_keys[-1])
    assert desk.agent.submit(buy(10, limit=100, stop_loss=95, id="o")).replayed
    assert desk.agent.dispatch("u", symbol="NVDA", goal="Find the filing.")
    assert desk.worker.submit_draft("u", "Sales rose.", sources={"found": "Sales rose."})
    return desk


def accounts(folder):
    stories = {"week": (live_a_week,), "upgraded": (upgraded,), "rotation": (rotation,)}
    stories |= {f"wild-{seed}": (wild, seed) for seed in range(500, 530)}
    stories |= {f"malformed-{seed}": (malformed, seed) for seed in range(4)}
    with closing(open_sqlite(folder / "log.sqlite", create=True)) as store:
        for name, (story, *arguments) in stories.items():
            numbers = itertools.count()
            Key.generate = lambda numbers=numbers: key(next(numbers))
            desk = story(lambda *a, name=name, **cast: Desk(folder / name, *a, **cast), *arguments)
            log = list(desk.auditor.entries())
            ends = figures(desk.auditor.status())
            told = {"reader": desk.keys["auditor"].public, "time": desk.now.isoformat()}
            yield {"name": name, "id": desk.id, "log": log, "ends": ends} | told
            if name in STORED:
                # A snapshot, and entries after it.
                desk.store, lines, cut = store, [x.encode() for x in log], len(log) * 3 // 4
                store.append(desk.id, 1, *lines[:cut])
                desk.another_gate().save_snapshot()
                store.append(desk.id, cut + 1, *lines[cut:])
    for scenario in load_scenarios("fixtures"):
        if scenario.rules == 2:
            assert run_scenario(scenario, folder / "log.jsonl")
            yield {"name": scenario.name, "log": (folder / "log.jsonl").read_text().splitlines()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        text = "".join(json.dumps(each) + "\n" for each in accounts(Path(name)))
        with closing(sqlite3.connect(Path(name, "log.sqlite"))) as database:
            database.execute("VACUUM")
        (HERE / "accounts.jsonl.xz").write_bytes(lzma.compress(text.encode(), preset=9))
        (HERE / "log.sqlite.xz").write_bytes(lzma.compress(Path(name, "log.sqlite").read_bytes()))
