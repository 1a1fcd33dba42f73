"""Seeded damage to bytes and to JSON."""

import copy
import os

# Multiplies the number of mutations, for a longer search than the tests' own.
EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))

NUMBERS = [
    *("0", "-0", "-1", "1e400", "1e-400", "1e999999999", "NaN", "Infinity", "0x10", "١٢", "1_0"),
    *("999999999999999.999999999999999999", "-999999999999999", "0.000000000000000001"),
    *("1000000000000000", 0, -1, 1, 10**9, 2**63, 10**400, 1.5, 1e308, float("nan")),
]
DATES = [
    *("2999-12-31T23:00:00-05:00", "2999-12-31T23:59:59Z", "1900-01-01T00:00:00+05:00"),
    *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59.999999Z"),
    *("9999-12-31T23:59:59-23:59", "1970-01-01T00:00:00Z", "1969-12-31T23:59:59Z"),
    *("2026-02-30T00:00:00Z", "2026-03-09T14:00:00", "2016-12-31T23:59:60Z", "2026-03-09"),
    *("2199-12-31T23:59:59Z", "2026-03-09T14:00:00.000001+05:45", "2026-03-09T13:59:59Z"),
]
TEXTS = [
    *("", " ", "\0", "\n", "a b", "a\nb", "\ud800", "\u202e", "\x1b[2J", "İ", "😀", "\u2028"),
    *("../..", "/", "o/exit", "@tech", "ETH/BTC", "AAPL261218C00200000", "{0}%s", "gate", "t"),
    *("x" * 128, "x" * 5000, "0" * 64, "f" * 64, "__class__", '"', "\\"),
]
SHAPES = [None, True, False, [], {}, [[]], [None], {"": {}}, {"kind": "order"}, ["t", "t"]]
SPLINTERS = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\r", b"\n", b"\t", b"\\ud800", b"\\u0000"),
    *(b'"', b"{", b"}", b"[", b"]", b",", b":", b"- ", b"null", b"1e999", b"9" * 5000, b"-"),
    *(b"[" * 2000, b"&a ", b"*a", b"!!set ", b"<<: ", b"? ", b"\n---\n", b"\\U99999999", b"="),
]


def damaged_bytes(random, data):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 1, 2, 5])):
        at = random.randrange(len(data) + 1)
        end = at + random.choice([1, 1, 4, 40])
        match random.randrange(7):
            case 0 if at < len(data):
                data[at] ^= 1 << random.randrange(8)
            case 1:
                del data[at:end]
            case 2:
                del data[at:]
            case 3:
                data[at:at] = data[random.randrange(len(data) + 1) :][:80]
            case 4:
                lines = data.splitlines(keepends=True)
                data = bytearray(b"".join(random.choices(lines, k=len(lines)) if lines else ()))
            case _:
                data[at : random.choice([at, end])] = random.choice(SPLINTERS)
    return bytes(data)


def damaged_json(random, value):
    """A copy with one part replaced, often by an extreme of its own kind, removed or renamed."""
    root = [copy.deepcopy(value)]
    holder, key = random.choice(list(_places(root)))
    old, chance = holder[key], random.random()
    if chance < 0.1 and holder is not root:
        del holder[key]
    elif chance < 0.2 and isinstance(holder, dict):
        holder[random.choice(TEXTS)] = holder.pop(key)
    elif chance < 0.7 and not isinstance(old, dict | list):
        is_number = str(old).lstrip("-").replace(".", "").isdigit()
        holder[key] = random.choice(NUMBERS if is_number else DATES if ":00" in str(old) else TEXTS)
    else:
        holder[key] = copy.deepcopy(random.choice(random.choice([NUMBERS, DATES, TEXTS, SHAPES])))
    return root[0]


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])
