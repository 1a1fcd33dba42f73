"""Checks, submits and audits in one process, through the public interface."""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from nacl.bindings import crypto_sign, crypto_sign_open
from peers import agreeing_peers
from timing import Job, interleaved
from workload import (
    ALLOW,
    BREACHES,
    MANDATE,
    compliant,
    desk_in_state,
    fields,
    new_desk,
    order,
    trade,
)

from authority import Decision, Order, audit

Samples = dict[str, list[float]]

CASES = compliant(100)
ORDERS = [order(case) for case in CASES]
# The floors use the gate's own primitives, which are libsodium's.
_KEY = Ed25519PrivateKey.generate()
_PUBLIC = _KEY.public_key().public_bytes_raw()
_SECRET = _KEY.private_bytes_raw() + _PUBLIC


def checks(folder: Path, rounds: int) -> Samples:
    for (rule, code), case in BREACHES.items():
        with desk_in_state(folder / rule, case).agent as agent:
            if agent.check(order(case)).rules != [code]:
                raise SystemExit(f"the gate does not refuse the breach of {rule} by {code} alone")
    agent = desk_in_state(folder / "checks").agent
    jobs = {
        "check": Job(lambda built: agent.check(built, fresh=False), ORDERS),
        "build_and_check": Job(
            lambda given: agent.check(Order.model_validate(given), fresh=False),
            [fields(case) for case in CASES],
        ),
        "check_after_catching_up": Job(agent.check, ORDERS),
    }
    if not all(job.call(item) for job in jobs.values() for item in job.inputs):
        raise SystemExit("the gate refused a compliant order")
    too_large = [order(case._replace(qty=case.qty + 110)) for case in CASES]
    jobs["refusal_with_fit"] = Job(jobs["check"].call, too_large)
    for peer in agreeing_peers(CASES):
        jobs[peer.name] = Job(peer.call, peer.inputs(CASES), len(CASES) if peer.batch else 1)
    return interleaved(jobs, rounds)


def growth(folder: Path, rounds: int) -> Samples:
    """A new account beside one with 1,000 instruments, 1,000 open orders and full windows."""
    mandate = MANDATE + "ceiling orders 100000 per rolling 24h\n"
    new, large = (new_desk(folder / name, mandate) for name in ("new", "large"))
    held = [*ALLOW, *(f"T{number:03}" for number in range(950))]
    large.venue.report_statement(0, {symbol: {"quantity": "0.1", "price": 100} for symbol in held})
    for number in range(1000):
        small = Order(side="buy", quantity="0.1", symbol=ALLOW[number % 48], limit=100)
        _require(large.agent.submit(small))
    now = datetime.now(UTC)
    for number in range(5000):
        # Spread over 23 hours; those before the statement count for turnover alone.
        time = now - timedelta(hours=23) * (1 - number / 5000)
        large.venue.report_fill(
            f"f{number}", symbol="T000", side="buy", quantity="0.01", price=100, time=time
        )
    jobs = {
        "check_new": Job(lambda built: new.agent.check(built, fresh=False), ORDERS),
        "check_large": Job(lambda built: large.agent.check(built, fresh=False), ORDERS),
    }
    for job in jobs.values():
        for built in ORDERS:
            _require(job.call(built))
    return interleaved(jobs, rounds)


def submits(folder: Path, rounds: int) -> Samples:
    """The floor signs, verifies and inserts bytes of the same sizes, as durably."""
    desk = desk_in_state(folder / "submits")

    def close(decision: Decision) -> None:
        desk.venue.report_closed(_require(decision).id)

    first = desk.agent.submit(ORDERS[0])
    close(first)
    entry, command = next(desk.owner.entries(first.entry - 1)).encode(), os.urandom(300)
    with closing(sqlite3.connect(folder / "floor.sqlite", isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON;"
            "CREATE TABLE log (position INTEGER PRIMARY KEY, line BLOB)"
        )

        def floor(_: object) -> None:
            crypto_sign_open(crypto_sign(command, _SECRET), _PUBLIC)
            crypto_sign(entry, _SECRET)
            database.execute("INSERT INTO log (line) VALUES (?)", (entry,))

        jobs = {"submit": Job(desk.agent.submit, ORDERS, after=close), "floor": Job(floor, ORDERS)}
        samples = interleaved(jobs, rounds)
    return {"submit": samples["submit"], "submit_floor": samples["floor"]}


def audits(folder: Path, rounds: int) -> Samples:
    desk = new_desk(folder / "audits", MANDATE.replace("200000", "900000000"))
    for number in range(3000):
        trade(desk, number, CASES[number % len(CASES)].qty)
    log = folder / "log.jsonl"
    entries = audit.export(desk.owner, log)
    message, public = os.urandom(300), _KEY.public_key()
    signature = _KEY.sign(message)

    def verifying(**options: object) -> Job:
        return Job(lambda path: _require(audit.verify(path, **options)), [log], entries)

    def bare(count: int) -> None:
        for _ in range(count):
            crypto_sign_open(signature + message, _PUBLIC)

    def bare_openssl(count: int) -> None:
        for _ in range(count):
            public.verify(signature, message)

    jobs = {
        "audit": verifying(),
        "audit_every_signature": verifying(every_signature=True),
        "audit_floor": Job(bare, [entries], entries),
        "openssl_verification": Job(bare_openssl, [entries], entries),
    }
    return interleaved(jobs, rounds)


def _require(result):
    if not result:
        raise SystemExit(f"expected a pass, got {result}")
    return result
