"""The frozen corpus of edition 1. Every release must decide and write it as bf570fc did."""

import hashlib
import json
import logging
import lzma
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from functools import cache
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from authority import Envelope, Key, Order, connect
from authority.audit import export, restore, verify
from authority.core.format.records import Sorting
from authority.core.reads.queries import ReadStatus
from authority.gate import inputs
from authority.gate.folder import keyring
from authority.gate.gate import Gate, found
from authority.store.sqlite import open_sqlite
from mandate import MandateError, compile_mandate

CORPUS = Path(__file__).parent / "format1" / "corpus"


def thawed(name):
    return lzma.decompress((CORPUS / name).read_bytes())


ACCOUNTS = {
    each["name"]: each for each in map(json.loads, thawed("accounts.jsonl.xz").splitlines())
}


@cache
def key(number):
    seed = hashlib.sha256(b"corpus %d" % number).digest()
    return Key(Ed25519PrivateKey.from_private_bytes(seed))


def keys(account):
    return {key(number).public: key(number) for number in range(account["keys"])}


def last_key(account):
    return json.loads(account["log"][-1])["keyid"]


def exported(account, folder):
    (folder / "log.jsonl").write_bytes("".join(f"{line}\n" for line in account["log"]).encode())
    return folder / "log.jsonl"


def assert_ends_as_recorded(status, account):
    status, recorded = status.model_dump(mode="json"), account["status"]
    held = {each["symbol"]: each["quantity"] for each in status["positions"]}
    assert held == recorded["positions"]
    for name in ("exposure", "cash", "equity", "incidents"):
        assert status[name] == recorded[name]


def unchained(line):
    """An entry without what follows from the bytes of earlier ones."""
    signed = json.loads(line)
    return signed["entry"] | {"previous": "", "basis": "", "tzdata": "", "keyid": signed["keyid"]}


@pytest.mark.parametrize("name", ACCOUNTS)
def test_the_log_verifies(name, tmp_path):
    account = ACCOUNTS[name]
    verification = verify(exported(account, tmp_path), account=account["id"])
    assert verification, str(verification)
    assert verification.entries == len(account["log"])


@pytest.mark.parametrize("name", ACCOUNTS)
def test_the_same_commands_get_the_same_answers_and_lines(name, tmp_path, monkeypatch):
    account = ACCOUNTS[name]
    signed = [json.loads(line) for line in account["log"]]
    commands = iter(Envelope(**each["entry"]["command"]) for each in signed)
    now, known = datetime.fromisoformat(signed[0]["entry"]["time"]), keys(account)
    with closing(open_sqlite(tmp_path / "log.sqlite", create=True, durable=False)) as store:
        assert found(store, next(commands), known[signed[0]["keyid"]], now) == account["id"]
        gate = Gate(store, account["id"], keyring(known.values()), clock=lambda: now)
        for call in account["calls"]:
            now = datetime.fromisoformat(call["clock"])
            # The sorter may improve, so its output is an input here, as it is in an audit.
            at = call["answer"][3]
            if recorded := at and signed[at - 1]["entry"].get("sorting"):
                sorting = Sorting.model_validate(recorded)
                monkeypatch.setattr(inputs, "_sorted", lambda *_, sorting=sorting: sorting)
            if '"kind":"upgrade"' in call.get("send", {}).get("payload", ""):
                continue  # The one later command that an account of edition 1 takes.
            if "check" in call:
                got = gate.check(call["by"], Order(**call["check"]))
            else:
                got = gate.send(Envelope(**call["send"]) if "send" in call else next(commands))
            outcome, rules, fit, entry, replayed = call["answer"]
            assert (got.outcome, got.rules, got.entry) == (outcome, rules, entry), call
            assert (got.fit, got.replayed) == (fit and Decimal(fit), replayed), call
        written = [line.decode() for line in store.read(account["id"], 0, len(signed) + 1)]

    # Other timezone data, or a refusal in other words, changes every later hash.
    same_bytes = json.loads(written[0])["entry"]["tzdata"] == signed[0]["entry"]["tzdata"]
    for line, recorded in zip(written, account["log"], strict=True):
        if line == recorded:
            continue
        entry, expected = unchained(line), unchained(recorded)
        for new, old in zip(entry["violations"], expected["violations"], strict=True):
            reworded = (
                "does not compile",
                "role: Input should",
                "no such field",
                "quantity: ",
                ".price: ",
            )
            if "upgrade" in new["message"] or any(words in old["message"] for words in reworded):
                new["message"], same_bytes = old["message"], False
        assert entry == expected
        assert not same_bytes, f"{line}\nwas\n{recorded}"


