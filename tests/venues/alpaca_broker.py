"""Alpaca's trading and market data APIs, as far as the venue uses them."""

import re
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

from authority.venues.alpaca import AlpacaVenue
from tests.venues.broker import ENVIRONMENT, KEY, SECRET, Broker, Refusal

OPTION = "AAPL261218C00200000"
_STATUS = {"open": "new", "cancelled": "canceled"}


def _id(order):
    return str(UUID(int=order.number))


def _stamp(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%S.%f}123Z"


def _could_wash(body, order):
    """Only limit orders whose prices do not cross may face each other."""
    if order.symbol != body["symbol"] or order.side == body["side"]:
        return False
    if order.limit is None or "limit_price" not in body:
        return True
    gap = order.limit - Decimal(body["limit_price"])
    return gap >= 0 if order.side == "buy" else gap <= 0


class AlpacaBroker(Broker):
    symbol, currency, page_size = "NVDA", "USD", 100
    order_path = "/v2/orders"
    offers = ("stops", "replacements", "attached exits")

    def __init__(self):
        super().__init__()
        # Activities other than fills and transfers, and announced corporate actions.
        self.events, self.announced = [], []
        self.quotes, self.trade_delay = {}, timedelta()
        self.is_open = True

    def record(self, kind, **fields):
        now = datetime.now(UTC)
        name = f"{now:%Y%m%d}000000000::{UUID(int=len(self.events), version=5)}"
        row = {"id": name, "activity_type": kind, "date": now.date(), "status": "executed"}
        self.events.append({**row, "net_amount": "0", **fields})
        self.cash += Decimal(fields.get("net_amount", 0))

    def split(self, ratio):
        """Alpaca reprices open orders by replacing them."""
        with self._lock:
            held = self.positions.get(self.symbol, 0)
            self.positions[self.symbol] = held * ratio
            self.prices[self.symbol] /= ratio
            for units in (-held, held * ratio) if held else ():
                self.record("SPLIT", symbol=self.symbol, qty=units)
            for order in [order for order in self.orders if order.state == "open"]:
                prices = (price and price / ratio for price in (order.limit, order.stop))
                self.supersede(order, (order.quantity - order.filled) * ratio, *prices)

    def correct(self, trade, status, quantity, price):
        """A row of its own amends a purchase's."""
        self.positions[self.symbol] += quantity - trade.quantity
        self.cash -= quantity * price - trade.quantity * trade.price
        terms = {"qty": quantity or trade.quantity, "price": price, "cum_qty": trade.total}
        when = {"transaction_time": _stamp(trade.time), "status": status}
        self.record("FILL", order_id=_id(trade.order), **terms, **when)

    def supersede(self, order, quantity, limit, stop, name=None, request=None):
        name = name or str(UUID(int=len(self.orders), version=4))
        terms = quantity, limit, stop, request or order.request
        order.successor = self.place(name, order.symbol, order.side, *terms)
        order.successor.parent, order.state = order.parent, "replaced"
        return order.successor

    def endpoint(self, method, path, fields):
        kinds = fields.get("activity_types", "").partition(",")[0]
        return f"{method} {re.sub('[0-9a-f-]{36}', 'ID', path)} {kinds}".strip()

    def weigh(self, method, path, fields):
        is_data = "latest" in path or "corporate-actions" in path
        return "data" if is_data else "trading", 1, 200, 60

    def limit_headers(self, bucket, used, reset):
        return {"X-RateLimit-Remaining": max(200 - used, 0), "X-RateLimit-Reset": int(reset) + 1}

    def no_rights(self):
        return Refusal(403, {"code": 40310000, "message": "account is not authorized to trade"})

    def venue(self, environment=ENVIRONMENT, **options):
        return AlpacaVenue(url=self.url, environment=environment, **options)

    def authenticate(self, path, fields, headers):
        if (headers["APCA-API-KEY-ID"], headers["APCA-API-SECRET-KEY"]) != (KEY, SECRET):
            raise Refusal(401, {"message": f"unauthorized: {headers['APCA-API-SECRET-KEY']}"})

    def too_many(self):
        reset = {"X-RateLimit-Reset": int(time.time()) + 2}
        return Refusal(429, {"message": "too many requests."}, reset)

    def no_funds(self):
        return Refusal(403, {"code": 40310000, "message": "insufficient buying power"})

    def answer(self, method, path, fields):
        match method, path.split("/")[2:]:
            case "POST", ["orders"]:
                return self._shown(self._submit(fields))
            case "GET", ["orders"]:
                return self._open(fields)
            case "GET", ["clock"]:
                return {"timestamp": _stamp(self.now()), "is_open": self.is_open}
            case "GET", ["corporate-actions"]:
                return {"corporate_actions": {"forward_splits": self.announced}}
            case "GET", ["orders:by_client_order_id"]:
                return self._shown(self._known(self.by_client_id(fields["client_order_id"])))
            case _, ["orders", name]:
                order = self._known(next((o for o in self.orders if _id(o) == name), None))
                return self._about(method, order, fields)
            case "GET", ["account"]:
                return {
                    "currency": "USD",
                    "cash": self.cash,
                    "status": "ACTIVE",
                    "trading_blocked": not self.may_trade,
                    "long_market_value": sum(
                        units * self.prices.get(symbol, 0)
                        for symbol, units in self.positions.items()
                        if units > 0
                    ),
                }
            case "GET", ["account", "activities"]:
                return self._activities(fields)
            case "GET", ["positions"]:
                return [self._position(s, units) for s, units in self.positions.items() if units]
            case "GET", ["assets", "BTC", "USD"] | ["assets", "BTCUSD"]:
                return {"class": "crypto", "symbol": "BTC/USD", "min_trade_increment": "0.0001"}
            case "GET", ["assets", "NVDA" | "BRK.B" | "BAC.PRL" as name]:
                return {"class": "us_equity", "symbol": name, "fractionable": True}
            case "GET", ["options", "contracts", name] if name == OPTION:
                return {"symbol": OPTION, "size": "100", "multiplier": "100"}
            case "GET", ["stocks" | "options", "trades", "latest"] | [_, "us", "latest", "trades"]:
                return self._latest(fields["symbols"].split(","))
            case "GET", ["stocks" | "options", "quotes", "latest"] | [_, "us", "latest", "quotes"]:
                now, names = _stamp(datetime.now(UTC)), fields["symbols"].split(",")
                quotes = {
                    s: {"t": now, "bp": bid, "ap": ask} for s, (bid, ask) in self.quotes.items()
                }
                return {"quotes": {name: quotes[name] for name in names if name in quotes}}
        raise Refusal(404, {"code": 40410000, "message": "not found"})

    def _known(self, order):
        if order is None:
            raise Refusal(404, {"code": 40410000, "message": "order not found"})
        return order

    def _submit(self, body):
        name, symbol, quantity = body["client_order_id"], body["symbol"], body["qty"]
        if self.by_client_id(name):
            raise Refusal(422, {"code": 40010001, "message": "client_order_id must be unique"})
        if "/" in symbol and body["type"] == "stop":
            raise Refusal(422, {"code": 42210000, "message": "invalid order type for crypto order"})
        held = self.positions.get(symbol, 0)
        offered = sum(
            o.quantity - o.filled
            for o in self.orders
            if (o.symbol, o.side, o.state) == (symbol, "sell", "open")
        )
        closing = body.get("position_intent") == "sell_to_close"
        if closing and Decimal(quantity) > held - offered:
            raise Refusal(
                403, {"code": 40310000, "message": "insufficient qty available for order"}
            )
        if not body.get("order_class") and any(_could_wash(body, o) for o in self.working):
            text = "potential wash trade detected. use complex orders"
            raise Refusal(403, {"code": 40310000, "message": text})
        both = body.get("order_class") == "oco"
        limit = body["take_profit"]["limit_price"] if both else body.get("limit_price")
        order = self.place(
            name, symbol, body["side"], quantity, limit, body.get("stop_price"), body
        )
        other = order.side if both else "sell" if order.side == "buy" else "buy"
        for kind in ("stop_loss",) if both else ("take_profit", "stop_loss"):
            if terms := body.get(kind):
                prices = terms.get("limit_price"), terms.get("stop_price")
                leg = self.place(f"{kind}-{order.number}", symbol, other, quantity, *prices, body)
                leg.parent, leg.state = order, "open" if both else "held"
        return self.arrive(order, immediate=body["time_in_force"] == "ioc")

    def _match(self, order, size=None):
        """A stop that buys becomes a limit order 2.5% above it."""
        is_collared = order.side == "buy" and order.stop and not order.limit
        if not (is_collared and self.prices[order.symbol] > order.stop * Decimal("1.025")):
            super()._match(order, size)

    def _fill(self, order, quantity, price):
        super()._fill(order, quantity, price)
        first = order.parent or order
        if first.request.get("order_class") == "oco":
            for other in self.orders:
                if first in (other, other.parent) and other is not order:
                    other.state = "cancelled"

    def _open(self, query):
        """An exit is listed under its order while that is open, and afterwards by itself."""
        until = query.get("until", "9")
        rows = [
            self._shown(order, nested=query.get("nested") == "true")
            for order in reversed(self.orders)
            if order.state == "open" and not (order.parent and order.parent.state == "open")
        ]
        return [row for row in rows if row["submitted_at"] < until][: int(query.get("limit", 50))]

    def _about(self, method, order, fields):
        if method == "GET":
            return self._shown(order, nested=fields.get("nested") == "true")
        if order.state not in ("open", "held"):
            raise Refusal(422, {"code": 42210000, "message": f"order is already {order.state}"})
        if method == "DELETE":
            self.cancel(order)
            raise Refusal(204, "")
        if order.stop and "stop_price" not in fields:
            raise Refusal(422, {"code": 42210000, "message": "stop_price is required"})
        terms = fields.get("qty", order.quantity), fields.get("limit_price"), order.stop
        return self._shown(self.supersede(order, *terms, fields["client_order_id"], fields))

    def _shown(self, order, nested=False):
        status = _STATUS.get(order.state, order.state)
        legs = [self._shown(leg) for leg in self.orders if nested and leg.parent is order]
        return {
            "id": _id(order),
            "client_order_id": order.client_id,
            "created_at": _stamp(order.created),
            "submitted_at": _stamp(order.created),
            "symbol": order.symbol,
            "side": order.side,
            "qty": order.quantity,
            "filled_qty": order.filled,
            "limit_price": order.limit,
            "stop_price": order.stop,
            "status": "partially_filled" if status == "new" and order.filled else status,
            "replaced_by": order.successor and _id(order.successor),
            "replaces": next((_id(o) for o in self.orders if o.successor is order), None),
            "legs": legs or None,
        }

    def _position(self, symbol, units):
        return {
            "symbol": symbol.replace("/", ""),
            "asset_class": "crypto" if "/" in symbol else "us_equity",
            "qty": units,
            "side": "long" if units > 0 else "short",
            "avg_entry_price": "90",
            "current_price": self.prices.get(symbol),
        }

    def _latest(self, symbols):
        if malformed := [symbol for symbol in symbols if symbol.startswith("^")]:
            raise Refusal(400, {"message": f"invalid symbol: {malformed[0]}"})
        now = _stamp(datetime.now(UTC) - self.trade_delay)
        known = [symbol for symbol in symbols if symbol in self.prices]
        return {"trades": {s: {"t": now, "p": float(self.prices[s]), "s": 100} for s in known}}

    def _activities(self, query):
        after, repeated = datetime.fromisoformat(query["after"]), self.repeat_fills
        rows = (
            [
                {
                    "id": f"20260309140000000::{UUID(int=trade.number * 2 + copy % 2 * repeated)}",
                    "activity_type": "FILL",
                    "transaction_time": _stamp(trade.time),
                    "order_id": _id(trade.order),
                    "price": trade.price,
                    "qty": trade.quantity,
                    "cum_qty": trade.total,
                }
                for copy, trade in enumerate(self.history)
                if trade.time > after
            ]
            + [
                {
                    "id": f"{moment:%Y%m%d}000000000::{UUID(int=number, version=4)}",
                    "activity_type": "CSD" if amount > 0 else "CSW",
                    "date": moment.date(),
                    "net_amount": amount,
                    "status": "executed",
                }
                for number, amount, moment in self.deposits
                if moment > after
            ]
            + self.events
        )
        rows = [row for row in rows if row["activity_type"] in query["activity_types"].split(",")]
        if query.get("direction") != "asc":
            rows.reverse()
        if token := query.get("page_token"):
            rows = rows[[row["id"] for row in rows].index(token) + 1 :]
        return rows[: min(int(query["page_size"]), self.page_size)]
