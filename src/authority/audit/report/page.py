"""Fills the page's template. Every value is escaped, and the page may load and run nothing."""

import hashlib
import os
from base64 import b64encode
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal
from importlib import resources
from itertools import islice
from typing import NamedTuple

import jinja2

from authority.audit.exports import FilePath
from authority.audit.replay import Replay
from authority.audit.report import chart, tables, timeline
from authority.audit.report.survey import EPOCH, LISTED, Survey
from authority.audit.results import CASH_CAUSES, Results
from authority.audit.summaries import one_line
from authority.audit.verification import Verification, conclude
from authority.core.charter.roster import Version
from authority.core.format.records import Evidence
from authority.core.reads import answering, queries, status
from authority.core.reads.words import verbs_of
from authority.core.research import scores
from authority.core.state import State
from authority.errors import InputError
from mandate import Diff, diff_mandates
from mandate.files import write_text
from mandate.numbers import ARITHMETIC, grouped, money

_DOCTYPE = b"<!doctype html>"
_CHANGED_LINES = 40
_PRINCIPALS = 100
_CENT = Decimal("0.01")


class Amendment(NamedTuple):
    """The order of a mandate's lines does not matter, so its diff is the lines gone and come."""

    version: Version
    diff: Diff | None
    gone: list[str]
    come: list[str]


def write_report(replay: Replay, path: FilePath, results: Results | None = None) -> Verification:
    """A log with a fault gets a page that says so, and nothing else. `results` is filled in."""
    _check_is_page(path)
    survey = Survey(results or Results())
    verification = conclude(replay, lambda step: survey.after(replay.state, step), survey.before)
    folder = resources.files(__package__)
    style = folder.joinpath("page.css").read_text("utf-8")
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"text": one_line, "count": "{:,}".format, "when": _when}
    page = templates.from_string(folder.joinpath("page.html").read_text("utf-8")).render(
        style=style,
        style_hash=b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        verification=verification,
        listed=LISTED,
        **({"name": None} if verification.fault else _contents(replay.state, survey)),
    )
    write_text(path, page)
    return verification


def _check_is_page(path: FilePath) -> None:
    """Swapped arguments must not cost anyone their export."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if not _DOCTYPE.startswith(file.read(len(_DOCTYPE)).lower()):
                raise InputError(f"{path} exists and is no report, so it is kept: name another")


def _contents(state: State, survey: Survey) -> dict[str, object]:
    charter, currency = state.charter, state.book.mandate.currency
    matrix = answering.matrix_view(charter, state.time)
    records = (item.record for item in answering.items(state, queries.ReadEvidence()))
    workers = scores.by_worker(record for record in records if isinstance(record, Evidence))
    fates = Counter(each.status for each in answering.proposals(state, queries.ReadProposals()))
    start = EPOCH + survey.by_time.points[0].at * timedelta.resolution

    def cash(value: Decimal) -> str:
        return money(value.quantize(_CENT, context=ARITHMETIC) or Decimal(0), currency)

    def cents(value: Decimal) -> str:
        """For a column, whose heading names the currency."""
        return f"{value.quantize(_CENT, context=ARITHMETIC) or Decimal(0):,.2f}"

    return {
        "name": charter.in_force(state.time).mandate.name,
        "start": start,
        "status": status.status(state, state.time),
        "survey": survey,
        "cash": cash,
        "cents": cents,
        "units": grouped,
        "happenings": survey.timeline.happenings(),
        "kept": timeline.KEPT,
        "results": survey.results,
        "whole": survey.results.whole(),
        "instruments": tables.by_instrument(survey.results, state.book),
        "days": tables.by_day(survey.results),
        "timezone": state.book.mandate.timezone,
        "causes": CASH_CAUSES,
        "frame": chart,
        "chart": _chart(survey, state.time - start, currency),
        "versions": charter.latest.number,
        "amendments": [_amendment(*pair) for pair in reversed(survey.versions)],
        "changed_lines": _CHANGED_LINES,
        "rules": list(dict((survey.refusals + survey.dry_refusals).most_common(100))),
        "matrix": matrix,
        "principals": matrix.principals[:_PRINCIPALS],
        "verbs": verbs_of(matrix),
        "fates": fates,
        "proposals": list(islice(answering.proposals(state, queries.ReadProposals()), LISTED)),
        "incidents": list(islice(answering.incidents(state), LISTED)),
        "workers": sorted(workers.items(), key=lambda pair: -pair[1].claims)[:_PRINCIPALS],
        "worker_count": len(workers),
    }


def _chart(survey: Survey, span: timedelta, currency: str) -> chart.Chart:
    lanes = survey.timeline.lanes
    if span < timedelta(seconds=5):
        return chart.chart(survey.by_entry, currency, "entry {:,}".format, lanes, lambda x: x.entry)
    form = "%Y-%m-%d" if span.days >= 8 else "%m-%d %H:%M" if span.days else "%H:%M:%S"
    return chart.chart(
        survey.by_time,
        currency,
        lambda at: (EPOCH + at * timedelta.resolution).strftime(form),
        lanes,
        lambda place: (place.time - EPOCH) // timedelta.resolution,
    )


def _amendment(old: Version | None, new: Version) -> Amendment:
    before, after = _lines(old.text if old else ""), _lines(new.text)
    return Amendment(
        new,
        diff_mandates(old.mandate, new.mandate) if old else None,
        [line for line in before if line not in after],
        [line for line in after if line not in before],
    )


def _lines(text: str) -> dict[str, None]:
    return dict.fromkeys(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}"
