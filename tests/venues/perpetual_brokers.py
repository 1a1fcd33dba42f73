"""The linear perpetuals of Bybit and Hyperliquid, as far as the venue uses them."""

import hashlib
import hmac
import re
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

from tests.venues.broker import KEY, SECRET, WALLET, ZERO, Refusal, milliseconds
from tests.venues.exchange_brokers import STEP, ExchangeBroker

COINS = ("BTC", "ETH", "SOL")
WEEK = 7 * 86_400_000


class PerpetualBroker(ExchangeBroker):
    """It keeps a wallet and entry prices, as an exchange does, beside the book's kind of cash."""

    offers = ("stops",)

    def __init__(self):
        super().__init__()
        self.fee_asset = self.currency
        self.wallet, self.entries, self.funding = self.cash, {}, []

    def perpetual(self, coin):
        return f"{coin}/{self.currency}:{self.currency}"

    @property
    def held(self):
        return {symbol: units for symbol, units in self.positions.items() if units}

    @property
    def equity(self):
        gains = (units * (self.prices[s] - self.entries[s]) for s, units in self.held.items())
        return self.wallet + sum(gains)

    def deposit(self, amount):
        with self._lock:
            super().deposit(amount)
            self.wallet += Decimal(amount)

    def fund(self, amount):
        """The position receives this much, or pays it."""
        with self._lock:
            self.cash += Decimal(amount)
            self.wallet += Decimal(amount)
            stamp = milliseconds(datetime.now(UTC)) - len(self.funding)
            self.funding.append((len(self.funding) + 1, Decimal(amount), stamp))

    def liquidate(self, price):
        with self._lock:
            held, self.prices[self.symbol] = self.positions[self.symbol], Decimal(price)
            side = "sell" if held > 0 else "buy"
            order = self.place("", self.symbol, side, abs(held), None, None, {"forced": True})
            self._fill(order, abs(held), Decimal(price))

    def _settle(self, order, quantity, price):
        change = quantity if order.side == "buy" else -quantity
        held, entry = self.positions.get(order.symbol, ZERO), self.entries.get(order.symbol, price)
        if held * change >= 0:
            entry = (held * entry + change * price) / (held + change)
        else:
            self.wallet += min(quantity, abs(held)).copy_sign(held) * (price - entry)
            entry = entry if quantity <= abs(held) else price
        self.entries[order.symbol] = entry
        fee, asset = super()._settle(order, quantity, price)
        self.wallet -= fee
        return fee, asset

    def increases(self, symbol, side):
        return self.positions.get(symbol, ZERO) * (1 if side == "buy" else -1) >= 0


