"""What a bot may ask. A field that is not here is refused, never dropped."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from authority.core.format.commands.orders import Trail
from authority.core.format.values import OrderId, Side, TimeInForce
from authority.serve.broker.faults import uncovered
from mandate.numbers import Positive
from mandate.symbols import Symbol
from mandate.times import Instant

_PRICES = {
    "market": set(),
    "limit": {"limit_price"},
    "stop": {"stop_price"},
    "stop_limit": {"stop_price", "limit_price"},
    "trailing_stop": {"trail_percent"},
}
_EXITS = {"simple": (0,), "": (0,), "oto": (1, 2), "bracket": (2,), "oco": (2,)}


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class TakeProfit(_Request):
    limit_price: Positive


class StopLoss(_Request):
    stop_price: Positive
    limit_price: Positive | None = None


class NewOrder(_Request):
    symbol: Symbol
    side: Side
    type: Literal["market", "limit", "stop", "stop_limit", "trailing_stop"]
    time_in_force: Literal["day", "gtc", "ioc", "fok", "opg", "cls"]
    qty: Positive | None = None
    notional: Positive | None = None
    limit_price: Positive | None = None
    stop_price: Positive | None = None
    trail_percent: Trail | None = None
    trail_price: Positive | None = None
    order_class: Literal["simple", "", "bracket", "oto", "oco"] = "simple"
    take_profit: TakeProfit | None = None
    stop_loss: StopLoss | None = None
    client_order_id: OrderId | None = None
    extended_hours: bool | None = None
    position_intent: (
        Literal["buy_to_open", "buy_to_close", "sell_to_open", "sell_to_close"] | None
    ) = None

    @model_validator(mode="before")
    @classmethod
    def _has_one_instrument(cls, given: object) -> object:
        if isinstance(given, dict) and (given.get("legs") or given.get("order_class") == "mleg"):
            raise uncovered("A multi-leg order", "Send each leg as an order.")
        return given

    @model_validator(mode="after")
    def _is_covered(self) -> Self:
        if self.time_in_force not in get_args(TimeInForce):
            raise uncovered(f"time_in_force {self.time_in_force}", "Use day, gtc or ioc.")
        if self.extended_hours:
            raise uncovered("extended_hours", "Leave it out.")
        if self.trail_price:
            raise uncovered("trail_price", "Give trail_percent.")
        if self.stop_loss and self.stop_loss.limit_price:
            raise uncovered("stop_loss.limit_price", "Leave it out: a stop sells at the market.")
        if self.type == "trailing_stop" and (self.take_profit or self.stop_loss):
            raise uncovered("A trailing stop with exits of its own", "Send it as a simple order.")
        return self

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.qty is None) == (self.notional is None):
            raise ValueError("give either qty or notional")
        if bool(self.take_profit) + bool(self.stop_loss) not in _EXITS[self.order_class]:
            raise ValueError(
                "bracket and oco need take_profit and stop_loss, oto needs one, and a simple order"
                " takes neither: mend order_class"
            )
        given = {name for names in _PRICES.values() for name in names if getattr(self, name)}
        if self.order_class == "oco" and self.take_profit:
            if self.type != "limit" or given - {"limit_price"}:
                raise ValueError("an oco order is of type limit, with its prices in its two exits")
            if self.limit_price not in (None, self.take_profit.limit_price):
                raise ValueError("limit_price differs from take_profit.limit_price: leave it out")
        elif given != _PRICES[self.type]:
            needed = " and ".join(sorted(_PRICES[self.type])) or "no price"
            raise ValueError(f"a {self.type} order takes {needed}")
        return self


class Change(_Request):
    """`qty` is the new total."""

    qty: Positive | None = None
    limit_price: Positive | None = None
    stop_price: Positive | None = None
    trail: Trail | None = None
    time_in_force: str | None = None
    client_order_id: OrderId | None = None


class OrderFilter(_Request):
    status: Literal["open", "closed", "all"] = "open"
    limit: Annotated[int, Field(ge=1, le=500)] = 50
    after: Instant | None = None
    until: Instant | None = None
    direction: Literal["asc", "desc"] = "desc"
    nested: bool = False
    side: Side | None = None
    symbols: str = ""


class Part(_Request):
    qty: Positive | None = None
    percentage: Positive | None = None

    @model_validator(mode="after")
    def _is_one_size(self) -> Self:
        if self.percentage and (self.qty or self.percentage > 100):
            raise ValueError("give either qty or a percentage of up to 100")
        return self


class CloseAll(_Request):
    cancel_orders: bool = False


class AssetFilter(_Request):
    status: str | None = None
    asset_class: str | None = None
    exchange: str | None = None
