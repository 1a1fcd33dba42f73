"""A loopback broker: a small order book, the faults that tests ask for, and an HTTP front.

It shares no code with the paper venue. Each subclass answers in one broker's documented shapes.
"""

import json
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

KEY, SECRET, PASSWORD = "key-1b7e99", "secret-c41f02", "password-77ad31"
ENVIRONMENT = {
    "APCA_API_KEY_ID": KEY,
    "APCA_API_SECRET_KEY": SECRET,
    "CCXT_API_KEY": KEY,
    "CCXT_SECRET": SECRET,
    "CCXT_PASSWORD": PASSWORD,
}
ZERO = Decimal(0)


def milliseconds(time):
    return int(time.timestamp() * 1000)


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
    time: datetime = field(default_factory=lambda: datetime.now(UTC))


class Refusal(Exception):
    """An answer other than 200: status, body and headers."""


class Broker:
    symbol: str
    currency: str
    page_size: int

    def __init__(self):
        self.orders, self.trades, self.deposits, self.requests = [], [], [], []
        self.prices, self.positions = {}, {}
        self.cash = Decimal(100_000)
        self.fee_rate = ZERO
        # What happens to the next orders sent: "timeout", "504", "lost", "429" or "reject".
        self.faults = []
        self.fill_on_cancel = None
        self.repeat_fills = False
        self.unlisted_trades = 0
        self.down = False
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
    def history(self):
        listed = self.trades[: len(self.trades) - self.unlisted_trades]
        return [trade for trade in listed for _ in range(1 + self.repeat_fills)]

    def trade(self, price, size=None):
        """The market trades at this price: every order that it reaches fills, up to `size`."""
        with self._lock:
            price = self.prices[self.symbol] = Decimal(price)
            for order in [order for order in self.orders if order.state == "open"]:
                sign = 1 if order.side == "buy" else -1
                stopped = order.stop is None or sign * price >= sign * order.stop
                if stopped and (order.limit is None or sign * price <= sign * order.limit):
                    left = order.quantity - order.filled
                    self._fill(order, min(left, Decimal(size or left)), price)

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

    def by_client_id(self, client_id):
        return next((o for o in reversed(self.orders) if o.client_id == client_id), None)

    def cancel(self, order):
        if self.fill_on_cancel:
            self.trade(*self.fill_on_cancel)
        group = order.parent or order
        for member in self.orders:
            if group in (member, member.parent) and member.state in ("open", "held"):
                member.state = "cancelled"

    def _fill(self, order, quantity, price):
        buying = order.side == "buy"
        # Exchanges take their fee out of what you receive.
        fee = self.fee_rate * (quantity if buying else quantity * price)
        asset = order.symbol.partition("/")[0] if buying else self.currency
        self.cash += -quantity * price if buying else quantity * price - fee
        change = quantity - fee if buying else -quantity
        self.positions[order.symbol] = self.positions.get(order.symbol, ZERO) + change
        order.filled += quantity
        number = len(self.trades) + 1
        self.trades.append(Trade(number, order, quantity, price, order.filled, fee, asset))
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

    def respond(self, method, path, fields, headers):
        with self._lock:
            self.requests.append((method, path, fields))
            sending = method == "POST" and path == self.order_path
            fault = self.faults.pop(0) if sending and self.faults else None
            if self.down or fault == "lost":
                return 503, "<html>Service Unavailable</html>", {}
            try:
                self.authenticate(path, fields, headers)
                if fault == "429":
                    raise self.too_many()
                if fault == "reject":
                    raise self.no_funds()
                answer = 200, self.answer(method, path, fields), {}
            except Refusal as refusal:
                answer = (*refusal.args, {})[:3]
        if fault == "timeout":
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
