import codecs
import hashlib
import json
import random
import subprocess
import sys
from base64 import b64encode

import pytest

from authority import InputError, Key
from authority.audit import exports, signatures, verify
from authority.log import checkpoints, envelopes
from authority.log.envelopes import Envelope
from authority.log.lines import ENTRY, wrap
from tests.audit.forgery import entries_of, saved, sealed
from tests.desk import buy


@pytest.fixture(params=[128, 4])
def lines(request, log, monkeypatch):
    """Small batches put the damage at every place in one."""
    monkeypatch.setattr(signatures, "BATCH_LINES", request.param)
    return log.read_bytes().splitlines()


def test_a_whole_log_verifies_and_says_what_it_could_not_establish(story, log):
    lines = log.read_bytes().splitlines()
    found = verify(log)
    assert found and found.fault is None and not found.differences
    assert (found.entries, found.head) == (len(lines), hashlib.sha256(lines[-1]).hexdigest())
    assert found.account == json.loads((story / "desk/account.json").read_text())["account"]
    assert "whose log" in found.caveats[0] and "cut off" in found.caveats[1]

    found = verify(log, account=found.account.upper(), checkpoint=story / "checkpoint.json")
    assert found and len(found.caveats) == 1 and "covers 25 of the 40" in str(found)


def test_nothing_is_left_open_with_the_id_and_a_checkpoint_of_the_head(desk, tmp_path):
    (tmp_path / "c.json").write_text(desk.auditor.checkpoint())
    found = verify(desk.export(tmp_path / "log"), account=desk.id, checkpoint=tmp_path / "c.json")
    assert found and found.caveats == ()


def test_a_changed_byte_fails_at_its_entry(lines, tmp_path):
    chance = random.Random(signatures.BATCH_LINES)
    for number, line in enumerate(lines):
        at = chance.choice([chance.randrange(len(line)), len(line) - chance.randrange(1, 173)])
        other = chance.choice([byte for byte in b'0a9f"{\xff\0' if byte != line[at]])
        changed = line[:at] + bytes([other]) + line[at + 1 :]
        found = verify(saved(tmp_path, [*lines[:number], changed, *lines[number + 1 :]]))
        assert not found and (found.fault.entry, found.entries) == (number + 1, number)


@pytest.mark.parametrize(
    ("change", "entry"),
    [
        (lambda lines: lines[1:], 1),
        (lambda lines: lines[:7] + lines[8:], 8),
        (lambda lines: lines[:8] + lines[7:], 9),
        (lambda lines: [*lines, lines[-1]], 41),
        (lambda lines: [*lines[:7], lines[8], lines[7], *lines[9:]], 8),
        (lambda lines: [*lines[:-1], lines[-1][:200]], 40),
        (lambda lines: [], 1),
        (lambda lines: [b"", b" "], 1),
        (lambda lines: [b"time,symbol"], 1),
        (lambda lines: [*lines[:3], b'{"entry":' + b"[" * 10**5 + lines[3][-173:]], 4),
    ],
)
def test_deleted_repeated_swapped_and_cut_entries(lines, tmp_path, change, entry):
    found = verify(saved(tmp_path, change(lines)))
    assert not found and found.fault.entry == entry
    assert str(found).startswith(f"not verified: entry {entry}: ")


def test_a_changed_entry_with_the_links_mended_is_found_by_its_signature(lines, tmp_path):
    lines[12] = lines[12].replace(b"Send a smaller", b"Send a larger ")
    for number in range(13, len(lines)):
        old = json.loads(lines[number])["entry"]["previous"].encode()
        new = hashlib.sha256(lines[number - 1]).hexdigest().encode()
        lines[number] = lines[number].replace(old, new)
    assert verify(saved(tmp_path, lines)).fault.entry == 13


def test_another_accounts_entry_and_log(lines, desk, log, tmp_path):
    desk.agent.submit(buy(1, limit=1))
    lines[1] = list(desk.auditor.entries())[1].encode()
    assert verify(saved(tmp_path, lines)).fault.entry == 2
    assert verify(log, account=desk.id).fault.entry == 1
    (tmp_path / "c.json").write_text(desk.auditor.checkpoint())
    assert "the checkpoint is of" in verify(log, checkpoint=tmp_path / "c.json").fault.reason


