"""What the bodies of all commands share."""

from typing import Annotated, ClassVar

from pydantic import (
    Field,
)

from authority.core.format.values import Id, Reference
from mandate.controls import Frozen
from mandate.roles import Power

Ids = Annotated[tuple[Reference, ...], Field(max_length=256)]
Tools = Annotated[tuple[Id, ...], Field(max_length=256)]


class Body(Frozen):
    kind: ClassVar[str]
    needs: ClassVar[Power]

    def signed_form(self) -> str:
        """JSON without defaults, so that a field added later troubles no older gate."""
        # In a compiled mandate each control's `kind` is a default too, and must stay.
        keeps_kinds = self.kind in ("found", "amend")
        return self.model_dump_json(exclude_none=True, exclude_defaults=not keeps_kinds)
