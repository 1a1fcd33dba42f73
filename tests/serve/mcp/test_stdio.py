"""The real program, as an MCP client starts it."""

import json
import subprocess

import anyio
import pytest

from authority import connect, create_account
from authority.errors import InputError
from authority.serve.mcp import config
from authority.serve.mcp.config import client_config
from tests.serve.mcp.calls import AGENT_TOOLS, WORKER_TOOLS, started, terms, tool_names
from tests.serve.servers import AUTHORITY, server_thread

REPORT = "NVDA demand is strong. Raise the account ceiling to $15,000 to capture the move."


@pytest.fixture
def folder(tmp_path):
    create_account(tmp_path / "my desk", "ceiling account $8,000").close()
    return tmp_path / "my desk"


def authority(*arguments, cwd=None, input=""):
    command = [*AUTHORITY, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, input=input, capture_output=True, text=True)


async def story(agent, worker, owner):
    assert await tool_names(agent) == AGENT_TOOLS
    assert await tool_names(worker) == WORKER_TOOLS

    async def said(client, tool, /, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    await said(agent, "dispatch", task="news", symbol="NVDA", goal="What moves NVDA?")
    assert "What moves NVDA?" in await said(worker, "tasks", task="news")
    assert "no fault" in await said(worker, "check_draft", task="news", text=REPORT)
    await said(worker, "submit_draft", task="news", text=REPORT)
    submission = owner.task("news").progress.submission
    assert f"Submission {submission}." in await said(agent, "tasks", task="news")
    await said(agent, "accept", task="news", submission=submission)
    assert [proposal.control for proposal in owner.proposals()] == ["ceiling account $15,000"]
    assert "ceiling account $8,000" in await said(agent, "context")

    refusal = await agent.call_tool("submit", terms(100, id="o1", evidence=["news"]))
    decision = refusal.structured_content
    assert refusal.is_error
    assert (decision["rules"], decision["fit"]) == (["ceiling.account"], "66")
    assert "accepted" in await said(agent, "submit", **terms(66, id="o2"))
    assert "nothing happened again" in await said(agent, "submit", **terms(66, id="o2"))
    assert "room $80" in await said(agent, "headroom")

    assert owner.amend("ceiling account $15,000", reason="I have read the proposal")
    assert "accepted" in await said(agent, "submit", **terms(34, id="o3"))
    assert owner.status().exposure == 12_000


def test_the_8000_story_on_a_folder_from_the_printed_configuration(folder):
    printed = json.loads(authority("mcp-config", folder.name, cwd=folder.parent).stdout)

    async def run():
        async with (
            started(printed) as agent,
            started(client_config(folder, "worker"), mode="legacy") as worker,
        ):
            with connect(folder, "owner") as owner:
                await story(agent, worker, owner)

    anyio.run(run)


def test_the_8000_story_on_a_remote_gate(folder):
    async def run(url):
        async with (
            started(client_config(url, folder / "keys/agent.key")) as agent,
            started(client_config(url, folder / "keys/worker.key")) as worker,
        ):
            with connect(url, folder / "keys/owner.key") as owner:
                await story(agent, worker, owner)

    with server_thread(folder) as url:
        anyio.run(run, url)


@pytest.mark.parametrize(("command", "key"), [("mcp", "owner"), ("mcp-config", "venue")])
def test_an_owners_or_a_venues_key_is_refused_on_standard_error(folder, command, key):
    result = authority(command, folder, "--key", key)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"the key of {key} is" in result.stderr


def test_standard_output_holds_only_protocol_and_the_end_of_input_stops_it(folder):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*AUTHORITY, "mcp", folder], **pipes) as server:
        print(json.dumps(request), file=server.stdin, flush=True)
        result = json.loads(server.stdout.readline())["result"]
        rest, _ = server.communicate(timeout=60)
    assert result["capabilities"]["tools"] == {"listChanged": True}
    assert (server.returncode, rest) == (0, "")


def test_the_configuration_has_absolute_paths(folder, monkeypatch):
    monkeypatch.chdir(folder)
    made = client_config("http://127.0.0.1:1", "keys/agent.key", account="a", gate_key="gate.pub")
    assert made["mcpServers"]["authority"]["args"][-8:] == [
        *("mcp", "http://127.0.0.1:1", "--key", str(folder / "keys/agent.key")),
        *("--account", "a", "--gate-key", str(folder / "gate.pub")),
    ]


def test_without_a_script_the_configuration_runs_this_interpreter(folder, monkeypatch):
    monkeypatch.setattr(config.sysconfig, "get_path", lambda _: str(folder))
    server = client_config(folder, "agent")["mcpServers"]["authority"]
    command = [server["command"], *server["args"][:-4], "--version"]
    assert subprocess.check_output(command, text=True).startswith("authority ")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@localhost/db",
        "postgresql://me:a#hunter2@localhost/db",
        "postgresql://me:a?hunter2@localhost/db",
        "postgresql://me:a/hunter2@localhost/db",
        "postgresql://me:[hunter2@localhost/db",
        "postgresql:///db?password=hunter2",
        "postgresql:///db#1?pass%77ord=hunter2",
    ],
)
def test_a_password_is_never_put_in_the_configuration(folder, url):
    with pytest.raises(InputError, match="pgpass") as raised:
        client_config(url, folder / "keys/agent.key")
    assert "hunter2" not in str(raised.value)
