"""The commands as users run them, in processes of their own."""

import asyncio
import json
import os
import subprocess
import sysconfig
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from authority import connect, create_account
from authority.cli import app
from authority.errors import AuthorityError
from tests.desk import buy
from tests.serve.servers import server_thread
from tests.venues.alpaca_broker import AlpacaBroker
from tests.venues.broker import ENVIRONMENT

AUTHORITY = Path(sysconfig.get_path("scripts"), "authority")


@contextmanager
def running(*arguments, **environment):
    command = [AUTHORITY, *map(str, arguments)]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **output) as process:
        try:
            yield process
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    create_account(tmp_path / "desk", "allow NVDA\nceiling account $8,000", cash=100_000).close()
    return tmp_path / "desk"


def test_an_mcp_client_trades_on_paper_with_the_printed_configuration(tmp_path):
    async def trade(server):
        async with Client(StdioServerParameters(**server)) as client:
            order = {"side": "buy", "symbol": "NVDA"}
            return [
                (await client.call_tool("submit", {"id": f"o{n}", "quantity": n, **order}))
                for n in (10, 100)
            ]

    with running("paper", "start", tmp_path / "desk", "--json") as process:
        (server,) = json.loads(process.stdout.readline())["mcpServers"].values()
        link = json.loads(process.stdout.readline())["url"]
        assert link.partition("?token=")[2] not in json.dumps(server)
        answers = [answer.structured_content for answer in asyncio.run(trade(server))]
        assert [answer["outcome"] for answer in answers] == ["accepted", "refused"]
        with connect(tmp_path / "desk", "owner") as owner:
            until(lambda: owner.status().cash == 98_800)
        process.terminate()
        messages = [json.loads(line)["message"] for line in process.stdout]
        assert process.wait() == 0
    assert "o10 filled: 10 at 120" in messages


def test_paper_start_prints_the_link_of_a_console_that_acts_as_the_owner(tmp_path):
    with running("paper", "start", tmp_path / "desk") as process:
        said = next(line for line in process.stdout if line.startswith("The console is at"))
        url = said.split()[-1]
        base, _, token = url.partition("?token=")
        with httpx.Client(trust_env=False) as browser:
            until(lambda: "Executor alive" in browser.get(url).text)
            assert browser.get(base).status_code == 401
            browser.post(f"{base}halt", headers={"Authorization": f"Bearer {token}"}, json={})
        process.terminate()
        assert process.wait() == 0
    with connect(tmp_path / "desk", "auditor") as auditor:
        assert auditor.status().halted_by == "owner"


def test_a_process_killed_while_the_broker_has_its_order_does_not_send_it_again(folder):
    with closing(AlpacaBroker()) as broker, connect(folder, "agent") as agent:
        broker.trade(101)
        broker.faults = ["timeout"]
        command = "execute", folder, "--venue", "alpaca", "--broker-url", broker.url
        with running(*command, **ENVIRONMENT) as process:
            assert "alpaca (paper)" in process.stdout.readline()
            assert agent.submit(buy(10, limit=100))
            until(lambda: broker.taken)
        broker.trade(100)
        with running(*command, "--once", **ENVIRONMENT) as process:
            output = process.stdout.read()
            assert process.wait() == 0
        posts = [path for method, path, _ in broker.requests if method == "POST"]
        assert (len(posts), agent.status().cash, agent.status().orders) == (1, broker.cash, ())
    written = output.encode() + b"".join(p.read_bytes() for p in folder.rglob("*") if p.is_file())
    assert not any(secret.encode() in written for secret in ENVIRONMENT.values())


def test_prices_and_cash_by_hand(folder):
    with connect(folder, "agent") as agent:
        assert invoke("paper", "price", folder, "nvda=120").output == "NVDA is at 120\n"
        agent.submit(buy(10, limit=118))
        assert invoke("execute", folder, "--fee", "0.5%", "--once").exit_code == 0
        invoke("paper", "price", folder, "NVDA=118x4")
        paid = invoke("paper", "transfer", folder, "-2000", "--json")
        assert json.loads(paid.output) == {"cash": "97525.64"}
        assert "filled: 4 at 118" in invoke("execute", folder, "--once").output
        assert (float(agent.status().cash), agent.status().incidents) == (97525.64, 0)


def test_a_remote_accounts_state_is_kept_in_the_users_folder(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("typer.get_app_dir", lambda name: tmp_path / name)
    with server_thread(folder) as url, connect(folder, "agent") as agent:
        remote = url, "--key", folder / "keys" / "venue.key"
        invoke("paper", "price", *remote, "NVDA=120")
        agent.submit(buy(10, limit=120))
        assert "filled: 10 at 120" in invoke("execute", *remote, "--once").output
    assert (tmp_path / "mandate-authority" / agent.id[:16] / "venue" / "executor.sqlite").exists()


def test_once_exits_with_one_when_the_broker_is_down(folder, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with closing(AlpacaBroker()) as broker:
        broker.down = True
        result = invoke("execute", folder, "--venue=alpaca", f"--broker-url={broker.url}", "--once")
    assert (result.exit_code, "Alpaca answered 503" in result.output) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("execute DESK --venue alpacca", "is no venue"),
        ("execute DESK --venue ccxt:kraken", "not a supported exchange"),
        ("execute DESK --live", "are for a broker"),
        ("execute DESK --venue alpaca --broker-url https://broker.invalid", "needs --live"),
        ("execute DESK --venue ccxt:okx --broker-url https://broker.invalid", "needs --live"),
        ("execute DESK --venue alpaca --live --broker-url=", "https://HOST"),
        ("execute DESK --venue alpaca --fee 1", "for the paper venue"),
        ("execute DESK --fee 100", "--fee"),
        ("execute DESK --deadline soon", "--deadline"),
        ("execute DESK --prices nowhere.csv", "cannot read nowhere.csv"),
        ("execute DESK --key agent", "venue's key"),
        ("paper price DESK NVDA=1 --key agent", "venue's key"),
        ("paper transfer DESK lots", "AMOUNT"),
        ("paper start DESK --cash 5", "has an account already"),
    ],
)
def test_a_wrong_call_says_what_to_change(folder, arguments, words):
    with pytest.raises(AuthorityError, match=words):
        invoke(*(folder if word == "DESK" else word for word in arguments.split()))


def test_a_new_paper_venue_does_not_take_over_another_venues_positions(folder, tmp_path):
    elsewhere = "--state", tmp_path / "elsewhere"
    with connect(folder, "agent") as agent:
        invoke("paper", "price", folder, "NVDA=120", *elsewhere)
        agent.submit(buy(10, limit=120))
        invoke("execute", folder, "--once", *elsewhere)
        for command in (("execute", folder, "--once"), ("paper", "price", folder, "NVDA=1")):
            with pytest.raises(AuthorityError, match="--state"):
                invoke(*command)
        assert not (folder / "venue").exists()
        assert (agent.status().equity, agent.status().incidents) == (100_000, 0)
