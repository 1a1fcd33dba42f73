"""What a tool is, and what it is given to work with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple

from authority.client.account import Account
from authority.core.reads.views import Principal
from authority.serve.mcp import arguments
from authority.serve.mcp.arguments import A
from authority.serve.mcp.repeats import Repeats

Effect = Literal["reads", "logs", "trades"]


def sees_book(principal: Principal) -> bool:
    return ("observe", "book") in principal.powers


class Reply(NamedTuple):
    """`text` is for the model. `fields` give a program the same decision."""

    text: str
    failed: bool = False
    fields: Mapping[str, object] | None = None
    # It failed since the answer is no, and not since the call was faulty.
    is_refusal: bool = False


class Caller(NamedTuple):
    account: Account
    name: str
    repeats: Repeats


@dataclass(frozen=True)
class Tool(Generic[A]):
    """`offered` only decides what is listed. The gate decides what is allowed, on every call."""

    name: str
    description: str
    arguments: type[A]
    run: Callable[[Caller, A], Reply]
    offered: Callable[[Principal], bool]
    effect: Effect = "logs"
    # The JSON types of a reply's `fields`. Every reply has its `text` too.
    gives: Mapping[str, object] = field(default_factory=dict)

    @property
    def read_only(self) -> bool:
        return self.effect == "reads"

    def call(self, caller: Caller, given: Mapping[str, Any]) -> Reply:
        return self.run(caller, arguments.read(self.arguments, given))
