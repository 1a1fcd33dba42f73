"""The frozen corpus of edition 2. Every release must decide it as it was decided, and open it."""

import json
import lzma
from contextlib import closing
from datetime import datetime
from functools import cache
from pathlib import Path

import pytest

from authority.audit import verify
from authority.core.reads.queries import ReadStatus
from authority.gate.folder import keyring
from authority.gate.gate import Gate
from authority.store.sqlite import open_sqlite
from tests.audit.test_corpus import exported, key

CORPUS = Path(__file__).parent / "format2"
BATCHES = 8


@cache
def accounts():
    lines = lzma.decompress((CORPUS / "accounts.jsonl.xz").read_bytes()).splitlines()
    return list(map(json.loads, lines))


def figures(status):
    shown = status.model_dump(mode="json")
    return {name: shown[name] for name in ("exposure", "cash", "equity", "incidents", "halt")} | {
        "positions": {each["symbol"]: each["quantity"] for each in shown["positions"]},
        "stops": {each["symbol"]: [each["quantity"], each["price"]] for each in shown["stops"]},
        "orders": sorted(each["id"] for each in shown["orders"]),
        "trips": sorted(each["line"] for each in shown["trips"]),
    }


@pytest.mark.parametrize("batch", range(BATCHES))
def test_the_logs_verify(batch, tmp_path):
    for account in accounts()[batch::BATCHES]:
        verification = verify(exported(account, tmp_path))
        assert verification, f"{account['name']}: {verification}"
        assert verification.entries == len(account["log"])


def test_the_stored_accounts_open_as_they_were_left(tmp_path, caplog):
    path = tmp_path / "log.sqlite"
    path.write_bytes(lzma.decompress((CORPUS / "log.sqlite.xz").read_bytes()))
    with closing(open_sqlite(path)) as store:
        stored = [each for each in accounts() if each.get("id") in store.accounts()]
        assert len(stored) == 4
        for account in stored:
            now = datetime.fromisoformat(account["time"])
            gate = Gate(store, account["id"], keyring(map(key, range(20))), clock=lambda t=now: t)
            assert figures(gate.read(account["reader"], ReadStatus())) == account["ends"]
    assert caplog.messages == []