@pytest.mark.parametrize("name", ["later_fields", "later_statements", "rotation", "seed-1000"])
def test_the_log_restores_and_opens(name, tmp_path):
    account = ACCOUNTS[name]
    known = keys(account)
    gate_key = known[last_key(account)]
    assert restore(exported(account, tmp_path), tmp_path / "desk", gate_key=gate_key)
    now = datetime.fromisoformat(account["calls"][-1]["clock"])
    with connect(tmp_path / "desk", known[account["status"]["by"]], clock=lambda: now) as owner:
        assert_ends_as_recorded(owner.status(), account)
        assert owner.halt().entry == len(account["log"]) + 1


@pytest.mark.parametrize("name", list(ACCOUNTS)[::4])
def test_an_upgrade_keeps_the_book_and_the_log_still_verifies(name, tmp_path):
    account = ACCOUNTS[name]
    known, folder = keys(account), tmp_path / "desk"
    restore(exported(account, tmp_path), folder, gate_key=known[last_key(account)])
    now = datetime.fromisoformat(json.loads(account["log"][-1])["entry"]["time"])
    with connect(folder, known[account["status"]["by"]], clock=lambda: now) as reader:
        owners = [known[x.key] for x in reader.matrix().principals if x.role == "owner"]
        before = reader.status()
        decision = reader.acting_as(owners[0]).upgrade(cosigners=owners[1:])
        if not decision:
            assert decision.rules == ["conflict"] and "Amend the mandate first" in str(decision)
            return
        after = reader.status()
        assert (after.rules, after.cash, after.halt) == (2, before.cash, before.halt)
        assert {x.line for x in after.trips} >= {x.line for x in before.trips}
        held = [{x.symbol: x.quantity for x in each.positions} for each in (before, after)]
        assert held[0] == held[1]
        assert all(stop.quantity <= abs(held[1][stop.symbol]) for stop in after.stops)
        export(reader, tmp_path / "after.jsonl")
    assert verify(tmp_path / "after.jsonl", account=account["id"])


def test_the_stored_accounts_open_beside_their_old_snapshots(tmp_path, caplog):
    (tmp_path / "log.sqlite").write_bytes(thawed("log.sqlite.xz"))
    with closing(open_sqlite(tmp_path / "log.sqlite")) as store, caplog.at_level(logging.WARNING):
        stored = [each for each in ACCOUNTS.values() if each["id"] in store.accounts()]
        assert len(stored) == 6
        for account in stored:
            assert store.saved(account["id"])
            now = datetime.fromisoformat(account["calls"][-1]["clock"])
            ring = keyring(keys(account).values())
            gate = Gate(store, account["id"], ring, clock=lambda now=now: now)
            assert_ends_as_recorded(gate.read(account["status"]["by"], ReadStatus()), account)
    # Their snapshots have another shape, so the logs are replayed, and nothing looks damaged.
    assert caplog.messages == []


def test_mandates_compile_to_the_same_digest_or_not_at_all():
    def digest(text):
        try:
            return compile_mandate(text, rules=1).digest
        except MandateError:
            return None

    recorded = [json.loads(line) for line in thawed("mandates.jsonl.xz").splitlines()]
    assert len(recorded) > 3000
    assert [text for text, expected in recorded if digest(text) != expected] == []
