"""A mandate's lines, sorted once by what they do after an order is admitted."""

from datetime import timedelta

from mandate import controls as c
from mandate.compiled import Mandate


def is_watched(limit: c.Limit) -> bool:
    """The market or the clock moves it, and not an order."""
    return c.MEASURES[limit.title].moved_by == "market"


class Lines:
    def __init__(self, mandate: Mandate) -> None:
        controls = sorted(mandate.uniform, key=lambda control: control.line)
        limits = [control for control in controls if isinstance(control, c.Limit)]
        self.watched = {limit.line: limit for limit in limits if is_watched(limit)}
        self.order_warnings = [x for x in limits if x.action == "warn" and not is_watched(x)]
        self.floors = [x for x in limits if x.title in ("floor position", "floor exposure")]
        self.ages = [limit for limit in limits if limit.bound.unit == "seconds"]
        self.flats = [x for x in controls if isinstance(x, c.RequireFlat)]
        self.expiries = [x for x in controls if isinstance(x, c.ExpiresOn | c.ExpiresAt)]
        stops = [x for x in controls if isinstance(x, c.RequireStop)]
        self.required_stop = min(stops, key=lambda control: control.percent, default=None)
        collars = [x.percent for x in controls if isinstance(x, c.RequireLimit)]
        self.collar_percent = min(collars, default=None)
        self.denies_market = any(isinstance(x, c.DenyMarket) for x in controls)
        self.minds_repeats = any(
            isinstance(x, c.RequireWait) and x.after == "same order" for x in controls
        )
        silences = [x.age_seconds for x in controls if isinstance(x, c.RequireAgent)]
        self.longest_silence = timedelta(seconds=min(silences)) if silences else None
        # No order or position becomes overdue sooner than this after it begins.
        ages = [*silences, *(int(limit.bound.value) for limit in self.ages)]
        self.shortest_age = timedelta(seconds=min(ages)) if ages else None
