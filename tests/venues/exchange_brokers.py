"""The spot APIs of Binance and OKX, as far as ccxt uses them for the venue."""

import json
import re
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal

from authority.venues.ccxt import CcxtVenue
from tests.venues.broker import ENVIRONMENT, KEY, Broker, Refusal, milliseconds

STEP, TICK = "0.00001", "0.01"


class ExchangeBroker(Broker):
    symbol, currency = "BTC/USDT", "USDT"

    def __init__(self):
        super().__init__()
        self.tick = TICK

    def venue(self, environment=ENVIRONMENT, **options):
        # Binance has a wallet only outside its sandbox. Every URL is this server's either way.
        options = {"live": True, **options}
        venue = CcxtVenue(self.exchange, url=self.url, environment=environment, **options)
        assert all(url.startswith(self.url) for url in venue._client.urls["api"].values())
        return venue

    def require_coins(self, symbol, side, quantity):
        """Open sales lock their coins."""
        sales = (o for o in self.orders if (o.symbol, o.side, o.state) == (symbol, "sell", "open"))
        free = self.positions.get(symbol, 0) - sum(o.quantity - o.filled for o in sales)
        if self.liquid and side == "sell" and Decimal(quantity) > free:
            raise self.no_funds()

    @property
    def assets(self):
        held = Counter({"USDT": self.cash})
        for symbol, units in self.positions.items():
            held[symbol.partition("/")[0]] += units
        return held


