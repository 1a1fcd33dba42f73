from .compiled import Mandate
from .compiler import check_mandate, compile_mandate
from .diagnostics import Diagnostic, MandateError
from .diff import Change, Diff, diff_mandates
from .editing import with_statement
from .files import FileError, read_text
from .formatter import format_mandate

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
