"""Fills the pages in. Every value is escaped, and nothing in it can hide or reorder text."""

from decimal import Decimal
from urllib.parse import urlencode

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from authority.core.reads.outcomes import OrderView
from authority.serve.console import wording
from mandate.numbers import grouped
from mandate.symbols import quote_currency
from mandate.terminal import printable


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _currency(context: Context, symbol: str | None = None) -> str:
    return (symbol and quote_currency(symbol)) or str(context["currency"])


@jinja2.pass_context
def _link(context: Context, page: str = "", **query: object) -> str:
    return f"/{page}?{urlencode(query | {'token': context['token']})}"


@jinja2.pass_context
def _cash(context: Context, value: Decimal | None, signed: bool = False) -> str:
    plus = "+" if signed and value and value > 0 else ""
    return plus + wording.cash(value, _currency(context))


@jinja2.pass_context
def _price(context: Context, value: Decimal | None, symbol: str | None = None) -> str:
    return wording.price(value, _currency(context, symbol))


@jinja2.pass_context
def _figure(context: Context, value: Decimal | None, unit: str) -> str:
    return wording.figure(value, unit, _currency(context))


@jinja2.pass_context
def _headline(context: Context, terms: wording.Terms) -> str:
    return wording.headline(terms, _currency(context))


@jinja2.pass_context
def _conditions(context: Context, terms: wording.Terms) -> list[str]:
    return wording.conditions(terms, _currency(context, getattr(terms, "symbol", None)))


PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "pages"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
)
PAGES.globals["link"] = _link
PAGES.tests["order"] = lambda row: isinstance(row, OrderView)
PAGES.filters |= {
    "cash": _cash,
    "price": _price,
    "figure": _figure,
    "headline": _headline,
    "conditions": _conditions,
    "grouped": grouped,
    "count": wording.count,
    "span": wording.span,
    "moment": wording.moment,
    "sentence": wording.sentence,
    "reason": wording.reason,
}
