import json

import pytest

from authority import InputError, NotPermittedError, UnavailableError
from authority.audit import export, verify
from tests.desk import buy


def test_an_export_is_the_signed_lines(desk, tmp_path):
    desk.agent.submit(buy(1, limit=1))
    assert export(desk.auditor, tmp_path / "log") == 2
    assert (tmp_path / "log").read_text().splitlines() == list(desk.auditor.entries())


def test_a_failed_export_leaves_the_earlier_one(desk, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    export(desk.auditor, folder / "log")
    before = (folder / "log").read_bytes()

    class Failing:
        def entries(self):
            yield "line"
            raise UnavailableError("gone")

    with pytest.raises(UnavailableError):
        export(Failing(), folder / "log")
    with pytest.raises(NotPermittedError):
        export(desk.agent, folder / "other")
    assert [path.read_bytes() for path in folder.iterdir()] == [before]


def test_an_export_replaces_no_other_file(desk, tmp_path):
    for path, cause in [(desk.path, "no export"), (tmp_path, "no export"), ("no/log", "write")]:
        with pytest.raises(InputError, match=cause):
            export(desk.auditor, tmp_path / path)


def test_the_commands_export_and_checkpoint(run, story, log, tmp_path):
    desk, lines = story / "desk", log.read_bytes().splitlines(keepends=True)
    (tmp_path / "log").write_bytes(b"".join(lines[:9]))
    assert run(f"export {desk} log --json").json["entries"] == 40
    assert run(f"checkpoint {desk} c.json --json").json["size"] == 40
    assert run(f"checkpoint {desk} c.json").status == 2
    assert json.loads(run(f"checkpoint {desk}").out) == json.loads(
        (tmp_path / "c.json").read_text()
    )
    assert verify("log", checkpoint="c.json")
    assert run(f"export {desk} mine --key agent").status == 1


def test_the_command_keeps_an_export_that_the_log_does_not_continue(run, story, desk, tmp_path):
    before = desk.export(tmp_path / "log").read_bytes()
    done = run(f"export {story / 'desk'} log")
    assert done.status == 2 and "entries that this log does not" in done.err
    assert (tmp_path / "log").read_bytes() == before
