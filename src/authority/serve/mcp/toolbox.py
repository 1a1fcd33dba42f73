"""The tools of one key, apart from the protocol that carries them."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from authority.client.account import Account
from authority.errors import (
    AuthorityError,
    InputError,
    NotPermittedError,
    UnavailableError,
    describe,
)
from authority.serve.lending import check_role
from authority.serve.mcp import activity, orders, positions, standing, tasks
from authority.serve.mcp.arguments import suggestion
from authority.serve.mcp.repeats import RepeatError, Repeats
from authority.serve.mcp.tool import Caller, Reply, Tool

_TOOLS: dict[str, Tool[Any]] = {
    tool.name: tool
    for tool in (*standing.TOOLS, *activity.TOOLS, *orders.TOOLS, *positions.TOOLS, *tasks.TOOLS)
}
_RETRY = (
    "The call may or may not have taken effect. It is safe to retry it unchanged, with the same id."
    " Do not retry under a new id: that could trade twice."
)


class UnknownToolError(InputError):
    """The protocol has an error of its own for this."""


class Toolbox:
    def __init__(self, account: Account) -> None:
        principal = account.identity()
        check_role(principal)
        self.principal = principal
        self.offered = [tool for tool in _TOOLS.values() if tool.offered(principal)]
        self._caller = Caller(account, principal.name, Repeats(account, principal.name))

    def refresh(self) -> None:
        """Follow the matrix. While the gate is away the last list stands."""
        try:
            principal = self._caller.account.identity()
        except NotPermittedError:
            self.offered = []
        except AuthorityError:
            pass
        else:
            self.offered = [tool for tool in _TOOLS.values() if tool.offered(principal)]

    def call(self, name: str, given: Mapping[str, Any]) -> Reply:
        tool = _TOOLS.get(name)
        if tool is None:
            hint = suggestion(name, [tool.name for tool in self.offered])
            raise UnknownToolError(f"There is no tool {name[:40]!a}. {hint}")
        try:
            return tool.call(self._caller, given)
        except RepeatError as error:
            return Reply(str(error), failed=True, is_refusal=True)
        except InputError as error:
            text = str(error)
        except ValidationError as error:
            text = f"Nothing was sent: {describe(error)}."
        except NotPermittedError as error:
            text = f"Not permitted: {error} Only an owner can change that."
        except UnavailableError as error:
            advice = "Try again shortly." if tool.read_only else _RETRY
            text = f"The gate did not answer ({error}). {advice}"
        except AuthorityError as error:
            text = f"The account cannot be used ({error}). Stop, and tell its owner."
        return Reply(text, failed=True)
