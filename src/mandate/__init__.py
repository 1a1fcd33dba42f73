"""The mandate language: text in, typed controls out."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mandate.compiled import Mandate
    from mandate.compiler import check_mandate, compile_mandate
    from mandate.diagnostics import Diagnostic, MandateError
    from mandate.diff import Change, Diff, diff_mandates
    from mandate.editing import with_statement
    from mandate.files import FileError, read_text
    from mandate.formatter import format_mandate

__all__ = [
    "Change",
    "Diagnostic",
    "Diff",
    "FileError",
    "Mandate",
    "MandateError",
    "check_mandate",
    "compile_mandate",
    "diff_mandates",
    "format_mandate",
    "read_text",
    "with_statement",
]

# Names load on first use, so that reading compiled controls never pays for the parser.
_HOMES = {
    "Change": "diff",
    "Diagnostic": "diagnostics",
    "Diff": "diff",
    "FileError": "files",
    "Mandate": "compiled",
    "MandateError": "diagnostics",
    "check_mandate": "compiler",
    "compile_mandate": "compiler",
    "diff_mandates": "diff",
    "format_mandate": "formatter",
    "read_text": "files",
    "with_statement": "editing",
}

# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"mandate.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
