"""Two gate processes on one PostgreSQL, eight clients, and room for 80 orders of 1,000."""

import itertools
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from authority import UnavailableError, audit, connect
from tests.desk import buy
from tests.serve.servers import ServerProcess

ORDERS, CLIENTS, ROOM = 1000, 8, 80


@pytest.mark.parametrize("with_faults", [False, True], ids=["calm", "killed and restarted"])
def test_exactly_what_fits_is_admitted(
    cluster, database, make_site, stack, tmp_path, no_pauses, with_faults
):
    site = make_site(store=database, frozen=False)
    arguments = (database, "--gate-key", site.folder / "gate.key")
    gates = [stack.enter_context(ServerProcess(*arguments)) for _ in range(2)]
    links = [
        [stack.enter_context(connect(gate.url, site.key("agent"))) for gate in gates]
        for _ in range(CLIENTS)
    ]
    acknowledged, failures, numbers = {}, [], itertools.count(1)
    # Both faults come while there is still room to give away twice.
    kill_at, restart_at = ROOM // 3, 2 * ROOM // 3
    troubled = threading.Lock()

    def make_trouble(number):
        with troubled:
            if number == kill_at:
                gates[0].kill()
            elif number == restart_at:
                cluster.stop()
                cluster.start()

    def trade(client):
        at = client % 2
        for name in (f"{client}-{number}" for number in range(ORDERS // CLIENTS)):
            for _ in range(2000):
                try:
                    acknowledged[name] = links[client][at].submit(buy(1, limit=100, id=name))
                    break
                except UnavailableError as error:
                    failures.append(error)
                    at = 1 - at
            if with_faults and (number := next(numbers)) in (kill_at, restart_at):
                make_trouble(number)

    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(trade, range(CLIENTS)))

    outcomes = Counter((each.outcome, *each.rules) for each in acknowledged.values())
    assert outcomes == {("accepted",): ROOM, ("refused", "ceiling.account"): ORDERS - ROOM}
    assert bool(failures) == with_faults

    site.where, log = gates[1].url, tmp_path / "log.jsonl"
    audit.export(site.auditor, log)
    assert audit.verify(log, account=site.id)
    entries = [json.loads(line)["entry"] for line in log.read_text().splitlines()]
    logged = [(e["id"], e["position"], e["outcome"]) for e in entries if e["kind"] == "order"]
    told = [(f"order:{name}", each.entry, each.outcome) for name, each in acknowledged.items()]
    assert sorted(logged) == sorted(told)
    assert site.auditor.status().exposure == 8000
    for gate in gates:
        assert "s3cret" not in gate.log()
        assert any(event.get("outcome") == "accepted" for event in gate.events())
