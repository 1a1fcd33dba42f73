"""The spot APIs of Binance and OKX, as far as ccxt uses them for the venue."""

import re
from datetime import UTC, datetime

from authority.venues.ccxt import CcxtVenue
from tests.venues.broker import ENVIRONMENT, KEY, Broker, Refusal, milliseconds

STEP, TICK = "0.00001", "0.01"


class ExchangeBroker(Broker):
    symbol, currency = "BTC/USDT", "USDT"

    def venue(self, environment=ENVIRONMENT, **options):
        # Binance has a wallet only outside its sandbox. Every URL is this server's either way.
        options = {"live": True, **options}
        venue = CcxtVenue(self.exchange, url=self.url, environment=environment, **options)
        assert all(url.startswith(self.url) for url in venue._client.urls["api"].values())
        venue._client.enableRateLimit = False
        return venue

    @property
    def assets(self):
        held = {symbol.partition("/")[0]: units for symbol, units in self.positions.items()}
        return {"USDT": self.cash, **held}


class BinanceBroker(ExchangeBroker):
    exchange, page_size, order_path = "binance", 1000, "/api/v3/order"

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
                return {"symbols": [self._market("BTC"), self._market("ETH")]}
            case "GET", "ticker/24hr":
                now = milliseconds(datetime.now(UTC))
                return [
                    {"symbol": s.replace("/", ""), "lastPrice": p, "closeTime": now, "bidQty": "1"}
                    for s, p in self.prices.items()
                ]
            case "GET", "account":
                rows = [{"asset": a, "free": n, "locked": "0"} for a, n in self.assets.items()]
                return {"accountType": "SPOT", "balances": rows}
            case "POST", "order":
                # A client id may be used again once its order is finished.
                name = fields["newClientOrderId"]
                if (old := self.by_client_id(name)) and old.state == "open":
                    raise Refusal(400, {"code": -2010, "msg": "Duplicate order sent."})
                terms = fields["quantity"], fields.get("price"), fields.get("stopPrice"), fields
                return self._shown(self.place(name, self.symbol, fields["side"].lower(), *terms))
            case "GET", "order":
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
                    | {"insertTime": milliseconds(t)}
                    for n, a, t in self.deposits
                    if a > 0
                ]
            case "GET", "/sapi/v1/capital/withdraw/history":
                return [
                    {"id": n, "amount": -a - 1, "transactionFee": "1", "coin": "USDT", "status": 6}
                    | {"applyTime": f"{t:%Y-%m-%d %H:%M:%S}"}
                    for n, a, t in self.deposits
                    if a < 0
                ]
        raise Refusal(404, "")

    def _market(self, base):
        return {
            "symbol": f"{base}USDT",
            "status": "TRADING",
            "baseAsset": base,
            "quoteAsset": self.currency,
            "orderTypes": ["LIMIT", "MARKET", "STOP_LOSS", "STOP_LOSS_LIMIT"],
            "isSpotTradingAllowed": True,
            "filters": [
                {"filterType": "PRICE_FILTER", "minPrice": TICK, "tickSize": TICK},
                {"filterType": "LOT_SIZE", "minQty": STEP, "stepSize": STEP},
            ],
        }

    def _shown(self, order):
        working = "PARTIALLY_FILLED" if order.filled else "NEW"
        return {
            "symbol": "BTCUSDT",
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
                sizes = {"lotSz": STEP, "minSz": STEP, "tickSz": TICK}
                return [
                    {"instId": f"{base}-USDT", "baseCcy": base, **spot, **sizes}
                    for base in ("BTC", "ETH")
                ]
            case "market/tickers":
                now = str(milliseconds(datetime.now(UTC)))
                return [
                    {"instType": "SPOT", "instId": s.replace("/", "-"), "last": p, "ts": now}
                    for s, p in self.prices.items()
                ]
            case "account/balance":
                rows = [
                    {"ccy": asset, "eq": n, "cashBal": n, "availBal": n, "frozenBal": "0"}
                    for asset, n in self.assets.items()
                ]
                return [{"details": rows}]
            case "account/bills":
                return [
                    {"billId": str(n), "balChg": a, "ts": str(milliseconds(t)), "type": "1"}
                    for n, a, t in reversed(self.deposits)
                ]
            case "trade/batch-orders":
                if not re.fullmatch("[A-Za-z0-9]{1,32}", fields["clOrdId"]):
                    raise self._failed("51000", "Parameter clOrdId error")
                terms = fields["side"], fields["sz"], fields.get("px"), None, fields
                order = self.place(fields["clOrdId"], self.symbol, *terms)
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
