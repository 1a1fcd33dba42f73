"""Signing through a real ssh-agent, on a socket of the test's own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from authority import InputError, Key, connect
from tests.cli.program import run

__all__ = ["run"]

TWO = "ceiling account $8,000\nrequire 2 owners\n"


@pytest.fixture
def agent(monkeypatch):
    if not shutil.which("ssh-agent") and os.environ.get("AUTHORITY_TESTS_NO_SKIP") != "1":
        pytest.skip("ssh-agent is not installed")
    # A socket's path must be short, which pytest's are not.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("SSH_AUTH_SOCK", f"{folder}/agent")
        command = ["ssh-agent", "-D", "-a", f"{folder}/agent"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            yield process
            process.terminate()


def move_into_agent(path):
    subprocess.run(["ssh-add", "-q", path], check=True)
    os.unlink(path)


def test_it_signs_as_the_file_does_until_the_agent_will_not(agent, tmp_path, monkeypatch):
    own = Key.generate()
    own.save(tmp_path / "a.key")
    with pytest.raises(InputError, match=r"agent does not hold it.*ssh-add"):
        Key.load(tmp_path / "a.pub")
    move_into_agent(tmp_path / "a.key")
    key = Key.load(tmp_path / "a.pub")
    assert (key.public, key.sign(b"x" * 200_000)) == (own.public, own.sign(b"x" * 200_000))
    with pytest.raises(InputError, match="signs up to 262,144 bytes"):
        key.sign(b"x" * 262_144)
    with pytest.raises(InputError, match="never gives out"):
        key.save(tmp_path / "b.key")
    subprocess.run(["ssh-add", "-qD"], check=True)
    with pytest.raises(InputError, match="did not sign"):
        key.sign(b"x")
    agent.terminate()
    agent.wait()
    with pytest.raises(InputError, match="does not answer"):
        key.sign(b"x")
    monkeypatch.delenv("SSH_AUTH_SOCK")
    with pytest.raises(InputError, match="SSH_AUTH_SOCK is not set"):
        Key.load(tmp_path / "a.pub")


def test_every_way_to_give_a_key_takes_one_in_the_agent(agent, run):
    Path("two.mandate").write_text(TWO)
    for name in ("a", "b"):
        run(f"key new {name}.key")
        move_into_agent(f"{name}.key")
    assert run("init desk two.mandate --owner-key a.pub --owner-key b.pub").status == 0
    for line in (
        "halt desk",
        "resume desk --reason r --key a.pub --cosign b.pub",
        "amend desk two.mandate --reason r --out c.json",
        "sign c.json --key a.pub",
        "sign c.json --key b.pub",
        "deliver desk c.json",
    ):
        assert run(line).status == 0, line
    with connect("desk", "b.pub") as account:
        assert account.halt() and account.mandate().signers == ("owner", "owner2")
