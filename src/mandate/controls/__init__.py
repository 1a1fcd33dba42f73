"""The typed controls, each with its rule code and its statement (`text`), one file a family.

These models are a stored format: a signed amendment carries them. Each family has a file of the
same name in `authority.core.controls`, which holds its rules.
"""

from typing import Annotated

from pydantic import Field

from mandate.controls import exposure, loss
from mandate.controls.activity import RequireAgent, RequireWait
from mandate.controls.first_edition import (
    AccountCeiling,
    Amount,
    CashFloor,
    DrawdownCeiling,
    ExposureCeiling,
    FirstLimit,
    InstrumentsCeiling,
    LossCeiling,
    OrderCeiling,
    OrdersCeiling,
    PositionCeiling,
    TurnoverCeiling,
)
from mandate.controls.limit import MEASURES, Condition, Consequence, Limit, Measure
from mandate.controls.parts import (
    DAYS,
    MAX_ROLLING_SECONDS,
    Bound,
    Count,
    Names,
    Period,
    Rolling,
    Scope,
    Seconds,
    Since,
    Span,
    Window,
    is_calendar,
)
from mandate.controls.schedule import Closed, ExpiresAt, ExpiresOn, Hours, RequireFlat
from mandate.controls.terms import (
    DENY_WORDS,
    Allow,
    DenyMarket,
    DenyShort,
    DenySymbols,
    RequireApproval,
    RequireEvidence,
    RequireFacts,
    RequireLimit,
    RequirePrice,
    RequireReward,
    RequireStop,
)
from mandate.editions import Frozen

__all__ = [
    "DAYS",
    "DENY_WORDS",
    "MAX_ROLLING_SECONDS",
    "MEASURES",
    "AccountCeiling",
    "Allow",
    "Amount",
    "Bound",
    "CashFloor",
    "Closed",
    "Condition",
    "Consequence",
    "Control",
    "Count",
    "DenyMarket",
    "DenyShort",
    "DenySymbols",
    "DrawdownCeiling",
    "ExpiresAt",
    "ExpiresOn",
    "ExposureCeiling",
    "FirstLimit",
    "Frozen",
    "Hours",
    "InstrumentsCeiling",
    "Limit",
    "LossCeiling",
    "Measure",
    "Names",
    "OrderCeiling",
    "OrdersCeiling",
    "Period",
    "PositionCeiling",
    "RequireAgent",
    "RequireApproval",
    "RequireEvidence",
    "RequireFacts",
    "RequireFlat",
    "RequireLimit",
    "RequirePrice",
    "RequireReward",
    "RequireStop",
    "RequireWait",
    "Rolling",
    "Scope",
    "Seconds",
    "Since",
    "Span",
    "TurnoverCeiling",
    "Uniform",
    "Window",
    "exposure",
    "is_calendar",
    "loss",
    "rule_code",
    "uniform",
]

# What the rules are made from.
Uniform = (
    Allow
    | DenySymbols
    | DenyShort
    | DenyMarket
    | RequireLimit
    | RequireStop
    | RequirePrice
    | RequireEvidence
    | RequireApproval
    | Hours
    | ExpiresOn
    | ExpiresAt
    | Limit
    | Closed
    | RequireFlat
    | RequireWait
    | RequireAgent
    | RequireReward
    | RequireFacts
)
# As stored. A mandate keeps its controls in the order in which this lists their kinds.
Control = Annotated[
    AccountCeiling
    | ExposureCeiling
    | PositionCeiling
    | OrderCeiling
    | InstrumentsCeiling
    | OrdersCeiling
    | TurnoverCeiling
    | LossCeiling
    | DrawdownCeiling
    | CashFloor
    | Uniform,
    Field(discriminator="kind"),
]


def uniform(control: Control) -> Uniform:
    return control.uniform() if isinstance(control, FirstLimit) else control


def rule_code(control: Control) -> str:
    """The code that a refusal by this control carries."""
    if isinstance(control, Limit):
        return f"{control.direction}.{control.measure.replace(' ', '_')}"
    return "expired" if isinstance(control, ExpiresOn | ExpiresAt) else control.kind
