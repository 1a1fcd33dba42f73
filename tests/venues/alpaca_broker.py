"""Alpaca's trading and market data APIs, as far as the venue uses them."""

import time
from datetime import UTC, datetime
from uuid import UUID

from authority.venues.alpaca import AlpacaVenue
from tests.venues.broker import ENVIRONMENT, KEY, SECRET, Broker, Refusal

OPTION = "AAPL261218C00200000"
_STATUS = {"open": "new", "cancelled": "canceled"}


def _id(order):
    return str(UUID(int=order.number))


def _stamp(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%S.%f}123Z"


class AlpacaBroker(Broker):
    symbol, currency, page_size = "NVDA", "USD", 100
    order_path = "/v2/orders"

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
            case "GET", ["orders:by_client_order_id"]:
                return self._shown(self._known(self.by_client_id(fields["client_order_id"])))
            case _, ["orders", name]:
                order = self._known(next((o for o in self.orders if _id(o) == name), None))
                return self._about(method, order, fields)
            case "GET", ["account"]:
                return {"currency": "USD", "cash": self.cash, "status": "ACTIVE"}
            case "GET", ["account", "activities"]:
                return self._activities(fields)
            case "GET", ["positions"]:
                return [self._position(s, units) for s, units in self.positions.items() if units]
            case "GET", ["assets", "BTC", "USD"] | ["assets", "BTCUSD"]:
                return {"class": "crypto", "symbol": "BTC/USD", "min_trade_increment": "0.0001"}
            case "GET", ["assets", "NVDA" | "BRK.B" as name]:
                return {"class": "us_equity", "symbol": name, "fractionable": True}
            case "GET", ["options", "contracts", name] if name == OPTION:
                return {"symbol": OPTION, "size": "100", "multiplier": "100"}
            case "GET", ["stocks" | "options", "trades", "latest"] | [_, "us", "latest", "trades"]:
                return self._latest(fields["symbols"].split(","))
        raise Refusal(404, {"code": 40410000, "message": "not found"})

    def _known(self, order):
        if order is None:
            raise Refusal(404, {"code": 40410000, "message": "order not found"})
        return order

    def _submit(self, body):
        name, symbol, quantity = body["client_order_id"], body["symbol"], body["qty"]
        if self.by_client_id(name):
            raise Refusal(422, {"code": 40010001, "message": "client_order_id must be unique"})
        prices = body.get("limit_price"), body.get("stop_price")
        order = self.place(name, symbol, body["side"], quantity, *prices, body)
        other = "sell" if order.side == "buy" else "buy"
        for kind in ("take_profit", "stop_loss"):
            if terms := body.get(kind):
                prices = terms.get("limit_price"), terms.get("stop_price")
                leg = self.place(f"{kind}-{order.number}", symbol, other, quantity, *prices, body)
                leg.parent, leg.state = order, "held"
        return order

    def _about(self, method, order, fields):
        if method == "GET":
            return self._shown(order, nested=fields.get("nested") == "true")
        if order.state not in ("open", "held"):
            raise Refusal(422, {"code": 42210000, "message": f"order is already {order.state}"})
        if method == "DELETE":
            self.cancel(order)
            raise Refusal(204, "")
        terms = fields.get("qty", order.quantity), fields.get("limit_price"), order.stop, fields
        order.successor = self.place(fields["client_order_id"], order.symbol, order.side, *terms)
        order.state = "replaced"
        return self._shown(order.successor)

    def _shown(self, order, nested=False):
        status = _STATUS.get(order.state, order.state)
        legs = [self._shown(leg) for leg in self.orders if nested and leg.parent is order]
        return {
            "id": _id(order),
            "client_order_id": order.client_id,
            "created_at": _stamp(order.created),
            "symbol": order.symbol,
            "side": order.side,
            "qty": order.quantity,
            "filled_qty": order.filled,
            "limit_price": order.limit,
            "stop_price": order.stop,
            "status": "partially_filled" if status == "new" and order.filled else status,
            "replaced_by": order.successor and _id(order.successor),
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
        now = _stamp(datetime.now(UTC))
        known = [symbol for symbol in symbols if symbol in self.prices]
        return {"trades": {s: {"t": now, "p": float(self.prices[s]), "s": 100} for s in known}}

    def _activities(self, query):
        after = datetime.fromisoformat(query["after"])
        rows = [
            {
                "activity_type": "FILL",
                "transaction_time": _stamp(trade.time),
                "order_id": _id(trade.order),
                "price": trade.price,
                "qty": trade.quantity,
                "cum_qty": trade.total,
            }
            for trade in self.history
            if trade.time > after
        ] + [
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
        rows = [
            {"id": f"20260309140000000::{UUID(int=number)}", **row}
            for number, row in enumerate(rows)
            if row["activity_type"] in query["activity_types"].split(",")
        ]
        if query.get("direction") != "asc":
            rows.reverse()
        if token := query.get("page_token"):
            rows = rows[[row["id"] for row in rows].index(token) + 1 :]
        return rows[: min(int(query["page_size"]), self.page_size)]
