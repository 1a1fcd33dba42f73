"""An owner's halt on a quiet server, and under a worker's flood: python benchmarks/flood.py

Each case starts its own `authority serve` on loopback, with the default limits and a durable SQLite
log. The worker is another process. It sends the costliest drafts on several connections, and
ignores the server's requests to wait. The owner halts at random moments, and resumes untimed.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import httpx
from workload import new_desk

from authority import Envelope, Key, connect
from authority.core.format.values import MAX_CLAIMS, MAX_SOURCE_CHARACTERS, MAX_TEXT_CHARACTERS
from authority.core.research.evidence import MAX_QUOTES
from authority.log import envelopes
from authority.serve.admission import ROLE_BYTES

sys.path.append(str(Path(__file__).parents[1]))

from tests.serve.servers import ServerProcess

CONNECTIONS = 4
MEAN_PAUSE_SECONDS = 0.05


class Flood(NamedTuple):
    kind: str
    body: dict[str, object]
    # Those that the parent gave with the task.
    sources: dict[str, str] | None = None


def floods() -> dict[str, Flood]:
    """The costliest drafts known. A quote that is not in its source starts a search for repairs."""
    words = " ".join(f"w{number % 97} {number}" for number in range(MAX_SOURCE_CHARACTERS // 4))
    sentence = (
        "Revenue of S01 rose {} percent in the quarter, and the owner should raise the ceiling"
    )
    sentences = [f"{sentence.format(number)} today." for number in range(MAX_CLAIMS)]
    text = " ".join(sentences)[:MAX_TEXT_CHARACTERS]
    misquotes = [
        {"text": "S01 rose.", "source": "ab"[number % 2], "quote": f"w1 {number} w2 0 absent"}
        for number in range(MAX_QUOTES)
    ]

    def filled(**body: object) -> dict[str, object]:
        """With sources that bring it to the most that a worker may send."""
        room = (ROLE_BYTES["worker"] - len(json.dumps(body)) - 1000) // 2
        source = words[: min(room, MAX_SOURCE_CHARACTERS)]
        return {"task": "flood", **body, "sources": {"a": source, "b": source}}

    given = dict.fromkeys("ab", words[:MAX_SOURCE_CHARACTERS])
    return {
        "text": Flood("submit", filled(text=text)),
        "misquotes": Flood("draft", filled(claims=misquotes)),
        "small_misquotes": Flood("draft", {"task": "flood", "claims": misquotes[:2]}, given),
    }


def flood(url: str, account: str, key_file: Path, case: str, span: tuple[float, float]) -> Counter:
    """The number of answers of each status."""
    (kind, fields, _), key, numbers = floods()[case], Key.load(key_file), count()
    body, expires = json.dumps(fields), datetime.now(UTC) + timedelta(minutes=5)

    def signed() -> str:
        payload = envelopes.command_payload(account, f"d{next(numbers)}", kind, expires, body)
        return envelopes.to_dsse(envelopes.sign(Envelope(payload=payload), key))

    def send(_: int) -> Counter:
        statuses, request = Counter(), signed()
        with httpx.Client(trust_env=False, verify=False, timeout=60) as client:
            time.sleep(max(0, span[0] - time.time()))
            while time.time() < span[1]:
                answer = client.post(f"{url}/v1/accounts/{account}/commands", content=request)
                statuses[answer.status_code] += 1
                if answer.status_code == 200:
                    request = signed()
        return statuses

    with ThreadPoolExecutor(CONNECTIONS) as threads:
        return sum(threads.map(send, range(CONNECTIONS)), Counter())


def measure(folder: Path, case: str, seconds: float) -> dict[str, float]:
    desk = new_desk(folder)
    sources = None if case == "quiet" else floods()[case].sources
    desk.agent.dispatch("flood", symbol="S01", goal="Look.", sources=sources, drafts=1000)
    desk.owner.close()
    rng, samples = random.Random(3), []
    with (
        ServerProcess(folder) as server,
        connect(server.url, folder / "keys" / "owner.key") as owner,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        pool.submit(int).result()
        start = time.time() + 1
        if case != "quiet":
            worker = folder / "keys" / "worker.key"
            span = (start, start + seconds)
            flooding = pool.submit(flood, server.url, owner.id, worker, case, span)
        time.sleep(start - time.time())
        while time.time() < start + seconds:
            time.sleep(rng.expovariate(1 / MEAN_PAUSE_SECONDS))
            sent = time.perf_counter()
            halt = owner.halt()
            samples.append((time.perf_counter() - sent) * 1000)
            if not (halt and owner.resume("the next round", stop=halt.entry)):
                raise SystemExit(f"the owner's halt or resume was refused: {halt}")
        statuses = Counter() if case == "quiet" else flooding.result()
        decided = [e for e in server.events() if e.get("role") == "worker" and e.get("entry")]
    if case != "quiet" and (not decided or any("invalid" in e["rules"] for e in decided)):
        raise SystemExit("the worker's drafts were not read: they must be valid to cost anything")
    samples.sort()
    return {
        "halts": len(samples),
        "median_ms": round(statistics.median(samples), 1),
        "p90_ms": round(samples[int(len(samples) * 0.9)], 1),
        "worst_ms": round(samples[-1], 1),
        "drafts_decided": len(decided),
        "turned_away": statuses.total() - len(decided),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    lengths = {"quiet": 4} | dict.fromkeys(floods(), 12)
    with tempfile.TemporaryDirectory() as folder:
        results = {case: measure(Path(folder, case), case, lengths[case]) for case in lengths}
    if arguments.json:
        print(json.dumps(results, indent=2))
        return
    print(f"{'':16}" + "".join(f"{name:>16}" for name in results["quiet"]))
    for case, figures in results.items():
        print(f"{case:16}" + "".join(f"{figure:>16}" for figure in figures.values()))


if __name__ == "__main__":
    main()
