"""A loopback broker: a small order book, the faults that tests ask for, and an HTTP front.

It shares no code with the paper venue. Each subclass answers in one broker's documented shapes,
and keeps that broker's rate limit.
"""

import json
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

KEY, SECRET, PASSWORD = "key-1b7e99", "secret-c41f02", "password-77ad31"
WALLET, PRIVATE_KEY = "0x" + "a7" * 20, "0x" + "5c" * 32
ENVIRONMENT = {
    "APCA_API_KEY_ID": KEY,
    "APCA_API_SECRET_KEY": SECRET,
    "CCXT_API_KEY": KEY,
    "CCXT_SECRET": SECRET,
    "CCXT_PASSWORD": PASSWORD,
    "CCXT_WALLET_ADDRESS": WALLET,
    "CCXT_PRIVATE_KEY": PRIVATE_KEY,
}
ZERO = Decimal(0)


def milliseconds(moment):
    return int(moment.timestamp() * 1000)


@dataclass
class Order:
    number: int
    client_id: str
    symbol: str
    side: str
    quantity: Decimal
    limit: Decimal | None
    stop: Decimal | None
    request: dict
    state: str = "open"
    reduce_only: bool = False
    filled: Decimal = ZERO
    parent: "Order | None" = None
    successor: "Order | None" = None
    created: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass
class Trade:
    number: int
    order: Order
    quantity: Decimal
    price: Decimal
    total: Decimal
    fee: Decimal
    fee_asset: str
    position_before: Decimal = ZERO
    time: datetime = field(default_factory=lambda: datetime.now(UTC))


class Refusal(Exception):
    """An answer other than 200: status, body and headers."""


