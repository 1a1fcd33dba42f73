"""What goes wrong for a caller. A refusal is no error: it is a falsy `Decision`."""


class AuthorityError(Exception):
    """Base of every error that is raised on purpose. The message names the cause and the fix."""


class InputError(AuthorityError):
    """A file, key or argument cannot be used. Nothing was written."""


class NotPermittedError(AuthorityError):
    """The authority matrix does not let this key read that."""


class UnavailableError(AuthorityError):
    """The store or the gate did not answer. Sending the same command id again is safe.

    After `submit`, `order` is the id to send it again under, even if that was made up.
    """

    order: str | None = None


class DamagedLogError(AuthorityError):
    """The log is not one that the gate and the owners signed."""

    def __init__(self, position: int, reason: str) -> None:
        super().__init__(position, reason)
        self.position = position
        self.reason = reason

    def __str__(self) -> str:
        return f"the log is damaged at entry {self.position}: {self.reason}"


class LaterEditionError(DamagedLogError):
    """The log cannot be read, but need not be damaged: a later release may have written it."""

    def __str__(self) -> str:
        return f"this release cannot read entry {self.position}: {self.reason}"


def describe(error: ValueError) -> str:
    """One line for a validation error: each field and what is wrong with it."""
    from pydantic import ValidationError

    if not isinstance(error, ValidationError):
        return str(error)
    faults = []
    for fault in error.errors(include_url=False, include_input=False)[:5]:
        field = ".".join(str(part)[:40] for part in fault["loc"])
        cause = {
            "extra_forbidden": "no such field; remove it or check its spelling",
            "missing": "this field is required",
        }.get(fault["type"], fault["msg"].removeprefix("Value error, ")[:300])
        faults.append(f"{field}: {cause}" if field else cause)
    return "; ".join(faults)
