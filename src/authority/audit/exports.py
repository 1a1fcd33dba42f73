"""An export: the log's signed lines in a file, one to a line."""

import gzip
import io
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from authority.errors import DamagedLogError, InputError
from authority.log.lines import MAX_LINE_BYTES
from mandate.files import replacing

if TYPE_CHECKING:
    from authority.client.account import Account

FilePath = str | os.PathLike[str]

_PROGRESS_LINES = 1024
# A log packs to about a quarter, as signatures do not shrink. Only a hostile file nears this.
MAX_UNPACKED_RATIO = 100
FREE_UNPACKED_BYTES = 4 << 20
_GZIP_START = b"\x1f\x8b"
_BAD_GZIP = (EOFError, zlib.error, gzip.BadGzipFile)


def export(
    account: "Account", path: FilePath, *, progress: Callable[[int], None] | None = None
) -> int:
    """Write the account's log to a file, whole or not at all, and give the number of entries.

    An earlier export is replaced. Any other file is left alone. A name that ends in `.gz` is
    packed with gzip. `progress` is told now and then how many entries are written.
    """
    entries = 0
    try:
        if os.path.exists(path):
            _check_is_export(Path(path), path)
        is_packed = os.fspath(path).lower().endswith(".gz")
        with (
            replacing(path) as file,
            gzip.GzipFile("", "wb", 6, file, 0) if is_packed else nullcontext(file) as out,
        ):
            for line in lines_of(account, progress):
                out.write(line + b"\n")
                entries += 1
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return entries


def lines_of(account: "Account", progress: Callable[[int], None] | None) -> Iterator[bytes]:
    for position, line in enumerate(account.entries(), 1):
        if progress and position % _PROGRESS_LINES == 0:
            progress(position)
        yield line.encode()


def check_continues(account: "Account", path: FilePath) -> None:
    """Refuse to replace an export that holds anything which the account's log does not."""
    if not os.path.exists(path):
        return
    _check_is_export(Path(path), path)
    entries = account.entries()
    if any(line != next(entries, "").encode() for line in read_lines(path)):
        raise InputError(
            f"{path} holds entries that this log does not, so it is kept: choose another name"
        )


def read_lines(path: FilePath, progress: Callable[[int], None] | None = None) -> Iterator[bytes]:
    """An export's lines as they were signed, whatever has become of encoding and line ends.

    `progress` is told now and then how many bytes have been read.
    """
    position = 1
    try:
        with open(path, "rb") as file, _as_text(_unpacked(file)) as text:
            if not file.seekable():
                progress = None
            for position in count(1):
                if not (line := _next_line(text, position)):
                    break
                if progress and position % _PROGRESS_LINES == 0:
                    progress(file.tell())
                yield line.encode(errors="replace")
    except _BAD_GZIP:
        raise DamagedLogError(position, "the packed file is cut or damaged here") from None
    except OSError as error:
        cause = "there is no such file" if isinstance(error, FileNotFoundError) else error.strerror
        if os.path.isdir(path):
            cause = "it is a folder, so write its log to a file with `authority export`"
        raise InputError(f"cannot read {path}: {cause}") from None


class _Unpacking(io.RawIOBase):
    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self._gzip = file, gzip.GzipFile(fileobj=file)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._gzip.readinto1(buffer)
        if self._gzip.tell() > FREE_UNPACKED_BYTES + MAX_UNPACKED_RATIO * self._file.tell():
            raise InputError(
                f"{self._file.name} unpacks to over {MAX_UNPACKED_RATIO} times its size: if you"
                " trust it, unpack it with gunzip"
            )
        return size


def _unpacked(file: io.BufferedReader) -> io.BufferedReader:
    if not file.peek(2).startswith(_GZIP_START):
        return file
    if not file.seekable():
        raise InputError("a packed log cannot be read from a pipe: pipe it through gunzip")
    return io.BufferedReader(_Unpacking(file))


def _as_text(file: io.BufferedReader) -> io.TextIOWrapper:
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), errors="replace")


def _next_line(text: io.TextIOWrapper, position: int) -> str:
    """The next line that is not blank, or nothing at the end."""
    while line := text.readline(MAX_LINE_BYTES + 2):
        if len(line) > MAX_LINE_BYTES + 1:
            raise DamagedLogError(position, f"its line is longer than {MAX_LINE_BYTES:,} bytes")
        if line := line.strip(" \t\n"):
            return line
    return ""


def _check_is_export(target: Path, shown: FilePath) -> None:
    if target.is_file():
        with (
            suppress(*_BAD_GZIP),
            open(target, "rb") as file,
            closing(_as_text(_unpacked(file))) as text,
        ):
            if '{"entry":'.startswith(text.read(9)):
                return
    raise InputError(f"{shown} exists and is no export, so it is kept: choose another name")