class Broker:
    symbol: str
    currency: str
    page_size: int
    # Which of "stops", "replacements" and "attached exits" its adapter takes.
    offers = ()
    # Where a fee is taken: out of what you receive, unless this names an asset.
    fee_asset = None

    def __init__(self):
        self.orders, self.trades, self.deposits, self.requests = [], [], [], []
        self.prices, self.positions, self.header_names = {}, {}, set()
        self.cash = Decimal(100_000)
        self.fee_rate = ZERO
        # What happens to the next orders sent: "timeout", "504", "lost", "429" or "reject".
        self.faults = []
        self.fill_on_cancel = None
        self.repeat_fills = False
        self.unlisted_trades = 0
        self.down = self.stalled = False
        # Whether an order that can trade at the last price does so as it arrives.
        self.liquid = False
        self.may_trade = True
        # Takes an endpoint's name and its true answer, and gives the answer that is sent.
        self.tamper = lambda endpoint, answer: answer
        # The clock of the rate limit, what it has counted, and how often it has refused.
        self.clock = lambda: datetime.now(UTC)
        self.weights, self.throttled = Counter(), 0
        self.skew = timedelta()
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.broker = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def taken(self):
        return len([order for order in self.orders if order.parent is None])

    @property
    def working(self):
        return [order for order in self.orders if order.state == "open"]

    @property
    def history(self):
        listed = self.trades[: len(self.trades) - self.unlisted_trades]
        return [trade for trade in listed for _ in range(1 + self.repeat_fills)]

    def now(self):
        return datetime.now(UTC) + self.skew

    def trade(self, price, size=None, symbol=None):
        """The market trades at this price: every order that it reaches fills, up to `size`."""
        with self._lock:
            self.prices[symbol or self.symbol] = Decimal(price)
            for order in [order for order in self.orders if order.state == "open"]:
                if order.symbol == (symbol or self.symbol) and order.state == "open":
                    self._match(order, size)

    def _match(self, order, size=None):
        price, sign = self.prices[order.symbol], 1 if order.side == "buy" else -1
        stopped = order.stop is None or sign * price >= sign * order.stop
        if stopped and (order.limit is None or sign * price <= sign * order.limit):
            left = order.quantity - order.filled
            if order.reduce_only:
                left = min(left, -sign * self.positions.get(order.symbol, ZERO))
            if left > 0:
                self._fill(order, min(left, Decimal(size or left)), price)

    def arrive(self, order, immediate=False):
        """An order has come in through the API."""
        if self.liquid and order.symbol in self.prices:
            self._match(order)
            if immediate and order.state == "open":
                order.state = "cancelled"
        return order

    def trade_around_the_gate(self, quantity):
        with self._lock:
            order = self.place("by-hand", self.symbol, "buy", quantity, None, None, {})
            self._fill(order, order.quantity, self.prices[self.symbol])

    def deposit(self, amount):
        with self._lock:
            self.cash += Decimal(amount)
            self.deposits.append((len(self.deposits) + 1, Decimal(amount), datetime.now(UTC)))

    def place(self, client_id, symbol, side, quantity, limit, stop, request):
        limit, stop = (None if price is None else Decimal(price) for price in (limit, stop))
        number = len(self.orders) + 1
        order = Order(number, client_id, symbol, side, Decimal(quantity), limit, stop, request)
        self.orders.append(order)
        return order

    def rest(self, client_id):
        """An order that was sent earlier, and waits far below the market."""
        return self.place(client_id, self.symbol, "buy", 1, 1, None, {})

    def by_client_id(self, client_id):
        return next((o for o in reversed(self.orders) if o.client_id == client_id), None)

    def cancel(self, order):
        if self.fill_on_cancel:
            self.trade(*self.fill_on_cancel)
        group = order.parent or order
        for member in self.orders:
            if group in (member, member.parent) and member.state in ("open", "held"):
                member.state = "cancelled"

    def _settle(self, order, quantity, price):
        """Move cash and units, and give the fee with the asset that it was taken in."""
        sign = 1 if order.side == "buy" else -1
        self.cash -= sign * quantity * price
        self.positions[order.symbol] = self.positions.get(order.symbol, ZERO) + sign * quantity
        asset = self.fee_asset or (order.symbol.partition("/")[0] if sign > 0 else self.currency)
        fee = self.fee_rate * quantity * price
        if asset == self.currency:
            self.cash -= fee
        elif fee:
            held = f"{asset}/{self.currency}" if self.fee_asset else order.symbol
            fee /= self.prices[held] if self.fee_asset else price
            self.positions[held] -= fee
        return fee, asset

    def _fill(self, order, quantity, price):
        before = self.positions.get(order.symbol, ZERO)
        fee, asset = self._settle(order, quantity, price)
        order.filled += quantity
        number = len(self.trades) + 1
        self.trades.append(Trade(number, order, quantity, price, order.filled, fee, asset, before))
        for other in self.orders if order.parent else ():
            # What one exit has sold, the other no longer offers.
            if other.parent is order.parent and other is not order:
                other.quantity -= quantity
        if order.filled == order.quantity:
            order.state = "filled"
            for other in self.orders:
                if other.parent is order:
                    other.state = "open"
                elif order.parent and other.parent is order.parent and other is not order:
                    other.state = "cancelled"

    def endpoint(self, method, path, fields):
        """A request's name, without the ids in it."""
        return f"{method} {path}"

    def is_sending(self, method, path, fields):
        return method == "POST" and path == self.order_path

    def limit_headers(self, bucket, used, reset):
        return {}

    def _counted(self, method, path, fields):
        bucket, weight, limit, seconds = self.weigh(method, path, fields)
        window, elapsed = divmod(self.clock().timestamp(), seconds)
        self.weights[bucket, window] += weight
        used = self.weights[bucket, window]
        return used > limit, self.limit_headers(bucket, used, time.time() + seconds - elapsed)

    def respond(self, method, path, fields, headers):
        with self._lock:
            self.requests.append((method, path, fields))
            self.header_names.update(headers.keys())
            sending = self.is_sending(method, path, fields)
            fault = self.faults.pop(0) if sending and self.faults else None
            if self.down or fault == "lost":
                return 503, "<html>Service Unavailable</html>", {}
            over, counts = self._counted(method, path, fields)
            self.throttled += over
            try:
                if over or fault == "429":
                    raise self.too_many()
                self.authenticate(path, fields, headers)
                if fault == "reject":
                    raise self.no_funds()
                if sending and not self.may_trade:
                    raise self.no_rights()
                body = self.answer(method, path, fields)
                answer = 200, self.tamper(self.endpoint(method, path, fields), body), counts
            except Refusal as refusal:
                status, body, more = (*refusal.args, {})[:3]
                answer = status, body, more | counts if over else counts | more
        if fault == "timeout" or self.stalled:
            self._closing.wait(30)
            return None
        return (504, "<html>Gateway Time-out</html>", {}) if fault == "504" else answer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = dict(parse_qsl(url.query))
        if body.startswith(("{", "[")):
            sent = json.loads(body)
            fields |= sent[0] if isinstance(sent, list) else sent
        else:
            fields |= parse_qsl(body)
        # What a signature covers.
        self.headers["Raw"] = body or url.query
        answer = self.server.broker.respond(self.command, unquote(url.path), fields, self.headers)
        if answer is None:
            return
        status, content, headers = answer
        data = (content if isinstance(content, str) else json.dumps(content, default=str)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
