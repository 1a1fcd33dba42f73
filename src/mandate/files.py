"""Text files, read as people save them and replaced whole or not at all."""

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mandate.terminal import printable

__all__ = ["FileError", "decode", "read_text", "replacing", "write_text"]

MAX_FILE_BYTES = 16 * 1024 * 1024

_DOCUMENTS = {
    b"PK\x03\x04": "a zip archive or an office document",
    b"\xd0\xcf\x11\xe0": "an office document",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "a rich text document",
    b"\x1f\x8b": "a compressed file",
}
_BINARY = re.compile(r"[\x00-\x06]")
_SAVE_AS_TEXT = "save it as plain text in UTF-8"


class FileError(ValueError):
    """A file cannot be read or written as text. The message says why and is safe to print."""


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16 or Windows-1252, with or without a byte order mark. Lines end in `\\n`."""
    for start, kind in _DOCUMENTS.items():
        if data.startswith(start):
            raise FileError(f"it is {kind}, not text: {_SAVE_AS_TEXT}")
    for encoding in _encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if not _BINARY.search(text):
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise FileError(f"it is binary or damaged, not text: {_SAVE_AS_TEXT}")


def _encodings(data: bytes) -> tuple[str, ...]:
    """Only what the bytes themselves say. A statistical detector reads `£5` in UTF-8 as `Â£5`."""
    stated = json.detect_encoding(data)
    # UTF-16 with no mark shows in a Latin character at either end.
    return (stated, "cp1252", json.detect_encoding(data[-2:])) if stated == "utf-8" else (stated,)


def read_text(path: str | os.PathLike[str], max_bytes: int = MAX_FILE_BYTES) -> str:
    """Read a file with `decode`, or raise `FileError`."""
    try:
        with open(path, "rb") as file:
            data = file.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise FileError(f"it is larger than the limit of {max_bytes:,} bytes")
        return decode(data)
    except (OSError, ValueError) as error:
        raise _failure("read", path, error) from None


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replace a file with UTF-8 text in one step, or raise `FileError` and leave it as it was."""
    try:
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise FileError("it is read-only")
        with replacing(path) as file:
            file.write(text.encode())
    except (OSError, ValueError) as error:
        raise _failure("write", path, error) from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes this path's place when the block ends, durably and only if it is whole.

    An existing file keeps its permissions, and a symbolic link keeps pointing at it.
    """
    target = Path(os.path.realpath(path))
    mode = target.stat().st_mode if target.exists() else None
    if mode is not None and not stat.S_ISREG(mode):
        raise FileError("it is not a regular file")
    draft = target.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                draft.chmod(stat.S_IMODE(mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _failure(action: str, path: str | os.PathLike[str], error: Exception) -> FileError:
    if os.path.isdir(path):
        cause = "it is a folder, not a file"
    elif isinstance(error, FileNotFoundError):
        cause = "there is no such file" if action == "read" else "its folder does not exist"
    elif isinstance(error, OSError) and error.strerror:
        cause = error.strerror.lower()
    else:
        cause = str(error)
    return FileError(printable(f"cannot {action} {os.fspath(path)}: {cause}"))