class BybitBroker(PerpetualBroker):
    exchange, page_size, order_path = "bybit", 100, "/v5/order/create"
    symbol = "BTC/USDT:USDT"
    hedged = False

    def authenticate(self, path, fields, headers):
        if "/market/" in path:
            return
        if headers["X-BAPI-API-KEY"] != KEY:
            raise self._failed(10003, "API key is invalid.")
        signed = "".join(headers[f"X-BAPI-{n}"] for n in ("TIMESTAMP", "API-KEY", "RECV-WINDOW"))
        right = hmac.new(SECRET.encode(), (signed + headers["Raw"]).encode(), hashlib.sha256)
        if headers["X-BAPI-SIGN"] != right.hexdigest():
            raise self._failed(10004, "error sign!")

    def endpoint(self, method, path, fields):
        return f"{method} {path} {fields.get('execType', fields.get('type', ''))}".strip()

    def weigh(self, method, path, fields):
        return path, 1, 10 if method == "POST" or "query-api" in path else 50, 1

    def too_many(self):
        return self._failed(10006, "Too many visits!")

    def no_funds(self):
        return self._failed(110007, "Insufficient available balance")

    def no_rights(self):
        return self._failed(10005, "Permission denied, please check your API key permissions.")

    def answer(self, method, path, fields):
        result = self._result(path.removeprefix("/v5/"), fields)
        return {"retCode": 0, "retMsg": "OK", "result": result, "time": milliseconds(self.now())}

    def _failed(self, code, text):
        return Refusal(200, {"retCode": code, "retMsg": text, "result": {}})

    def _result(self, path, fields):
        match path:
            case "market/time":
                return {"timeSecond": str(int(self.now().timestamp()))}
            case "market/instruments-info":
                coins = () if fields.get("status") == "PreLaunch" else COINS
                return {"category": "linear", "list": [self._market(coin) for coin in coins]}
            case "market/tickers":
                rows = [
                    {"symbol": _name(symbol), "markPrice": price, "lastPrice": price + 1}
                    for symbol, price in self.prices.items()
                ]
                return {"category": "linear", "list": rows}
            case "user/query-api":
                granted = {"ContractTrade": ["Order", "Position"], "Wallet": ["AccountTransfer"]}
                return {"readOnly": int(not self.may_trade), "permissions": granted}
            case "account/wallet-balance":
                margin = sum(abs(units) * self.entries[s] for s, units in self.held.items()) / 10
                coin = {"coin": "USDT", "walletBalance": round(self.wallet, 8)}
                coins = [coin | {"equity": self.equity, "totalPositionIM": round(margin, 8)}]
                return {"list": [{"totalEquity": round(self.equity, 8), "coin": coins}]}
            case "position/list":
                named = [self.perpetual(fields["symbol"][:-4])] if "symbol" in fields else self.held
                return self._page([self._position(symbol) for symbol in named], fields, 200)
            case "order/create":
                return {"orderId": _uuid(self._submit(fields).number)}
            case "order/cancel":
                order = next(o for o in self.orders if _uuid(o.number) == fields["orderId"])
                was_open = order.state == "open"
                self.cancel(order)
                if not was_open or order.state != "cancelled":
                    raise self._failed(110001, "order not exists or too late to cancel")
                return {"orderId": fields["orderId"]}
            case "order/realtime" | "order/history":
                rows = [
                    self._shown(order)
                    for order in reversed(self.orders)
                    if (order.state == "open") == (path == "order/realtime")
                    and fields.get("orderLinkId") in (None, order.client_id)
                ]
                return self._page(rows, fields, 50)
            case "execution/list":
                rows = [
                    row
                    for row in self._executions()
                    if all(fields.get(key) in (None, row[key]) for key in ("orderId", "execType"))
                ]
                return self._page(self._within(rows, "execTime", fields), fields, 100)
            case "account/transaction-log":
                rows = [
                    {"id": f"t{n}", "type": "TRANSFER_IN" if amount > 0 else "TRANSFER_OUT"}
                    | {"currency": "USDT", "change": amount, "transactionTime": milliseconds(time)}
                    for n, amount, time in reversed(self.deposits)
                ]
                rows = [row for row in rows if fields.get("type") in (None, row["type"])]
                return self._page(self._within(rows, "transactionTime", fields), fields, 50)
        raise Refusal(404, "")

    def _within(self, rows, key, query):
        start, end = int(query["startTime"]), int(query["endTime"])
        if end - start > WEEK:
            raise self._failed(10001, "The time range cannot exceed 7 days")
        return [row for row in rows if start <= int(row[key]) <= end]

    def _page(self, rows, query, most):
        """Cursors come percent-encoded, and the last page with rows has one too."""
        start = int(query.get("cursor", "at:0").removeprefix("at:"))
        page = rows[start : start + min(int(query.get("limit", 20)), most)]
        cursor = f"at%3A{start + len(page)}" if page else ""
        return {"category": "linear", "list": page, "nextPageCursor": cursor}

    def _submit(self, body):
        symbol, side = self.perpetual(body["symbol"][:-4]), body["side"].lower()
        if self.by_client_id(body["orderLinkId"]):
            raise self._failed(110072, "OrderLinkedID is duplicate")
        if self.hedged:
            raise self._failed(10001, "position idx not match position mode")
        if body["reduceOnly"] and self.increases(symbol, side):
            raise self._failed(110017, "Reduce-only rule not satisfied")
        terms = body["qty"], body.get("price"), body.get("triggerPrice"), body
        order = self.place(body["orderLinkId"], symbol, side, *terms)
        order.reduce_only = body["reduceOnly"]
        return self.arrive(order, immediate=body.get("timeInForce") == "IOC")

    def _market(self, coin):
        return {
            "symbol": f"{coin}USDT",
            "contractType": "LinearPerpetual",
            "status": "Trading",
            "baseCoin": coin,
            "quoteCoin": "USDT",
            "settleCoin": "USDT",
            "priceFilter": {"tickSize": self.tick},
            "lotSizeFilter": {"qtyStep": STEP, "minOrderQty": STEP},
        }

    def _position(self, symbol):
        units = self.positions.get(symbol, ZERO)
        return {
            "symbol": _name(symbol),
            "positionIdx": int(self.hedged),
            "side": "Buy" if units > 0 else "Sell" if units else "",
            "size": abs(units),
            "avgPrice": round(self.entries[symbol], 8) if units else "0",
            "markPrice": self.prices.get(symbol, ""),
        }

    def _shown(self, order):
        working = "PartiallyFilled" if order.filled else "Untriggered" if order.stop else "New"
        statuses = {"open": working, "filled": "Filled", "cancelled": "Cancelled"}
        return {
            "orderId": _uuid(order.number),
            "orderLinkId": order.client_id,
            "symbol": _name(order.symbol),
            "side": order.side.title(),
            "price": order.limit or "0",
            "qty": order.quantity,
            "cumExecQty": order.filled,
            "orderStatus": statuses[order.state],
            "createdTime": str(milliseconds(order.created)),
        }

    def _executions(self):
        trades = [
            {
                "execId": _uuid(-trade.number),
                "execType": "BustTrade" if trade.order.request.get("forced") else "Trade",
                "orderId": _uuid(trade.order.number),
                "symbol": _name(trade.order.symbol),
                "side": trade.order.side.title(),
                "execQty": trade.quantity,
                "leavesQty": trade.order.quantity - trade.total,
                "execPrice": trade.price,
                "execFee": trade.fee,
                "execTime": str(milliseconds(trade.time)),
            }
            for trade in reversed(self.history)
        ]
        return trades + [
            {"execId": f"funding-{n}", "execType": "Funding", "orderId": f"funding-{n}"}
            | {"symbol": _name(self.symbol), "execFee": -amount, "execTime": str(stamp)}
            for n, amount, stamp in self.funding
        ]


