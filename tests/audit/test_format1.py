"""The frozen fixture, which every release must open and verify."""

import logging
import shutil
from contextlib import closing
from pathlib import Path
from typing import get_args

from authority import connect
from authority.audit import restore, verify
from authority.core.format.commands import BODIES, Claim, Position, Source
from authority.core.format.entry import Entry
from authority.core.format.events import Event, Violation
from authority.core.format.records import Evidence, Proposal, Sentence, Summary
from authority.gate.folder import open_store, read_settings

FIXTURE = Path(__file__).parent / "format1"
ACCOUNT = read_settings(FIXTURE / "desk").account


def test_its_export_verifies_and_restores(tmp_path):
    known = {"account": ACCOUNT, "checkpoint": FIXTURE / "checkpoint.json"}
    found = verify(FIXTURE / "log.jsonl", every_signature=True, **known)
    assert found and found.entries == 40
    assert restore(FIXTURE / "log.jsonl", tmp_path / "desk", **known)


def test_its_folder_opens_from_the_snapshot_and_takes_a_command(tmp_path, caplog):
    folder = shutil.copytree(FIXTURE / "desk", tmp_path / "desk")
    shutil.copy(FIXTURE / "checkpoint.json", folder)
    with closing(open_store("log.sqlite", folder)) as store:
        assert 25 in store.saved(ACCOUNT)
    with caplog.at_level(logging.WARNING), connect(folder, "owner") as owner:
        assert list(owner.entries()) == (FIXTURE / "log.jsonl").read_text().splitlines()
        book = owner.status()
        assert (book.version, book.exposure, book.cash, book.incidents) == (2, 8329, 15_019, 1)
        assert owner.task("t1").progress.status == "accepted"
        assert owner.cancel("open").entry == 41
    assert not caplog.records


def test_the_format_page_names_every_field_of_every_body_and_event():
    page = (Path(__file__).parents[2] / "docs/reference/format.md").read_text()

    def fields(model):
        named = ((name, field) for name, field in model.model_fields.items() if name != "type")
        return ", ".join(f"`{name}`{'' if field.is_required() else '?'}" for name, field in named)

    rows = [f"| `{k}` | {' '.join(body.needs)} | {fields(body)} |" for k, body in BODIES.items()]
    for event in get_args(get_args(Event)[0]):
        rows.append(f"| `{event.model_fields['type'].default}` | {fields(event)} |")
    for part in (Violation, Position, Source, Claim, Evidence, Summary, Proposal, Sentence):
        rows.append(f"| {part.__name__.lower()} | {fields(part)} |")
    # An order's id is required by the rules, and not by the model that it shares with a check.
    rows = [row.replace("`id`?", "`id`") if row.startswith("| `order`") else row for row in rows]
    assert [row for row in rows if row not in page] == []
    assert [name for name in Entry.model_fields if f"`{name}`" not in page] == []
