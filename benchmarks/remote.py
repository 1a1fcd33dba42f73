"""Latency over HTTP and MCP, and throughput on PostgreSQL. Every server is started on loopback."""

import asyncio
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from local import CASES, ORDERS, Samples
from timing import Job, interleaved
from workload import desk_in_state, fields, new_desk

from authority import Order, connect

sys.path.append(str(Path(__file__).parents[1]))

from tests.serve.servers import AUTHORITY, ServerProcess
from tests.store import cluster

WRITERS = 4
ORDERS_EACH = 1000


def http(folder: Path, rounds: int) -> Samples:
    desk_in_state(folder / "http").owner.close()
    with ServerProcess(folder / "http", "--rate", 10**6) as server:
        agent, venue = (
            connect(server.url, folder / "http" / "keys" / f"{name}.key")
            for name in ("agent", "venue")
        )
        jobs = {
            "http_check": Job(agent.check, ORDERS),
            "http_submit": Job(agent.submit, ORDERS, after=lambda d: venue.report_closed(d.id)),
        }
        return interleaved(jobs, rounds)


def mcp(folder: Path, rounds: int) -> Samples:
    """Over stdio to a local account. A check is recorded, as it is by default there."""
    from mcp import Client, StdioServerParameters

    venue = desk_in_state(folder / "mcp").venue
    command, *arguments = [*AUTHORITY, "mcp", str(folder / "mcp"), "--key", "agent"]
    samples: Samples = {"mcp_check": [], "mcp_submit": []}

    async def drive() -> None:
        async with Client(StdioServerParameters(command=command, args=arguments)) as client:
            for number in range(rounds * len(CASES)):
                terms = fields(CASES[number % len(CASES)])
                # The server stops an order that repeats a recent one's terms.
                terms["quantity"] += f".{number:04}"
                for tool, more in (("check", {}), ("submit", {"id": f"o{number}"})):
                    start = time.perf_counter_ns()
                    await client.call_tool(tool, terms | more)
                    samples[f"mcp_{tool}"].append((time.perf_counter_ns() - start) / 1000)
                if not venue.report_closed(f"o{number}"):
                    raise SystemExit("an order sent over MCP was not admitted")

    asyncio.run(drive())
    return samples


def postgres(folder: Path) -> dict[str, int] | None:
    """Admitted orders a second, with fsync on. None where PostgreSQL is not installed."""
    programs = cluster._programs()
    if programs is None:
        return None
    server = cluster.Cluster(programs)
    with (server.folder / "data" / "postgresql.conf").open("a") as settings:
        settings.write("fsync = on\n")
    server.start()
    try:
        url = server.new_database()
        folders = [folder / f"postgres-{number}" for number in range(WRITERS + 2)]
        for each in folders:
            new_desk(each, store=url).owner.close()
        return {
            "one_account_one_writer": _throughput(folders[:1]),
            f"one_account_{WRITERS}_writers": _throughput(folders[1:2] * WRITERS),
            f"{WRITERS}_accounts_{WRITERS}_writers": _throughput(folders[2:]),
        }
    finally:
        server.stop()
        shutil.rmtree(server.folder)


def _throughput(folders: list[Path]) -> int:
    with ProcessPoolExecutor(len(folders), get_context("spawn")) as pool:
        spans = list(pool.map(_write, folders, [time.time() + 4] * len(folders)))
    seconds = max(end for _, end in spans) - min(start for start, _ in spans)
    return round(ORDERS_EACH * len(folders) / seconds)


def _write(folder: Path, together: float) -> tuple[float, float]:
    small = Order(side="buy", quantity="0.01", symbol="S01", limit=100)
    with connect(folder, "agent") as agent:
        time.sleep(max(0, together - time.time()))
        start = time.time()
        if not all(agent.submit(small) for _ in range(ORDERS_EACH)):
            raise SystemExit("an order on PostgreSQL was not admitted")
        return start, time.time()
