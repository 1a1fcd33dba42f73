"""This copy's speed beside another's: python benchmarks/beside.py OTHER/.venv/bin/python

Each copy makes its own account and does the same work, in turns, so that both meet the same noise.
The figures are processor time, with that of a server or a command that the work needs.
"""

import argparse
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

# The calls in one turn.
WORK = {"memory_check": 5000, "check": 2000, "submit": 100, "audit": 1}
WORK |= {"http_check": 300, "cold_check": 1}
ROUNDS = 9


def seconds(server: int) -> float:
    """Of this process, its finished children and the server. It needs Linux."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    threads = Path(f"/proc/{server}/task").glob("*/schedstat")
    served = sum(int(each.read_text().split()[0]) for each in threads) / 1e9
    return time.process_time() + children.ru_utime + children.ru_stime + served


def work(stack: ExitStack) -> None:
    """Runs in each copy: reads the name of some work, does it, and prints its microseconds."""
    from workload import MANDATE, new_desk, trade

    from authority import Key, Order, audit, connect, create_account

    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "desk")
    owner = stack.enter_context(create_account(folder, MANDATE, cash=1_000_000))
    agent, venue = (Key.load(folder / f"keys/{name}.key") for name in ("agent", "venue"))
    owner.acting_as(venue).report_prices({"S01": 1})
    local = owner.acting_as(agent)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("authority")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    serve = [program, "serve", folder, "--port", str(port), "--rate", "100000"]
    server = stack.enter_context(subprocess.Popen(serve, **quiet))
    stack.callback(server.terminate)
    # The server needs a moment, and the client's own retries cover the rest.
    time.sleep(3)
    remote = stack.enter_context(connect(f"http://127.0.0.1:{port}", agent))
    terms = {"side": "buy", "quantity": 1, "symbol": "S01", "limit": 1}
    named, unnamed = Order(id="o", **terms), Order(**terms)
    check = [program, "check", folder, "buy", "1", "S01", "--limit", "1"]
    traded, log = new_desk(folder.with_name("traded"), MANDATE), folder.with_name("log.jsonl")
    for number in range(200):
        trade(traded, number, 1)
    audit.export(traded.owner, log)
    calls = {
        "memory_check": lambda: local.check(unnamed, fresh=False),
        "audit": lambda: audit.verify(log),
        "check": lambda: local.check(named),
        "submit": lambda: local.submit(unnamed),
        "http_check": lambda: remote.check(named),
        "cold_check": lambda: subprocess.run(check, **quiet).returncode == 0,
    }
    for name in map(str.strip, sys.stdin):
        call, start = calls[name], seconds(server.pid)
        assert all(call() for _ in range(WORK[name]))
        print((seconds(server.pid) - start) / WORK[name] * 1e6, flush=True)


def compare(other: str, names: list[str], stack: ExitStack) -> None:
    def turn(copy: subprocess.Popen[str], name: str) -> float:
        print(name, file=copy.stdin, flush=True)
        return float(copy.stdout.readline())

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # Both start from cached bytecode, as an installed copy does.
    cache = stack.enter_context(tempfile.TemporaryDirectory())
    os.environ.update(PYTHONPYCACHEPREFIX=cache, PYTHONDONTWRITEBYTECODE="")
    copies = [
        stack.enter_context(subprocess.Popen([python, __file__, "--work"], **pipes))
        for python in (other, sys.executable)
    ]
    print(f"{'microseconds':14}{'other':>10}{'this':>10}{'times as fast':>15}")
    # Submits come last, as they lengthen the log that the others open.
    for name in sorted(names, key=lambda name: name == "submit"):
        pairs = [[turn(copy, name) for copy in copies] for _ in range(ROUNDS + 1)][1:]
        theirs, ours = map(statistics.median, zip(*pairs, strict=True))
        ratio = statistics.median(one / two for one, two in pairs)
        print(f"{name:14}{theirs:10.1f}{ours:10.1f}{ratio:15.2f}", flush=True)


if __name__ == "__main__":
    with ExitStack() as stack:
        if sys.argv[1:] == ["--work"]:
            work(stack)
        else:
            parser = argparse.ArgumentParser(description=__doc__)
            parser.add_argument("python", type=os.path.abspath, help="the other copy's interpreter")
            parser.add_argument("--only", choices=WORK, action="append")
            arguments = parser.parse_args()
            compare(arguments.python, arguments.only or list(WORK), stack)
