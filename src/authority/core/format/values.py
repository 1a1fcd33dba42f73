"""The bounded values that commands, events and views are made of."""

from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

MAX_TEXT_CHARACTERS = 200_000
MAX_SOURCE_CHARACTERS = 500_000
MAX_NOTE_CHARACTERS = 4_000
MAX_CLAIMS = 2_000
MAX_SYMBOLS = 20_000

# The name under which `rotate` replaces the gate's own key.
GATE = "gate"
EXIT_SUFFIX = "/exit"


def _printable(text: str) -> str:
    if text and text.isascii() and text.isprintable() and text == text.strip():
        return text
    raise ValueError("an id is printable ASCII with no space at either end, such as order-17")


def _not_an_exit(text: str) -> str:
    if text.endswith(EXIT_SUFFIX):
        raise ValueError(f"ids that end in {EXIT_SUFFIX} name attached exits; choose another")
    return text


Id = Annotated[str, StringConstraints(max_length=128), AfterValidator(_printable)]
OrderId = Annotated[Id, AfterValidator(_not_an_exit)]
# An id with a prefix or a suffix: a command's, or an attached exit's.
Reference = Annotated[str, StringConstraints(max_length=160), AfterValidator(_printable)]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$")]
Label = Annotated[str, StringConstraints(min_length=1, max_length=300)]
Note = Annotated[str, StringConstraints(max_length=MAX_NOTE_CHARACTERS)]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARACTERS)]
# 32 bytes in hexadecimal: a SHA-256 digest, or an Ed25519 public key.
Hex32 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

Side = Literal["buy", "sell"]
TimeInForce = Literal["gtc", "day", "ioc"]
IncomeKind = Literal["dividend", "interest", "funding", "fee"]
# Who watches a stop: the broker itself, or the executor on the marks that it fetches.
Holder = Literal["venue", "executor"]
FigureUnit = Literal["money", "units", "count", "percent", "seconds", "none"]
Outcome = Literal["accepted", "refused", "held"]
OrderStatus = Literal["held", "open", "filled", "cancelled", "rejected", "expired", "refused"]
HaltLevel = Literal["entries", "all"]
Answer = Literal["yes", "no", "unknown"]
Move = Literal["advance", "retry", "branch", "escalate", "child", "block", "return"]
# Why a task goes to a fresh worker instead of back to the one that has it.
Handover = Literal["context_full", "independent_review", "permissions", "gone", "scope_changed"]
