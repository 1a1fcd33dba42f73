"""The console's pages, as one key may see them."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from authority.client import inbox
from authority.client.account import Account
from authority.core.reads.outcomes import OrderView
from authority.core.reads.views import MandateView
from authority.core.research.proposals import Filed
from authority.errors import AuthorityError, InputError
from authority.log.keys import Key
from authority.serve.console.charts import chart
from authority.serve.console.headroom import reach, rooms
from authority.serve.console.history import DAY_SECONDS, History, seconds, traced
from authority.serve.console.outlook import MOST_CLAIMS, SILENT_SECONDS, Lookout, Outlook
from authority.serve.console.passes import Passes
from authority.serve.console.rendering import PAGES
from authority.serve.console.signing import Signer
from authority.serve.console.timeline import timeline
from mandate import Diff, compile_mandate, diff_mandates

Query = Mapping[str, str]
Values = dict[str, Any]

_ORDERS_TO_A_PAGE = 30
_MOST_REQUESTS = 30
_HISTORY_WAIT_SECONDS = 0.3


class Site:
    def __init__(self, account: Account, key: Key, token: str) -> None:
        self.account = account
        self.lookout = Lookout(account)
        self.passes = Passes(account)
        self.signer = Signer(account, key)
        self._history = History(account)
        self._token = token
        self._diffs: dict[tuple[int, str], Diff | None] = {}
        self.pages = {
            "overview": self._overview,
            "activity": self._activity,
            "order": self._order,
            "mandate": lambda outlook, query: {},
            "proposals": self._proposals,
        }

    @contextmanager
    def reading(self) -> Iterator[None]:
        thread = threading.Thread(target=self._history.follow, name="history", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._history.stop()
            self.passes.stop()
            thread.join(1)

    def page(self, name: str, query: Query) -> str:
        """Whatever fails, there is a page with Halt on it."""
        outlook = self.lookout.look()
        if outlook.me is None or (outlook.fault and name not in ("overview", "mandate")):
            return self.render("nothing", outlook, page=name, error="")
        try:
            values = self.pages[name](outlook, query)
        except AuthorityError as error:
            return self.render("nothing", outlook, page=name, error=str(error))
        return self.render(name, outlook, page=name, **values)

    def render(self, template: str, outlook: Outlook, **values: object) -> str:
        status, mandate = outlook.status, outlook.mandate
        currency = status.currency if status else mandate.compiled.currency if mandate else ""
        return PAGES.get_template(f"{template}.html").render(
            values,
            view=outlook,
            status=status,
            mandate=mandate,
            currency=currency,
            token=self._token,
            account_id=self.account.id,
            most_claims=MOST_CLAIMS,
            silent_seconds=SILENT_SECONDS,
        )

    def _overview(self, outlook: Outlook, query: Query) -> Values:
        status, history = outlook.status, self._history
        if status is None:
            return {}
        values: Values = {"rooms": [], "reach": None}
        if view := outlook.mandate:
            values = {"rooms": rooms(status, view.compiled), "reach": reach(status, view.compiled)}
        values["stops"] = {stop.symbol: stop for stop in status.stops}
        values |= {"charts": {}, "progress": None, "period": None, "history_fault": ""}
        if not outlook.may("observe", "log"):
            return values
        history.reaches(status.entry, 0 if outlook.fault else _HISTORY_WAIT_SECONDS)
        if history.fault and not outlook.fault:
            return values | {"history_fault": history.fault}
        if history.position < status.entry - 1000 or not history.position:
            return values | {"progress": history.position * 100 // status.entry}
        now = seconds(status.time)
        period = None
        if history.first <= now - DAY_SECONDS:
            period = "day" if query.get("period") == "day" else "all"
        start = now - DAY_SECONDS if period == "day" else 0
        for name in ("equity", "exposure"):
            points = history.points(name, last_day=period == "day")
            values["charts"][name] = chart(points, start, now, from_zero=name == "exposure")
        return values | {"period": period}

    def _activity(self, outlook: Outlook, query: Query) -> Values:
        given = query.get("before", "")
        before = int(given) if given.isdecimal() and len(given) < 16 else None
        return {"timeline": timeline(self.account, before, _ORDERS_TO_A_PAGE), "before": before}

    def _order(self, outlook: Outlook, query: Query) -> Values:
        order = self.account.order(query.get("id", ""))
        return {"order": order, "steps": None, "progress": None} | (
            self._explained(order, outlook) if outlook.may("observe", "log") else {}
        )

    def _explained(self, order: OrderView, outlook: Outlook) -> Values:
        history = self._history
        history.reaches(outlook.status.entry if outlook.status else 0, _HISTORY_WAIT_SECONDS)
        if history.will_keep(order) and not history.reaches(order.entry, 1):
            return {"progress": history.position * 100 // order.entry}
        if steps := history.of_order(order):
            return {"steps": steps}
        found = self.passes.ask((order.id, order.updated), partial(traced, order))
        if found.answer.done():
            return {"steps": found.answer.result()}
        return {"progress": min(found.read * 100 // order.entry, 99)}

    def _proposals(self, outlook: Outlook, query: Query) -> Values:
        groups = inbox.grouped(self.account.proposals())
        requests = [(group, request) for group in groups[::-1] for request in group.requests]
        shown, known = requests[:_MOST_REQUESTS], self._diffs
        diffs = {}
        if view := outlook.mandate:
            for _, request in shown:
                name = (view.latest, request.proposal.id)
                diffs[name] = known[name] if name in known else _diff(view, request.proposal)
        self._diffs = diffs
        return {
            "requests": shown,
            "unshown": len(requests) - len(shown),
            "diffs": {proposal: diff for (_, proposal), diff in diffs.items()},
        }


def _diff(view: MandateView, proposal: Filed) -> Diff | None:
    """What adopting it would change, or None if it cannot be adopted as it stands."""
    try:
        new = compile_mandate(inbox.proposed_mandate(view, proposal), rules=view.rules)
    except (InputError, ValueError):
        return None
    return diff_mandates((view.permanent or view).compiled, new)
