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

FIXTURE = Path(__file__).parent / "format1"
CHANGES_AUTHORITY = {"found", "amend", "enroll", "revoke", "rotate"}
REQUIRED = "format position previous basis time rules tzdata kind id by content command outcome"
DEFAULTS = {"format": 1, "currencies": ["USD"], "timezone": "UTC", "quorum": 1}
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
        return {k: meaning(v) for k, v in value.items() if k != "line" and v not in (None, [])}
    return list(map(meaning, value)) if isinstance(value, list) else value


def check_no_repeat(entry, keys, used):
    """Step 5."""
    rule = next((each["rule"] for each in entry.get("violations", [])), None)
    thing = entry["id"]
    if entry["kind"] in ("check", "draft") or rule == "duplicate":
        thing = ("payload", entry["command"]["payload"])
    elif rule == "quorum":
        thing = (entry["id"], frozenset(entry["by"]), entry["basis"])
    for key in keys:
        assert entry["content"] not in (used.get((key, thing)), used.get((key, entry["id"]))), (
            "repeat"
        )
        assert (key, entry["id"]) not in used or rule == "duplicate"
        used[key, thing] = entry["content"]


def walk(lines):
    """The account's id, and each entry's hash and gate key."""
    previous = basis = "0" * 64
    heads, used, temporary = [], {}, None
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
            gate, quorum = body["gate"], body["mandate"].get("quorum", 1)
        assert (entry["position"], entry["previous"], entry["basis"]) == (position, previous, basis)

        keys = list(dict.fromkeys(each["keyid"] for each in command["signatures"]))
        check_signed("command", command["payload"].encode(), command["signatures"], keys)
        names = [{key: name for name, key in roster.items()}[key] for key in keys]
        owners = [name for name in names if roles[name] == "owner"]
        assert payload["account"] == ("" if position == 1 else account)
        assert time <= datetime.fromisoformat(payload["expires"]) <= time + timedelta(days=31)
        assert (entry["kind"], entry["id"], entry["by"]) == (
            kind,
            payload["id"],
            owners or names[:1],
        )
        assert entry["content"] == canonical_hash([kind, body])[:32]
        check_no_repeat(entry, [roster[name] for name in entry["by"]], used)
        if kind == "order" and entry["outcome"] != "refused":
            assert body.get("id") is not None

        previous = hashlib.sha256(line).hexdigest()
        if entry["outcome"] == "accepted" and kind in CHANGES_AUTHORITY:
            basis = previous
            needed = temporary[1] if temporary and time < temporary[0] else quorum
            is_lesser = kind == "revoke" and roles[body["name"]] != "owner"
            assert len(owners) >= (1 if is_lesser else needed)
            if kind == "amend" and body.get("until") is not None:
                temporary = datetime.fromisoformat(body["until"]), body["mandate"].get("quorum", 1)
            elif kind == "amend":
                temporary, quorum = None, body["mandate"].get("quorum", 1)
            elif kind == "rotate" and body["name"] == "gate":
                gate = body["key"]
            elif kind in ("enroll", "rotate"):
                roster[body["name"]] = body["key"]
                roles[body["name"]] = body.get("role") or roles[body["name"]]
            elif kind == "revoke":
                del roster[body["name"]]
        for event in entry.get("events", []):
            if event["type"] == "amended":
                assert event["digest"] == canonical_hash(meaning(DEFAULTS | body["mandate"]))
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


def test_a_name_with_a_new_key_may_use_an_id_again(desk):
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
