"""A verifier written from docs/reference/format.md. It imports nothing of this project."""

import base64
import hashlib
import json
from pathlib import Path

import pytest
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

FIXTURE = Path(__file__).parent / "format1"
CHANGES_AUTHORITY = {"found", "amend", "enroll", "revoke", "rotate"}


def check_signed(what, payload, signatures, keys):
    envelope = Envelope.from_dict(
        {
            "payloadType": f"application/vnd.mandate-authority.{what}.v1+json",
            "payload": base64.b64encode(payload).decode(),
            "signatures": [dict(each) for each in signatures],
        }
    )
    known = [SSlibKey(key, "ed25519", "ed25519", {"public": key}) for key in keys]
    envelope.verify(known, len(signatures))


def canonical_hash(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def meaning(value):
    if isinstance(value, dict):
        return {k: meaning(v) for k, v in value.items() if k != "line" and v not in (None, [])}
    return list(map(meaning, value)) if isinstance(value, list) else value


def walk(lines):
    """The account's id, and each entry's hash and gate key."""
    previous = basis = "0" * 64
    heads = []
    for position, line in enumerate(lines, 1):
        outer = json.loads(line)
        entry, command = outer["entry"], outer["entry"]["command"]
        payload = json.loads(command["payload"], parse_float=str)
        kind, body = payload["kind"], payload["body"]
        if position == 1:
            account = hashlib.sha256(command["payload"].encode()).hexdigest()
            roster = {member["name"]: member["key"] for member in body["members"]}
            roster["gate"] = body["gate"]
        assert payload["account"] == ("" if position == 1 else account)
        assert (entry["position"], entry["previous"], entry["basis"]) == (position, previous, basis)
        assert entry["content"] == canonical_hash([kind, body])[:32]
        for event in entry["events"]:
            if event["type"] == "amended":
                assert event["digest"] == canonical_hash(meaning(body["mandate"]))
        signers = [roster[name] for name in entry["by"]]
        check_signed("command", command["payload"].encode(), command["signatures"], signers)

        previous = hashlib.sha256(line).hexdigest()
        if entry["outcome"] == "accepted" and kind in CHANGES_AUTHORITY:
            basis = previous
            if kind in ("enroll", "rotate"):
                roster[body["name"]] = body["key"]
            elif kind == "revoke":
                del roster[body["name"]]
        seal = {"keyid": outer["keyid"], "sig": outer["sig"]}
        check_signed("entry", line[9:-173], [seal], [roster["gate"]])
        heads.append((previous, roster["gate"]))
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
