"""What the report gathers as the log goes by. Counts are whole, and lists keep the latest."""

from collections import Counter, deque
from datetime import UTC, datetime, timedelta
from decimal import localcontext

from authority.audit.replay import Step
from authority.audit.report.series import Series
from authority.audit.report.timeline import Timeline
from authority.audit.results import Results
from authority.audit.summaries import summary
from authority.core.book.orders import ZERO
from authority.core.charter.roster import Version
from authority.core.consequences import as_of
from authority.core.format.commands import DRY_RUNS, Order
from authority.core.format.events import Connected, Violation
from authority.core.reads.gauges import account_ceiling
from authority.core.state import State
from mandate.numbers import ARITHMETIC

LISTED = 30
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Survey:
    def __init__(self, results: Results) -> None:
        self.by_time, self.by_entry = Series(), Series()
        self.timeline, self.results = Timeline(), results
        self.venues: dict[Connected, None] = {}
        self.peak = ZERO
        self.orders: Counter[str] = Counter()
        self.refusals: Counter[str] = Counter()
        self.dry_refusals: Counter[str] = Counter()
        self.latest_refusal: dict[str, tuple[int, Violation]] = {}
        self.oversteps: deque[tuple[int, datetime, str, str, str]] = deque(maxlen=LISTED)
        # Each version with the one that was in force when it came.
        self.versions: deque[tuple[Version | None, Version]] = deque(maxlen=LISTED)
        self._replaced: Version | None = None
        self._ceiling: tuple[object, float | None] = (None, None)

    def before(self, state: State, step: Step) -> None:
        now, until = step.entry.time, state.charter.latest.until
        self._replaced = state.charter.in_force(now)
        if until and state.time < until <= now:
            # A temporary mandate ends without an entry.
            self._plot(state, until, 0)

    def after(self, state: State, step: Step) -> None:
        entry, latest = step.entry, state.charter.latest
        self.timeline.after(state, step)
        self.results.after(state, step)
        if state.standing.venue:
            self.venues[state.standing.venue] = None
        if latest.entry == entry.position:
            self.versions.append((self._replaced, latest))
        if entry.kind == Order.kind:
            self.orders[entry.outcome] += 1
        refused = 0.0
        if entry.outcome == "refused":
            broken = {violation.rule: violation for violation in entry.violations}
            is_dry = entry.kind in DRY_RUNS
            (self.dry_refusals if is_dry else self.refusals).update(broken.keys())
            self.latest_refusal |= {rule: (entry.position, v) for rule, v in broken.items()}
            if "authority" in broken:
                who = ", ".join(entry.by)
                self.oversteps.append((entry.position, entry.time, who, entry.kind, summary(step)))
            if (past := broken.get("ceiling.account")) and not is_dry:
                refused = float(past.reached or 0)
        self._plot(state, entry.time, refused)

    def _plot(self, state: State, now: datetime, refused: float) -> None:
        exposure = state.book.exposure
        self.peak = max(self.peak, exposure)
        values = (float(exposure), self._ceiling_at(state, now), refused)
        self.by_time.add((now - EPOCH) // timedelta.resolution, *values)
        self.by_entry.add(state.position, *values)

    def _ceiling_at(self, state: State, now: datetime) -> float | None:
        version, equity = state.charter.in_force(now), state.book.equity
        if self._ceiling[0] != (version.number, equity):
            with localcontext(ARITHMETIC):
                ceiling = account_ceiling(as_of(state, now), now)
            self._ceiling = (version.number, equity), None if ceiling is None else float(ceiling)
        return self._ceiling[1]
