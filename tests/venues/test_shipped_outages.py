"""A lost gate and a restored backup, with the executor in its own process."""

import shutil
import subprocess
from contextlib import ExitStack

from authority import connect
from tests.serve.servers import server_thread
from tests.venues.brokers import only
from tests.venues.processes import AUTHORITY

pytestmark = only("alpaca")


def test_without_the_gate_it_cancels_entries_and_keeps_the_stop(ship, broker):
    desk = ship()
    flags = "--key", desk.folder / "keys/venue.key", "--state", desk.folder / "venue"
    with ExitStack() as server:
        desk.reach(server.enter_context(server_thread(desk.folder)))
        with desk.running(*flags, "--patience", "2s"):
            desk.until(lambda: desk.status.cash)
            desk.submit("buy", 10, limit=101, stop_loss=85)
            desk.submit("buy", 10, limit=90, stop_loss=85)
            desk.until(lambda: len(broker.working) == 2)
            server.close()
            desk.until(lambda: len(broker.working) == 1)
    assert [(order.side, order.stop) for order in broker.working] == [("sell", 85)]


def test_after_a_restore_a_filled_order_is_not_sent_again(ship, broker, tmp_path):
    desk, log, restored = ship(), tmp_path / "log.jsonl", tmp_path / "restored"
    desk.once()
    shutil.copytree(desk.folder / "venue", tmp_path / "journal")
    desk.submit("buy", 70, limit=101)
    subprocess.run([AUTHORITY, "export", desk.folder, log], check=True)
    desk.once()
    restore = [AUTHORITY, "restore", log, restored, "--gate-key", desk.folder / "gate.key"]
    assert "before the agent" in subprocess.check_output(restore, text=True)
    desk.reach(restored)
    key = desk.folder / "keys/venue.key"
    result = desk.run("--once", "--key", key, "--state", tmp_path / "journal")
    with connect(restored, key) as account:
        (position,) = account.feed().instruments
    assert (result.returncode, broker.taken, position.position) == (0, 1, 70), result.stderr