class BinanceBroker(ExchangeBroker):
    exchange, page_size, order_path = "binance", 1000, "/api/v3/order"
    offers = ("stops",)

    def __init__(self):
        super().__init__()
        # 4 is Processing, 5 Failure and 6 Completed.
        self.withdrawal_status = 6
        self.moves, self.archived = [], False
        self.least_value = 5

    def move(self, kind, amount):
        """Move cash between the spot wallet and another: FUNDING_MAIN, or MAIN_EARN."""
        with self._lock:
            self.cash += amount if kind.endswith("MAIN") else -amount
            self.moves.append((len(self.moves) + 1, kind, amount, milliseconds(datetime.now(UTC))))

    def endpoint(self, method, path, fields):
        return f"{method} {path} {fields.get('type', '') if 'sapi' in path else ''}".strip()

    def weigh(self, method, path, fields):
        if "/sapi/" in path:
            return path, 150 if "earn" in path else 1, 12_000, 60
        weight = {
            "exchangeInfo": 20,
            "account": 20,
            "myTrades": 5,
            "openOrders": 6 if "symbol" in fields else 80,
            "ticker/24hr": 2 if 0 < len(json.loads(fields.get("symbols", "[]"))) <= 20 else 80,
            "order": 4 if method == "GET" else 1,
        }
        return "api", weight.get(path.removeprefix("/api/v3/"), 1), 6000, 60

    def limit_headers(self, bucket, used, reset):
        return {"X-MBX-USED-WEIGHT-1M": used} if bucket == "api" else {}

    def no_rights(self):
        text = "Invalid API-key, IP, or permissions for action."
        return Refusal(401, {"code": -2015, "msg": text})

    def authenticate(self, path, fields, headers):
        if "signature" in fields and headers["X-MBX-APIKEY"] != KEY:
            raise Refusal(401, {"code": -2014, "msg": "API-key format invalid."})

    def too_many(self):
        return Refusal(429, {"code": -1003, "msg": "Too many requests."}, {"Retry-After": 2})

    def no_funds(self):
        text = "Account has insufficient balance for requested action."
        return Refusal(400, {"code": -2010, "msg": text})

    def answer(self, method, path, fields):
        match method, path.removeprefix("/api/v3/"):
            case "GET", "exchangeInfo":
                pairs = [(base, self.currency) for base in ("BTC", "ETH", "BNB")]
                return {"symbols": [self._market(*pair) for pair in (*pairs, ("BTC", "USDC"))]}
            case "GET", "time":
                return {"serverTime": milliseconds(self.now())}
            case "GET", "openOrders":
                rows = [self._shown(order) for order in self.orders if order.state == "open"]
                return [row for row in rows if fields.get("symbol") in (None, row["symbol"])]
            case "GET", "ticker/24hr":
                now = milliseconds(self.clock())
                return [
                    {"symbol": s.replace("/", ""), "lastPrice": p, "closeTime": now, "bidQty": "1"}
                    for s, p in self.prices.items()
                ]
            case "GET", "account":
                rows = [{"asset": a, "free": n, "locked": "0"} for a, n in self.assets.items()]
                return {"accountType": "SPOT", "canTrade": True, "balances": rows}
            case "POST", "order":
                # A client id may be used again once its order is finished.
                name = fields["newClientOrderId"]
                if (old := self.by_client_id(name)) and old.state == "open":
                    raise Refusal(400, {"code": -2010, "msg": "Duplicate order sent."})
                terms = fields["quantity"], fields.get("price"), fields.get("stopPrice"), fields
                if Decimal(fields.get("price", 0)) % Decimal(self.tick):
                    raise Refusal(400, {"code": -1013, "msg": "Filter failure: PRICE_FILTER"})
                symbol = f"{fields['symbol'][:3]}/{fields['symbol'][3:]}"
                price = Decimal(fields.get("price") or self.prices[symbol])
                if price * Decimal(fields["quantity"]) < self.least_value:
                    raise Refusal(400, {"code": -1013, "msg": "Filter failure: NOTIONAL"})
                self.require_coins(symbol, fields["side"].lower(), fields["quantity"])
                self._count_order()
                order = self.place(name, symbol, fields["side"].lower(), *terms)
                return self._shown(self.arrive(order, fields.get("timeInForce") == "IOC"))
            case "GET", "order":
                if self.archived:
                    text = "Order was canceled or expired with no executed qty over 90 days ago."
                    raise Refusal(400, {"code": -2026, "msg": text})
                if order := self.by_client_id(fields["origClientOrderId"]):
                    return self._shown(order)
                raise Refusal(400, {"code": -2013, "msg": "Order does not exist."})
            case "DELETE", "order":
                order = self.orders[int(fields["orderId"]) - 1]
                self.cancel(order)
                if order.state != "cancelled":
                    raise Refusal(400, {"code": -2011, "msg": "Unknown order sent."})
                return self._shown(order)
            case "GET", "myTrades":
                rows = [
                    self._trade(trade)
                    for trade in self.history
                    if trade.order.number == int(fields["orderId"])
                    and trade.number >= int(fields["fromId"])
                ]
                return rows[: min(int(fields.get("limit", 500)), self.page_size)]
            case "GET", "/sapi/v1/capital/deposit/hisrec":
                return [
                    {"id": n, "amount": a, "coin": "USDT", "status": 1}
                    | {"insertTime": milliseconds(t), "walletType": 0}
                    for n, a, t in self.deposits
                    if a > 0
                ]
            case "GET", "/sapi/v1/capital/withdraw/history":
                return [
                    {"id": n, "amount": -a - 1, "transactionFee": "1", "coin": "USDT"}
                    | {"applyTime": f"{t:%Y-%m-%d %H:%M:%S}", "status": self.withdrawal_status}
                    | {"walletType": 0}
                    for n, a, t in self.deposits
                    if a < 0
                ]
            case "GET", "/sapi/v1/asset/transfer":
                return self._moves(fields, fields["type"], "tranId", "timestamp", "CONFIRMED")
            case "GET", "/sapi/v1/simple-earn/flexible/history/subscriptionRecord":
                return self._moves(fields, "MAIN_EARN", "purchaseId", "time", "SUCCESS")
            case "GET", "/sapi/v1/simple-earn/flexible/history/redemptionRecord":
                return self._moves(fields, "EARN_MAIN", "redeemId", "time", "PAID")
            case "GET", "/sapi/v1/account/apiRestrictions":
                return {"enableSpotAndMarginTrading": self.may_trade, "enableWithdrawals": False}
        raise Refusal(404, "")

    def _count_order(self):
        window = ("orders", self.clock().timestamp() // 10)
        self.weights[window] += 1
        if self.weights[window] > 100:
            text = "Too many new orders; current limit is 100 orders per 10 SECOND."
            raise Refusal(429, {"code": -1015, "msg": text})

    def _moves(self, query, kind, name, time, status):
        rows = [
            {name: n, "type": kind, "asset": "USDT", "amount": amount, time: t, "status": status}
            for n, its_kind, amount, t in self.moves
            if its_kind == kind
        ]
        size = int(query.get("size", 10))
        page = rows[(int(query.get("current", 1)) - 1) * size :][:size]
        return {"total": len(rows), "rows": page} if rows else {"total": 0}

    def _market(self, base, quote):
        return {
            "symbol": base + quote,
            "status": "TRADING",
            "baseAsset": base,
            "quoteAsset": quote,
            "orderTypes": ["LIMIT", "MARKET", "STOP_LOSS", "STOP_LOSS_LIMIT"],
            "isSpotTradingAllowed": True,
            "filters": [
                {"filterType": "PRICE_FILTER", "minPrice": self.tick, "tickSize": self.tick},
                {"filterType": "LOT_SIZE", "minQty": STEP, "stepSize": STEP},
                {"filterType": "NOTIONAL", "minNotional": self.least_value},
            ],
        }

    def _shown(self, order):
        working = "PARTIALLY_FILLED" if order.filled else "NEW"
        return {
            "symbol": order.symbol.replace("/", ""),
            "orderId": order.number,
            "clientOrderId": order.client_id,
            "price": order.limit or "0.00000000",
            "origQty": order.quantity,
            "executedQty": order.filled,
            "status": {"open": working, "filled": "FILLED", "cancelled": "CANCELED"}[order.state],
            "type": order.request.get("type"),
            "side": order.side.upper(),
            "time": milliseconds(order.created),
        }

    def _trade(self, trade):
        return {
            "symbol": "BTCUSDT",
            "id": trade.number,
            "orderId": trade.order.number,
            "price": trade.price,
            "qty": trade.quantity,
            "quoteQty": trade.price * trade.quantity,
            "commission": trade.fee,
            "commissionAsset": trade.fee_asset,
            "time": milliseconds(trade.time),
            "isBuyer": trade.order.side == "buy",
            "isMaker": True,
        }


class OkxBroker(ExchangeBroker):
    exchange, page_size, order_path = "okx", 100, "/api/v5/trade/batch-orders"

    def weigh(self, method, path, fields):
        limits = {"balance": 10, "bills": 10, "fills-history": 10, "tickers": 20, "config": 5}
        return (method, path), 1, limits.get(path.rpartition("/")[2], 60), 2

    def no_rights(self):
        return Refusal(401, {"code": "50120", "msg": "This API key does not have permission."})

    def authenticate(self, path, fields, headers):
        if headers.get("OK-ACCESS-KEY", KEY) != KEY:
            raise Refusal(401, {"code": "50111", "msg": "Invalid OK-ACCESS-KEY"})

    def too_many(self):
        return Refusal(429, {"code": "50011", "msg": "Too Many Requests"})

    def no_funds(self):
        return self._failed("51008", "Order failed. Insufficient USDT balance in account.")

    def answer(self, method, path, fields):
        return {"code": "0", "msg": "", "data": self._data(path.removeprefix("/api/v5/"), fields)}

    def _failed(self, code, text):
        return Refusal(200, {"code": "1", "msg": "", "data": [{"sCode": code, "sMsg": text}]})

    def _data(self, path, fields):
        match path:
            case "public/instruments":
                spot = {"instType": "SPOT", "quoteCcy": "USDT", "state": "live"}
                sizes = {"lotSz": STEP, "minSz": STEP, "tickSz": self.tick}
                return [
                    {"instId": f"{base}-USDT", "baseCcy": base, **spot, **sizes}
                    for base in ("BTC", "ETH", "BNB")
                ]
            case "market/tickers":
                now = str(milliseconds(self.clock()))
                return [
                    {"instType": "SPOT", "instId": s.replace("/", "-"), "last": p, "ts": now}
                    for s, p in self.prices.items()
                ]
            case "account/balance":
                rows = [
                    {"ccy": asset, "eq": n, "cashBal": n, "availBal": n, "frozenBal": "0"}
                    for asset, n in self.assets.items()
                ]
                return [{"totalEq": self.cash, "details": rows}]
            case "account/config":
                return [{"perm": "read_only,trade" if self.may_trade else "read_only"}]
            case "public/time":
                return [{"ts": str(milliseconds(self.now()))}]
            case "trade/orders-pending":
                after = int(fields.get("after", 10**9))
                orders = [
                    o for o in reversed(self.orders) if o.state == "open" and o.number < after
                ]
                return [self._shown(order) for order in orders[: self.page_size]]
            case "account/bills":
                return [
                    {"billId": str(n), "balChg": a, "ts": str(milliseconds(t)), "type": "1"}
                    for n, a, t in reversed(self.deposits)
                    if n < int(fields.get("after", 10**9))
                ][: self.page_size]
            case "trade/batch-orders":
                if not re.fullmatch("[A-Za-z0-9]{1,32}", fields["clOrdId"]):
                    raise self._failed("51000", "Parameter clOrdId error")
                terms = fields["side"], fields["sz"], fields.get("px"), None, fields
                self.require_coins(self.symbol, fields["side"], fields["sz"])
                order = self.place(fields["clOrdId"], self.symbol, *terms)
                self.arrive(order, immediate=fields["ordType"] == "ioc")
                return [{"ordId": str(order.number), "clOrdId": order.client_id, "sCode": "0"}]
            case "trade/order":
                if order := self.by_client_id(fields["clOrdId"]):
                    return [self._shown(order)]
                raise Refusal(200, {"code": "51603", "msg": "Order does not exist", "data": []})
            case "trade/cancel-order":
                order = self.orders[int(fields["ordId"]) - 1]
                self.cancel(order)
                if order.state != "cancelled":
                    raise self._failed("51400", "Order cancellation failed")
                return [{"ordId": str(order.number), "sCode": "0"}]
            case "trade/fills-history":
                rows = [
                    self._trade(trade)
                    for trade in reversed(self.history)
                    if trade.order.number == int(fields["ordId"])
                    and trade.number < int(fields.get("after", 10**9))
                ]
                return rows[: self.page_size]
        raise Refusal(404, "")

    def _shown(self, order):
        working = "partially_filled" if order.filled else "live"
        return {
            "instType": "SPOT",
            "instId": "BTC-USDT",
            "ordId": str(order.number),
            "clOrdId": order.client_id,
            "ordType": order.request.get("ordType"),
            "tgtCcy": order.request.get("tgtCcy", ""),
            "side": order.side,
            "px": order.limit or "",
            "sz": order.quantity,
            "accFillSz": order.filled,
            "state": {"open": working, "filled": "filled", "cancelled": "canceled"}[order.state],
            "cTime": str(milliseconds(order.created)),
        }

    def _trade(self, trade):
        return {
            "instType": "SPOT",
            "instId": "BTC-USDT",
            "tradeId": str(trade.number),
            "billId": str(trade.number),
            "ordId": str(trade.order.number),
            "side": trade.order.side,
            "fillPx": trade.price,
            "fillSz": trade.quantity,
            "fee": -trade.fee,
            "feeCcy": trade.fee_asset,
            "ts": str(milliseconds(trade.time)),
        }
