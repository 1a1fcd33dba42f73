"""Optional dependencies, imported when first used."""

import importlib
from types import ModuleType

from authority.errors import InputError


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs {error.name or module}, which is not installed: in a copy of the"
            f' mandate-authority source, run pip install ".[{extra}]"'
        ) from None
