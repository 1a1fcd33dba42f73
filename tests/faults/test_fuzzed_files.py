"""A damaged file gives one of our own errors, or means what the whole one meant."""

import json
from collections import Counter
from pathlib import Path
from random import Random

import pytest
import yaml

from authority import AuthorityError, Key, audit, connect, read_command, sign, write_command
from authority.log import lines
from authority.log.keys import public_key
from authority.scenarios import load_scenarios, run_scenario
from tests.faults.accounts import check_intact, lot, make_account
from tests.faults.mutations import EFFORT, damaged_bytes, damaged_json

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture
def folder(tmp_path):
    return make_account(tmp_path / "desk")


def fuzz(path, use, count, parse=None):
    """Counts what `use` gives for each damaged version of a file, and puts the file back."""
    random, whole, seen = Random(path.name), path.read_bytes(), Counter()
    for number in range(count * EFFORT):
        if parse and number % 2:
            damaged = json.dumps(damaged_json(random, parse(whole))).encode()
        else:
            damaged = damaged_bytes(random, whole)
        path.write_bytes(damaged)
        try:
            seen[use()] += 1
        except AuthorityError as error:
            assert str(error)
            seen["error"] += 1
        except Exception as error:
            error.add_note(f"from {damaged[:3000]!r}")
            raise
    path.write_bytes(whole)
    return seen


def test_exports(folder):
    path = folder.with_suffix(".jsonl")
    whole = path.read_text().splitlines()

    def use():
        if verification := audit.verify(path):
            # A chain alone cannot show that its tail was cut off.
            kept = path.read_text("utf-8-sig").splitlines()
            assert [line.strip() for line in kept if line.strip()] == whole[: verification.entries]
        return bool(verification)

    assert fuzz(path, use, 300)[False] > 250


def test_entries_that_the_gates_key_signed_anew(folder):
    """Past the signature, where only the entry's reader and the replay stand."""
    path, key = folder.with_suffix(".jsonl"), Key.load(folder / "gate.key")
    random, whole, seen = Random(0), path.read_bytes().splitlines(), Counter()
    for _ in range(300 * EFFORT):
        at = random.randrange(len(whole))
        entry = damaged_json(random, json.loads(whole[at])["entry"])
        forged = lines.wrap(json.dumps(entry, separators=(",", ":")).encode(), key, lines.ENTRY)
        path.write_bytes(b"\n".join([*whole[:at], forged]))
        try:
            seen[bool(audit.verify(path))] += 1
        except AuthorityError:
            seen["error"] += 1
    assert seen[False] > 200


def test_scenarios(tmp_path):
    seen = Counter()

    def use():
        return all(map(run_scenario, load_scenarios(path)))

    for name in ("authority", "book", "controls", "research"):
        for document in (FIXTURES / f"{name}.yaml").read_text().split("\n---\n"):
            path = tmp_path / f"{name}-{seen.total()}.yaml"
            path.write_text(document)
            seen += fuzz(path, use, 8, lambda text: yaml.load(text, yaml.BaseLoader))
    assert seen["error"] > 100 and seen[True] and seen[False]


@pytest.mark.parametrize("escape", ["\\U99999999", "\\U00110000"])
def test_a_scenario_with_an_escape_past_unicode(tmp_path, escape):
    path = tmp_path / "escape.yaml"
    path.write_text(f'name: "{escape}"')
    with pytest.raises(AuthorityError, match=r"escape\.yaml"):
        load_scenarios(path)


@pytest.mark.parametrize("name", ["agent.key", "agent.pub"])
def test_key_files(folder, name):
    path = folder / "keys" / name
    assert fuzz(path, lambda: len(public_key(path)), 500).keys() == {64, "error"}


@pytest.mark.parametrize("name", ["account.json", "checkpoint.json", "gate.key", "log.sqlite"])
def test_the_files_of_an_account(folder, name):
    def use():
        with connect(folder, "agent") as agent:
            assert agent.id == account
            agent.check(lot("o1"))
            agent.acting_as(auditor_key).checkpoint()
        return "opened"

    auditor_key = Key.load(folder / "keys" / "auditor.key")
    with connect(folder, auditor_key) as auditor:
        account = auditor.id
        (folder / "checkpoint.json").write_text(auditor.checkpoint())
    seen = fuzz(folder / name, use, 120, json.loads if name.endswith(".json") else None)
    assert seen["error"] > 30
    check_intact(folder, [])


def test_command_files(folder):
    path, key = folder / "amendment.json", Key.load(folder / "keys" / "owner.key")
    with connect(folder, key) as owner:
        write_command(owner.prepare(owner.amendment("ceiling account $1", reason="Less")), path)
    seen = fuzz(path, lambda: len(sign(read_command(path), key).signatures), 400, json.loads)
    assert seen.keys() == {1, "error"}
