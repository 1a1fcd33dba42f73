"""The part of the state that grows with the log: used ids, closed orders, past fills, research.

It only ever gains lines, and keeps them packed as bytes. That lets a snapshot store just what is
new, and lets an account open without reading what no command has asked for yet.
"""

from collections.abc import Callable, Iterable
from zlib import crc32

# Keys are hashed onto shelves, short enough to search, and shelves are stored in pages.
_SHELF_MASK = 0xFFFF
_PAGES = tuple(f"keys/{number:02x}" for number in range(256))


class Archive:
    """Values by key, and journals by name. Keys and values hold no tab or newline."""

    saves = True

    def __init__(self, *, saves: bool = True) -> None:
        """With `saves` off nothing is kept for a snapshot, which halves the memory."""
        self.saves = saves
        self._shelves: dict[int, bytearray] = {}
        self._unread: set[str] = set()
        self._saved_names: frozenset[str] = frozenset()
        self._read_saved: Callable[[str], bytes] = lambda name: b""
        self.unsaved: dict[str, bytearray] = {}

    def get(self, key: str) -> str | None:
        """The value that was last put under a key."""
        shelf, marker = self._shelf_of(key)
        if (start := shelf.rfind(marker)) < 0:
            return None
        start += len(marker)
        return shelf[start : shelf.index(b"\n", start)].decode()

    def every(self, key: str) -> list[str]:
        """All the values that were put under a key, so that adding one needs no reading."""
        shelf, marker = self._shelf_of(key)
        return [rest.partition(b"\n")[0].decode() for rest in shelf.split(marker)[1:]]

    def put(self, key: str, value: str) -> None:
        label = key.encode()
        number = crc32(label) & _SHELF_MASK
        line = b"%b\t%b\n" % (label, value.encode())
        page = _PAGES[number & 0xFF]
        if self.saves:
            self._append(page, line)
        if page not in self._unread:
            self._put_on_shelf(number, line)

    def note(self, journal: str, line: str) -> None:
        self._append(journal, line.encode() + b"\n")

    def journal(self, name: str) -> list[str]:
        """A journal's lines, in the order in which they were noted."""
        return self._page(name).decode().split("\n")[:-1]

    def journals(self, prefix: str, first: str) -> list[str]:
        """The names that start with `prefix` and go on with `first` or something later."""
        names = self._saved_names.union(self.unsaved)
        return sorted(n for n in names if n.startswith(prefix) and n >= prefix + first)

    def saved(self, names: Iterable[str], read: Callable[[str], bytes]) -> None:
        """Everything so far is now in these pages, and `read` gives any of them back."""
        self._saved_names = frozenset(names)
        self._read_saved = read
        self.unsaved = {}

    @classmethod
    def restored(cls, names: Iterable[str], read: Callable[[str], bytes]) -> "Archive":
        archive = cls()
        archive.saved(names, read)
        archive._unread = set(archive._saved_names.intersection(_PAGES))
        return archive

    def _shelf_of(self, key: str) -> tuple[bytes | bytearray, bytes]:
        """The key's shelf, and what stands there before each of its values."""
        label = key.encode()
        number = crc32(label) & _SHELF_MASK
        if self._unread and (page := _PAGES[number & 0xFF]) in self._unread:
            self._shelve(page)
        return self._shelves.get(number, b""), b"\n%b\t" % label

    def _page(self, name: str) -> bytes:
        stored = self._read_saved(name) if name in self._saved_names else b""
        return stored + self.unsaved.get(name, b"")

    def _append(self, name: str, line: bytes) -> None:
        page = self.unsaved.get(name)
        if page is None:
            self.unsaved[name] = bytearray(line)
        else:
            page += line

    def _put_on_shelf(self, number: int, line: bytes) -> None:
        shelf = self._shelves.get(number)
        if shelf is None:
            self._shelves[number] = bytearray(b"\n" + line)
        else:
            shelf += line

    def _shelve(self, page: str) -> None:
        for line in self._page(page).split(b"\n")[:-1]:
            self._put_on_shelf(crc32(line.partition(b"\t")[0]) & _SHELF_MASK, line + b"\n")
        self._unread.remove(page)


class Overlay(Archive):
    """A fork's archive: it reads through to another, and keeps what it gains to itself."""

    def __init__(self, source: Archive) -> None:
        self._source = source
        self._values: dict[str, list[str]] = {}
        self._notes: dict[str, list[str]] = {}

    def get(self, key: str) -> str | None:
        return self._values[key][-1] if key in self._values else self._source.get(key)

    def every(self, key: str) -> list[str]:
        return self._source.every(key) + self._values.get(key, [])

    def put(self, key: str, value: str) -> None:
        self._values.setdefault(key, []).append(value)

    def note(self, journal: str, line: str) -> None:
        self._notes.setdefault(journal, []).append(line)

    def journal(self, name: str) -> list[str]:
        return self._source.journal(name) + self._notes.get(name, [])

    def journals(self, prefix: str, first: str) -> list[str]:
        own = (name for name in self._notes if name.startswith(prefix) and name >= prefix + first)
        return sorted({*self._source.journals(prefix, first), *own})
