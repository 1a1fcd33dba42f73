"""Counts and flags, which callers may spell loosely and a signed text may not.

Validate a signed text with `context=SIGNED`, so that the stored format is what its page says and
not whatever pydantic would convert.
"""

from typing import Annotated, Final

from pydantic import BeforeValidator, ValidationInfo

SIGNED: Final = object()


def _exactly(kind: type, example: str) -> BeforeValidator:
    def check(value: object, info: ValidationInfo) -> object:
        if info.context is SIGNED and type(value) is not kind:
            raise ValueError(f"write {example}, without quotes")
        return value

    return BeforeValidator(check)


# Goes after an integer's bounds.
WHOLE: Final = _exactly(int, "a whole number")
Flag = Annotated[bool, _exactly(bool, "true or false")]
