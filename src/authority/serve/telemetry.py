"""Logs as JSON lines, and Prometheus metrics. Neither holds a payload, a key or a database URL."""

import json
import logging
from collections.abc import Mapping
from datetime import UTC, datetime

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from authority.serve.hosting import Hosting

_logger = logging.getLogger("authority.serve")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_to_standard_error() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    _logger.setLevel(logging.INFO)


class Telemetry:
    """No label names an account or a key: anyone may read metrics, and their number is bounded."""

    def __init__(self, hosting: Hosting) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "authority_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._decisions = Counter(
            "authority_decisions", "Commands logged.", ["kind", "outcome"], registry=registry
        )
        self._seconds = Histogram(
            "authority_request_seconds",
            "Time from a request's head to its answer.",
            ["route"],
            buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 15),
            registry=registry,
        )
        in_memory = Gauge("authority_open_accounts", "Accounts in memory.", registry=registry)
        in_memory.set_function(hosting.open_count)

    def record(self, route: str, status: int, seconds: float, facts: Mapping[str, object]) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        if facts.get("entry") and not facts.get("replayed"):
            self._decisions.labels(facts.get("kind", "other"), facts["outcome"]).inc()
        # The rest is only counted, or a flood could fill the disk.
        is_members = "sender" in facts and status != 429
        if "cause" in facts or (is_members and (route == "command" or status != 200)):
            fields = {"status": status, **facts, "milliseconds": round(seconds * 1000, 1)}
            level = logging.ERROR if "cause" in facts else logging.INFO
            _logger.log(level, route, extra={"fields": fields})

    def metrics(self) -> bytes:
        return generate_latest(self._registry)
