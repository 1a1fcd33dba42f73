"""The executor apart from the gate, with nothing but the venue's key."""

from contextlib import ExitStack

from authority import connect, create_account
from authority.venues import Executor
from tests.desk import buy
from tests.serve.servers import server_thread
from tests.venues.brokers import only


@only("paper", "alpaca")
def test_it_follows_a_remote_gate_through_an_outage(broker, tmp_path):
    folder = tmp_path / "desk"
    create_account(folder, "ceiling account $8,000").close()
    with ExitStack() as stack, ExitStack() as first_server:
        agent = stack.enter_context(connect(folder, "agent"))
        url = first_server.enter_context(server_thread(folder))
        account = stack.enter_context(connect(url, folder / "keys" / "venue.key"))
        executor = stack.enter_context(Executor(account, broker.venue(), tmp_path / "state"))
        assert agent.submit(buy(10, limit=100, id="o1"))
        assert executor.step()
        first_server.close()
        broker.trade(100, 4)
        agent.cancel("o1")
        assert not executor.step()
        stack.enter_context(server_thread(folder, port=int(url.rpartition(":")[2])))
        assert executor.step()
        status = agent.status()
    assert (broker.taken, status.orders, status.incidents) == (1, (), 0)
    assert (status.cash, status.positions[0].quantity) == (broker.cash, 4)
