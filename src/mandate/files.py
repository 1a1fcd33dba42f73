"""Text files, read as people save them and replaced whole or not at all."""

import codecs
import os
import re
import stat
from pathlib import Path

from mandate.terminal import printable

__all__ = ["FileError", "decode", "read_text", "write_text"]

MAX_FILE_BYTES = 16 * 1024 * 1024

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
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
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return (encoding,)
    # Mostly Latin text in UTF-16 has a zero in every other byte.
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) > min(len(data), 4096) // 8:
        return ("utf-16-le" if odd > even else "utf-16-be",)
    return ("utf-8", "cp1252")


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
    """Replace a file with UTF-8 text in one step, or raise `FileError` and leave it as it was.

    An existing file keeps its permissions, and a symbolic link keeps pointing at it.
    """
    try:
        _replace(Path(os.path.realpath(path)), text.encode())
    except (OSError, ValueError) as error:
        raise _failure("write", path, error) from None


def _replace(target: Path, data: bytes) -> None:
    mode = target.stat().st_mode if target.exists() else None
    if mode is not None and not stat.S_ISREG(mode):
        raise FileError("it is not a regular file")
    if mode is not None and not os.access(target, os.W_OK):
        raise FileError("it is read-only")
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                draft.chmod(stat.S_IMODE(mode))
            file.write(data)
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