def test_a_cut_tail_shows_only_behind_a_checkpoint(story, lines, tmp_path):
    cut = saved(tmp_path, lines[:20])
    assert verify(cut)
    assert verify(cut, checkpoint=story / "checkpoint.json").fault.entry == 21


def test_a_checkpoint_must_match_and_be_the_gates(desk, tmp_path):
    desk.agent.submit(buy(100, limit=120))
    kept = tmp_path / "c.json"
    kept.write_text(desk.auditor.checkpoint())
    entries = entries_of(desk)
    entries[1]["violations"][0]["message"] = "Reworded."
    rewritten = saved(tmp_path, sealed(entries, desk.gate_key))
    assert verify(rewritten)
    assert "rewritten" in verify(rewritten, checkpoint=kept).fault.reason

    stranger = Key.generate()
    payload = checkpoints.load(kept).model_copy(update={"key": stranger.public}).model_dump_json()
    signed = envelopes.sign(Envelope(payload=payload), stranger, checkpoints.CHECKPOINT)
    kept.write_text(envelopes.to_dsse(signed, checkpoints.CHECKPOINT))
    found = verify(desk.export(tmp_path / "log"), checkpoint=kept)
    assert str(found.fault) == "entry 2: its gate did not sign the checkpoint"


def test_only_every_signature_looks_at_one_that_the_gate_has_vouched_for(desk, tmp_path):
    desk.agent.submit(buy(1, limit=1))
    desk.agent.submit(buy(1, limit=1))
    first, second, third = (line.encode() for line in desk.auditor.entries())
    bad = second[:-90] + b64encode(bytes(64)) + b'"}'
    hashes = (hashlib.sha256(line).hexdigest().encode() for line in (second, bad))
    body = third[9:-173].replace(*hashes)
    third = signatures.lines.wrap(body, desk.gate_key, signatures.lines.ENTRY)
    path = saved(tmp_path, [first, bad, third])
    assert verify(path)
    assert verify(path, every_signature=True).fault.entry == 2


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + (text + "\n").replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", " \n\n").encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_an_export_verifies_as_windows_and_editors_save_it(log, tmp_path, save):
    (tmp_path / "log").write_bytes(save(log.read_text()))
    assert verify(tmp_path / "log") == verify(log)


def test_a_line_past_the_limit_is_a_fault_after_any_earlier_one(lines, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "MAX_LINE_BYTES", 10_000)
    found = verify(saved(tmp_path, [*lines[:5], b"x" * 20_000]))
    assert found.fault.entry == 6 and "longer than" in found.fault.reason
    assert verify(saved(tmp_path, [lines[0], lines[2], b"x" * 20_000])).fault.entry == 2


def test_unusable_arguments_raise(log, tmp_path):
    for path, options, cause in [
        (tmp_path / "none", {}, "no such file"),
        (tmp_path, {}, "authority export"),
        (log, {"account": "abc"}, "64 hexadecimal"),
        (log, {"checkpoint": log}, "cannot use the checkpoint"),
        (log, {"jobs": 0}, "jobs"),
    ]:
        with pytest.raises(InputError, match=cause):
            verify(path, **options)


def test_the_command_exits_0_1_and_2(run, log, tmp_path):
    done = run(f"verify {log} --json --jobs 2 --every-signature")
    assert (done.status, done.json["verified"], done.json["entries"]) == (0, True, 40)
    done = run(f"verify {saved(tmp_path, [])} --json")
    assert (done.status, done.json["fault"]["entry"]) == (1, 1)
    assert run("verify none.jsonl").status == 2


def test_verifying_loads_no_database_report_or_trade_reader(log):
    code = (
        "import sys; from authority.audit import verify; assert verify(sys.argv[1]);"
        "loaded = {'eventsourcing', 'jinja2', 'authority.audit.trades'} & set(sys.modules);"
        "assert not loaded, loaded"
    )
    subprocess.run([sys.executable, "-c", code, log], check=True)


def test_a_line_that_claims_a_later_format_fails_at_its_entry(desk, tmp_path):
    log = desk.export(tmp_path / "log.jsonl")
    later = wrap(b'{"format":3,"position":2}', Key.generate(), ENTRY)
    log.write_bytes(log.read_bytes() + later)
    fault = verify(log).fault
    assert fault.entry == 2 and "upgrade" in fault.reason
