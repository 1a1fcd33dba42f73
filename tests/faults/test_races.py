"""Eight writers who want more than there is room for."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from authority import connect
from tests.faults.accounts import ROOM, check_intact, key_of, lot, make_account, receipt
from tests.faults.children import Child

WRITERS, ROUNDS = 8, 12


def race(agent, venue, barrier, writer):
    """First for all the room there is. Then, round after round, for the one lot that is freed."""
    receipts = []

    def submit(order_id):
        receipts.append(receipt(agent.submit(lot(order_id)), order_id))

    barrier.wait(60)
    for number in range(5):
        submit(f"{writer}-{number}")
    for number in range(ROUNDS):
        if barrier.wait(60) == 0:
            assert venue.report_closed(agent.status().orders[0].id)
        barrier.wait(60)
        submit(f"{writer}-round-{number}")
        submit(f"shared-{number}")
    return receipts


def check_race(folder, results):
    receipts = {each for result in results for each in result}
    # Everyone got the same answer for a shared id, so it is here once.
    assert len(receipts) == WRITERS * (5 + ROUNDS) + ROUNDS
    winners = [order_id for _, _, order_id, outcome in receipts if outcome == "accepted"]
    assert len(winners) == ROOM + ROUNDS
    assert len({order_id.partition("-")[0] for order_id in winners}) > 1
    check_intact(folder, receipts)


def test_processes_on_one_file(tmp_path):
    folder = make_account(tmp_path / "desk")
    barrier = multiprocessing.get_context("fork").Barrier(WRITERS)

    def work(writer, tell):
        with connect(folder, "agent") as agent:
            return race(agent, agent.acting_as(key_of(folder, "venue")), barrier, writer)

    children = [Child(partial(work, writer)) for writer in range(WRITERS)]
    check_race(folder, [child.result() for child in children])


def test_threads_on_one_gate(tmp_path):
    folder, usual = make_account(tmp_path / "desk"), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with connect(folder, "agent") as agent, ThreadPoolExecutor(WRITERS) as pool:
            venue = agent.acting_as(key_of(folder, "venue"))
            work = partial(race, agent, venue, threading.Barrier(WRITERS))
            results = list(pool.map(work, range(WRITERS)))
    finally:
        sys.setswitchinterval(usual)
    check_race(folder, results)
