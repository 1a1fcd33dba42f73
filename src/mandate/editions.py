"""Editions of the rules, and how a stored model says which edition it needs.

An audit decides every command again, so what a released edition accepts and refuses never changes.
A model, a field or a value that comes later says so, and an account of an earlier edition refuses
it as the release of that edition did.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Final, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

FIRST: Final = 1
LATEST: Final = 2

# One sentence form for limits, facts about instruments, and the statements that came with them.
SENTENCES: Final = 2
# In a list, `all`, `each`, `any` and dates are errors: read as tickers they protected nothing.
PLAIN_WORDS: Final = 2


class Frozen(BaseModel):
    # Building a model's validator on first use keeps short commands quick to start.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    first_edition: ClassVar[int] = FIRST

    def later_value(self) -> "Need | None":
        """For a model whose old fields take new values: the one that it holds, if any."""
        return None


class Need(NamedTuple):
    """An edition, and the thing that needs it, in words."""

    edition: int
    what: str


@dataclass(frozen=True)
class _Since:
    edition: int
    default: object

    def __call__(self, value: object) -> bool:
        return value is self.default or value == self.default


def since(edition: int, default: object = None) -> Any:
    """A field that came with an edition. At its default it is never written, so that what does not
    use it is stored exactly as before.
    """
    return Field(default=default, exclude_if=_Since(edition, default))


def beyond(edition: int, value: object, *, as_given: bool = True) -> Need | None:
    """The first thing in a value that this edition does not have.

    In signed text a later field counts even at its default, as the earlier release knew no such
    key. Without `as_given` it counts only if it would be written.
    """
    if isinstance(value, Frozen):
        model = type(value)
        if model.first_edition > edition:
            return Need(model.first_edition, f"`{getattr(value, 'kind', model.__name__)}`")
        for name, mark in _later_fields(model).items():
            given = name in value.model_fields_set if as_given else not mark(getattr(value, name))
            if given and mark.edition > edition:
                return Need(mark.edition, f"`{name}`")
        if (need := value.later_value()) and need.edition > edition:
            return need
        value = tuple(getattr(value, name) for name in model.model_fields)
    inner = value.values() if isinstance(value, dict) else value if type(value) is tuple else ()
    for item in inner:
        if isinstance(item, Frozen | dict | tuple) and (
            need := beyond(edition, item, as_given=as_given)
        ):
            return need
    return None


@cache
def _later_fields(model: type[Frozen]) -> dict[str, _Since]:
    marks = {name: field.exclude_if for name, field in model.model_fields.items()}
    return {name: mark for name, mark in marks.items() if isinstance(mark, _Since)}