class HyperliquidBroker(PerpetualBroker):
    exchange, page_size = "hyperliquid", 2000
    symbol, currency = "BTC/USDC:USDC", "USDC"
    mode = "default"
    # Whose API wallet the key is.
    master = WALLET

    @property
    def actions(self):
        return [fields["action"] for _, path, fields in self.requests if path == "/exchange"]

    def rest(self, client_id):
        return super().rest(f"0x6d{client_id[2:]}")

    def authenticate(self, path, fields, headers):
        if path == "/exchange" and set(fields["signature"]) != {"r", "s", "v"}:
            raise Refusal(422, "Failed to deserialize the JSON body into the target type")

    def endpoint(self, method, path, fields):
        return f"{path} {fields.get('action', fields)['type']}"

    def is_sending(self, method, path, fields):
        return path == "/exchange" and fields["action"]["type"] == "order"

    def weigh(self, method, path, fields):
        light = fields.get("type") in ("clearinghouseState", "orderStatus", "exchangeStatus")
        heavy = 60 if fields.get("type") == "userRole" else 20
        return "", 1 if path == "/exchange" else 2 if light else heavy, 1200, 60

    def too_many(self):
        return Refusal(429, "Too Many Requests")

    def no_funds(self):
        return Refusal(200, _statuses("order", {"error": "Insufficient margin to place order."}))

    def no_rights(self):
        return Refusal(200, {"status": "err", "response": "User or API Wallet 0x1 does not exist."})

    def answer(self, method, path, fields):
        if path == "/exchange":
            return self._act(fields["action"])
        since = fields.get("startTime", 0)
        match fields["type"]:
            case "metaAndAssetCtxs":
                universe = [{"name": coin, "szDecimals": 4, "maxLeverage": 20} for coin in COINS]
                marks = [self.prices.get(self.perpetual(coin), Decimal(50)) for coin in COINS]
                return [{"universe": universe}, [{"markPx": p, "midPx": p + 1} for p in marks]]
            case "exchangeStatus":
                return {"specialStatuses": None, "time": milliseconds(self.now())}
            case "userAbstraction":
                return f'"{self.mode}"'
            case "userRole":
                agent = {"role": "agent", "data": {"user": self.master}}
                return agent if self.may_trade else {"role": "missing"}
            case "clearinghouseState":
                return self._state()
            case "frontendOpenOrders":
                return [self._shown(order) for order in self.orders if order.state == "open"]
            case "orderStatus":
                if order := self.by_client_id(fields["oid"]):
                    status = order.state.replace("cancelled", "canceled")
                    found = {"status": status, "statusTimestamp": milliseconds(order.created)}
                    return {"status": "order", "order": found | {"order": self._shown(order)}}
                return {"status": "unknownOid"}
            case "userFillsByTime":
                rows = map(self._trade, self.history)
                return [row for row in rows if row["time"] >= since][: self.page_size]
            case "userFunding":
                return [
                    {"time": stamp, "delta": {"type": "funding", "coin": "BTC", "usdc": amount}}
                    for _, amount, stamp in self.funding
                    if stamp >= since
                ][:500]
            case "userNonFundingLedgerUpdates":
                return [
                    {"time": milliseconds(time), "hash": f"0x{n:064x}", "delta": _delta(amount)}
                    for n, amount, time in self.deposits
                    if milliseconds(time) >= since
                ][:500]
        raise Refusal(422, "Failed to deserialize the JSON body into the target type")

    def _act(self, action):
        if action["type"] == "cancel":
            order = self.orders[action["cancels"][0]["o"] - 1]
            was_open = order.state == "open"
            self.cancel(order)
            gone = {"error": "Order was never placed, already canceled, or filled."}
            return _statuses("cancel", "success" if was_open and order.state != "filled" else gone)
        (terms,) = action["orders"]
        symbol, side = self.perpetual(COINS[terms["a"]]), "buy" if terms["b"] else "sell"
        if not re.fullmatch("0x[0-9a-f]{32}", terms["c"]):
            raise Refusal(422, "Failed to deserialize the JSON body into the target type")
        if "." in terms["p"] and len(terms["p"].replace(".", "").lstrip("0")) > 5:
            return _statuses("order", {"error": "Price must be divisible by tick size."})
        if terms["r"] and self.increases(symbol, side):
            return _statuses("order", {"error": "Reduce only order would increase position."})
        stop = terms["t"].get("trigger", {}).get("triggerPx")
        order = self.place(terms["c"], symbol, side, terms["s"], terms["p"], stop, terms)
        order.reduce_only = terms["r"]
        self.arrive(order, immediate=terms["t"] == {"limit": {"tif": "Ioc"}})
        state = "filled" if order.state == "filled" else "resting"
        is_waiting = stop and state == "resting"
        return _statuses(
            "order", "waitingForTrigger" if is_waiting else {state: {"oid": order.number}}
        )

    def _state(self):
        values = {symbol: units * self.prices[symbol] for symbol, units in self.held.items()}
        positions = [
            {"coin": s.partition("/")[0], "szi": self.positions[s], "positionValue": abs(value)}
            for s, value in values.items()
        ]
        return {
            "marginSummary": {
                "accountValue": round(self.equity, 6),
                "totalNtlPos": sum(map(abs, values.values())),
                "totalRawUsd": round(self.equity - sum(values.values()), 6),
            },
            "assetPositions": [{"type": "oneWay", "position": held} for held in positions],
        }

    def _shown(self, order):
        return {
            "coin": order.symbol.partition("/")[0],
            "oid": order.number,
            "cloid": order.client_id or None,
            "side": "B" if order.side == "buy" else "A",
            "limitPx": order.limit,
            "origSz": order.quantity,
            "sz": order.quantity - order.filled,
            "reduceOnly": order.reduce_only,
            "timestamp": milliseconds(order.created),
        }

    def _trade(self, trade):
        forced = trade.order.request.get("forced")
        return {
            "coin": trade.order.symbol.partition("/")[0],
            "oid": trade.order.number,
            "tid": trade.number * 7919 % 100_003,
            "side": "B" if trade.order.side == "buy" else "A",
            "dir": "Open Long" if trade.order.side == "buy" else "Close Long",
            "startPosition": trade.position_before,
            "sz": trade.quantity,
            "px": trade.price,
            "fee": trade.fee,
            "time": milliseconds(trade.time),
        } | ({"liquidation": {"liquidatedUser": WALLET, "method": "market"}} if forced else {})


def _name(symbol):
    return symbol.partition(":")[0].replace("/", "")


def _uuid(number):
    """Ids that do not sort by time."""
    return str(UUID(hashlib.sha256(str(number).encode()).hexdigest()[:32]))


def _statuses(kind, status):
    return {"status": "ok", "response": {"type": kind, "data": {"statuses": [status]}}}


def _delta(amount):
    if amount > 0:
        return {"type": "deposit", "usdc": amount}
    return {"type": "withdraw", "usdc": -amount - 1, "fee": "1.0"}
