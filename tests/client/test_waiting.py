"""`events` waits, for a folder and over HTTP, with threads and with asyncio."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from authority import Account, InputError, NotPermittedError, connect, connect_async, create_account
from authority.serve import waits
from tests.desk import buy
from tests.serve.servers import server_thread


@pytest.fixture
def folder(tmp_path):
    create_account(tmp_path / "desk", "ceiling account $8,000", cash=10_000).close()
    return tmp_path / "desk"


@pytest.fixture(params=["folder", "http"])
def where(request, folder):
    with ExitStack() as stack:
        yield folder if request.param == "folder" else stack.enter_context(server_thread(folder))


def test_a_wait_outlasts_prices_and_ends_with_another_gates_halt(folder, where):
    with (
        connect(where, folder / "keys/agent.key") as agent,
        connect(folder, "venue") as venue,
        connect(folder, "owner") as owner,
        ThreadPoolExecutor() as pool,
    ):
        assert agent.events(wait=0.05) == ()
        waiting = pool.submit(agent.events, wait=60)
        venue.report_prices({"NVDA": 120})
        time.sleep(0.3)
        assert not waiting.done()
        entry = owner.halt(reason="Stop").entry
        assert [(x.entry, x.type, x.reason) for x in waiting.result(30)] == [
            (entry, "halted", "Stop")
        ]


def test_a_revoked_key_stops_waiting(folder, where):
    with (
        connect(where, folder / "keys/agent.key") as agent,
        connect(folder, "owner") as owner,
        ThreadPoolExecutor() as pool,
    ):
        waiting = pool.submit(agent.events, wait=60)
        time.sleep(0.1)
        owner.revoke("agent")
        assert isinstance(waiting.exception(30), NotPermittedError)


def test_an_owners_own_waits_leave_room_for_its_halt(folder):
    with (
        server_thread(folder) as url,
        connect(url, folder / "keys/owner.key") as owner,
        ThreadPoolExecutor(waits.MAX_WAITING) as pool,
    ):
        waiting = [pool.submit(owner.events, wait=60) for _ in range(40)]
        time.sleep(0.3)
        assert owner.halt()
        assert {each.result(30)[0].type for each in waiting} == {"halted"}


@pytest.mark.parametrize("wait", [-1, float("nan"), "5", None])
def test_a_wait_is_a_number_of_seconds(desk, wait):
    with pytest.raises(InputError, match="number of seconds"):
        desk.agent.events(wait=wait)


def test_asyncio_has_every_call_and_waits_without_holding_up_the_others(folder, where):
    async def run():
        async with connect_async(where, folder / "keys/agent.key") as agent:
            assert all(hasattr(agent, name) for name in dir(Account) if name[0] != "_")
            waiting = [asyncio.create_task(agent.events(wait=60)) for _ in range(40)]
            await asyncio.sleep(0.1)
            assert (await agent.identity()).name == "agent"
            assert await agent.submit(buy(1, limit=120, id="o1"))
            assert {found[0].order for found in await asyncio.gather(*waiting)} == {"o1"}
        auditor = await asyncio.create_task(connect_async(where, folder / "keys/auditor.key"))
        assert len([line async for line in auditor.entries()]) == 3
        await auditor.close()

    asyncio.run(run())


def test_a_cancelled_rebalance_sends_no_further_order(folder):
    async def run(venue):
        async with connect_async(folder, "agent") as agent:
            seen = (await agent.status()).entry
            running = asyncio.create_task(agent.rebalance({"AAPL": 0.5}))
            (sale,) = await agent.events(seen, wait=30)
            running.cancel()
            await asyncio.wait([running])
            entry = venue.report_fill("f", order=sale.order, quantity=10, price=100).entry
            assert await agent.events(entry, wait=1) == ()
            assert await agent.rebalance({"AAPL": 0.5})
            assert [x.symbol for x in await agent.orders()] == ["NVDA", "AAPL"]

    with connect(folder, "venue") as venue:
        venue.report_statement(9000, {"NVDA": {"quantity": 10, "price": 100}})
        venue.report_prices({"AAPL": 200})
        asyncio.run(run(venue))
