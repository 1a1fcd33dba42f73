"""A verifier written from docs/reference/format.md. `walk` uses nothing of this project."""

import base64
import hashlib
import json
import lzma
import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from authority import Key
from authority.log import envelopes
from tests.audit.forgery import entries_of, sealed
from tests.audit.week import live_a_week
from tests.properties.wild import Wild

FIXTURE = Path(__file__).parent / "format1"
CHANGES_AUTHORITY = {"found", "amend", "enroll", "revoke", "rotate", "upgrade"}
REQUIRED = "format position previous basis time rules tzdata kind id by content command outcome"
DEFAULTS = {"format": 1, "currencies": ["USD"], "timezone": "UTC", "quorum": 1}
LATER_DEFAULTS = (("day_start_minute", 0), ("approval_seconds", 900))
CORPUS = lzma.decompress((FIXTURE / "corpus/accounts.jsonl.xz").read_bytes()).splitlines()


def check_signed(what, payload, signatures, keys):
    envelope = Envelope.from_dict(
        {
            "payloadType": f"application/vnd.mandate-authority.{what}.v1+json",
            "payload": base64.b64encode(payload).decode(),
            "signatures": list({each["keyid"]: dict(each) for each in signatures}.values()),
        }
    )
    known = [SSlibKey(key, "ed25519", "ed25519", {"public": key}) for key in keys]
    envelope.verify(known, len(known))


def canonical_hash(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def meaning(value):
    if isinstance(value, dict):
        kept = (pair for pair in value.items() if pair not in LATER_DEFAULTS)
        return {k: meaning(v) for k, v in kept if k != "line" and v not in (None, [])}
    return list(map(meaning, value)) if isinstance(value, list) else value


def check_no_repeat(entry, signers, used):
    """Step 5. A signer is its key, and then the earlier keys that it answers for."""
    rule = next((each["rule"] for each in entry.get("violations", [])), None)
    thing = entry["id"]
    if entry["kind"] in ("check", "draft") or rule == "duplicate":
        thing = ("payload", entry["command"]["payload"])
    elif rule == "quorum":
        thing = (entry["id"], frozenset(entry["by"]), entry["basis"])
    for keys in signers:
        last, last_of_id = (
            next((used[key, each] for key in keys if (key, each) in used), None)
            for each in (thing, entry["id"])
        )
        assert entry["content"] not in (last, last_of_id), "repeat"
        assert last_of_id is None or rule == "duplicate"
        used[keys[0], thing] = entry["content"]


def owners_needed(kind, body, roles, mandate):
    """Step 6. Whether an amendment only tightens is not looked at."""
    if kind == "found":
        return 1
    if kind == "revoke" and roles[body["name"]] != "owner":
        return 1
    quorum = mandate.get("quorum", 1)
    return min(quorum, mandate.get("tighten_quorum") or quorum) if kind == "amend" else quorum


def walk(lines):
    """The account's id, and each entry's hash and gate key."""
    previous = basis = "0" * 64
    heads, used, earlier, temporary = [], {}, {}, None
    for position, line in enumerate(lines, 1):
        outer = json.loads(line)
        entry, command = outer["entry"], outer["entry"]["command"]
        assert all(entry.get(name) is not None for name in REQUIRED.split())
        payload = json.loads(command["payload"], parse_float=str)
        kind, body, time = payload["kind"], payload["body"], datetime.fromisoformat(entry["time"])
        if position == 1:
            account = hashlib.sha256(command["payload"].encode()).hexdigest()
            roster = {member["name"]: member["key"] for member in body["members"]}
            roles = {member["name"]: member["role"] for member in body["members"]}
            gate, mandate, edition = body["gate"], body["mandate"], body.get("rules") or 1
        assert (entry["position"], entry["previous"], entry["basis"]) == (position, previous, basis)

        keys = list(dict.fromkeys(each["keyid"] for each in command["signatures"]))
        check_signed("command", command["payload"].encode(), command["signatures"], keys)
        names = [{key: name for name, key in roster.items()}[key] for key in keys]
        owners = [name for name in names if roles[name] == "owner"]
        if position == 1:
            founders = {name for name, role in roles.items() if role == "owner"}
            assert set(names) == founders - set(body.get("absent", []))
        assert entry.get("clock") is None or datetime.fromisoformat(entry["clock"]) < time
        assert payload["account"] == ("" if position == 1 else account)
        assert time <= datetime.fromisoformat(payload["expires"]) <= time + timedelta(days=31)
        assert (entry["kind"], entry["id"], entry["by"]) == (
            kind,
            payload["id"],
            owners or names[:1],
        )
        assert entry["content"] == canonical_hash([kind, body])[:32]
        inherited = earlier if edition > 1 else {}
        signers = [[roster[name], *inherited.get(roster[name], [])] for name in entry["by"]]
        check_no_repeat(entry, signers, used)
        if kind == "order" and entry["outcome"] != "refused":
            assert body.get("id") is not None

        previous = hashlib.sha256(line).hexdigest()
        if entry["outcome"] == "accepted" and kind in CHANGES_AUTHORITY:
            basis = previous
            in_force = temporary[1] if temporary and time < temporary[0] else mandate
            assert len(owners) >= owners_needed(kind, body, roles, in_force)
            if kind == "amend" and body.get("until") is not None:
                temporary = datetime.fromisoformat(body["until"]), body["mandate"]
            elif kind == "amend":
                temporary, mandate = None, body["mandate"]
            elif kind == "upgrade":
                assert body["rules"] > edition
                edition = body["rules"]
            elif kind == "rotate" and body["name"] == "gate":
                gate = body["key"]
            elif kind == "rotate":
                old, roster[body["name"]] = roster[body["name"]], body["key"]
                earlier[body["key"]] = [old, *earlier.get(old, [])]
            elif kind == "enroll":
                roster[body["name"]], roles[body["name"]] = body["key"], body["role"]
            elif kind == "revoke":
                del roster[body["name"]]
        for event in entry.get("events", []):
            if event["type"] == "amended":
                assert event["digest"] == canonical_hash(meaning(DEFAULTS | body["mandate"]))
        assert entry["format"] == entry["rules"] == edition, "edition"
        assert re.fullmatch(r"[A-Za-z0-9+/]{85}[AQgw]==", outer["sig"])
        check_signed(
            "entry", line[9:-173], [{"keyid": outer["keyid"], "sig": outer["sig"]}], [gate]
        )
        heads.append((previous, gate))
    return account, heads


@pytest.mark.parametrize("frozen", [True, False])
def test_an_export_and_its_checkpoint_verify_with_other_peoples_code(frozen, story):
    folder = FIXTURE if frozen else story
    account, heads = walk((folder / "log.jsonl").read_bytes().splitlines())
    assert account == json.loads((folder / "desk/account.json").read_text())["account"]
    envelope = json.loads((folder / "checkpoint.json").read_text())
    payload = base64.b64decode(envelope["payload"])
    checkpoint = json.loads(payload)
    head, key = heads[checkpoint["size"] - 1]
    check_signed("checkpoint", payload, envelope["signatures"], [key])
    assert (checkpoint["account"], checkpoint["head"], checkpoint["key"]) == (account, head, key)


def test_that_verifier_notices_a_change():
    lines = (FIXTURE / "log.jsonl").read_bytes().splitlines()
    lines[-1] = lines[-1].replace(b'"accepted"', b'"refused"')
    with pytest.raises(VerificationError):
        walk(lines)


@pytest.mark.parametrize("number", range(len(CORPUS)))
def test_the_frozen_corpus_passes(number):
    log = json.loads(CORPUS[number])["log"][:400]
    assert len(walk([line.encode() for line in log])[1]) == len(log)


def send(desk, name, id, kind, body, respell=lambda wire: wire):
    expires = desk.now + timedelta(minutes=1)
    payload = envelopes.command_payload(desk.id, id, kind, expires, json.dumps(body))
    signed = envelopes.sign(envelopes.Envelope(payload=payload), desk.keys[name])
    wire = respell(json.loads(envelopes.to_dsse(signed)))
    return desk.auditor.deliver(envelopes.from_dsse(json.dumps(wire)))


def walked(desk):
    return len(walk([line.encode() for line in desk.auditor.entries()])[1])


ORDER = {"side": "buy", "quantity": 1, "symbol": "NVDA", "limit": 1}


@pytest.mark.parametrize("rules", [1, 2])
def test_the_eventful_week_passes(make_desk, rules):
    desk = live_a_week(make_desk, rules)
    assert walked(desk) == len(entries_of(desk)) > 25


@pytest.mark.parametrize("seed", range(8))
def test_random_commands_under_random_mandates_pass(make_desk, seed):
    wild = Wild(seed)
    wild.begin(desk := make_desk(wild.text, data="data", guardian="guardian"))
    for _ in range(80):
        wild.step()
    assert walked(desk) == len(entries_of(desk)) > 40


def test_an_absent_founder_and_one_owner_who_tightens_pass(run):
    text = "require 2 owners\nrequire 1 owner to tighten\napprovals lapse after 1h\n"
    Path("old").write_text(f"{text}ceiling account $9")
    Path("new").write_text(f"{text}ceiling account $8")
    for command in (
        "key new bob.key",
        "init fund old --owner-key bob=bob.pub",
        "amend fund new --reason less --key bob.key",
        "export fund log",
    ):
        assert run(command).status == 0
    assert len(walk(Path("log").read_bytes().splitlines())[1]) == 2


def test_after_an_upgrade_a_key_answers_for_the_one_that_it_replaced(make_desk):
    desk, body = make_desk(rules=1), {"symbol": "NVDA", "reason": "quiet"}
    assert send(desk, "agent", "a", "abstain", body)
    desk.keys["agent"] = Key.generate()
    assert send(desk, "owner", "r", "rotate", {"name": "agent", "key": desk.keys["agent"].public})
    assert send(desk, "owner", "u", "upgrade", {"rules": 2})
    assert send(desk, "agent", "a", "abstain", body).replayed
    assert send(desk, "agent", "a", "abstain", body | {"reason": "loud"}).rules == ["duplicate"]
    assert walked(desk) == 5
    entries = entries_of(desk)
    with pytest.raises(AssertionError, match="edition"):
        walk(sealed([*entries[:4], entries[4] | {"format": 1, "rules": 1}], desk.gate_key))


def test_at_edition_1_a_name_with_a_new_key_may_use_an_id_again(make_desk):
    desk = make_desk(rules=1)
    body = {"symbol": "NVDA", "reason": "quiet"}
    assert send(desk, "agent", "a", "abstain", body)
    desk.keys["agent"] = Key.generate()
    assert send(desk, "owner", "r", "rotate", {"name": "agent", "key": desk.keys["agent"].public})
    assert send(desk, "agent", "a", "abstain", body)
    assert walked(desk) == 4
    entries = entries_of(desk)
    with pytest.raises(AssertionError, match="repeat"):
        walk(sealed([*entries, entries[-1]], desk.gate_key))


def test_a_quorum_refusal_is_skipped_only_with_the_same_id_and_content(make_desk):
    desk = make_desk("ceiling account $1\nrequire 2 owners", partner="owner")
    one, other = ({"name": n, "role": "agent", "key": Key.generate().public} for n in "ab")
    for id, body in (("x", one), ("x", one), ("y", one), ("x", other), ("x", one)):
        assert send(desk, "owner", id, "enroll", body).rules == ["quorum"]
    assert walked(desk) == 5


def test_an_order_needs_an_id_and_null_is_absent(desk):
    assert send(desk, "agent", "a", "order", ORDER).rules == ["invalid"]
    assert send(desk, "agent", "b", "order", ORDER | {"id": "b", "trigger": None})
    assert send(desk, "agent", "c", "order", ORDER | {"id": "c", "evidence": None}).rules == [
        "invalid"
    ]
    assert walked(desk) == 4


def test_spare_bits_of_a_commands_signature_are_kept_and_ignored(desk):
    def spare_bit(wire):
        sig = wire["signatures"][0]["sig"]
        wire["signatures"][0]["sig"] = sig[:85] + chr(ord(sig[85]) + 1) + "=="
        return wire

    assert send(desk, "agent", "a", "order", ORDER | {"id": "a"}, spare_bit)
    assert entries_of(desk)[1]["command"]["signatures"][0]["sig"][85] in "BRhx"
    assert walked(desk) == 2


@pytest.mark.parametrize("padding", ["", "="])
def test_any_dsse_spelling_is_stored_in_the_standard_one(desk, padding):
    def url_safe(text):
        return text.replace("+", "-").replace("/", "_").replace("=", padding)

    def respell(wire):
        signatures = [
            each | {"sig": url_safe(each["sig"]), "cert": 1} for each in wire["signatures"]
        ]
        return wire | {"payload": url_safe(wire["payload"]), "signatures": signatures, "more": {}}

    for id in "abcde":
        assert send(desk, "agent", id, "order", ORDER | {"id": id, "note": "???>>>"}, respell)
    for entry in entries_of(desk):
        (signature,) = entry["command"]["signatures"]
        assert list(signature) == ["keyid", "sig"]
        assert re.fullmatch(r"[A-Za-z0-9+/]{86}==", signature["sig"])
    assert walked(desk) == 6
