import random
import re
from datetime import UTC

import pytest

from authority.audit.trades import json_items, read_trades, reader
from authority.errors import InputError
from mandate.numbers import to_decimal
from mandate.symbols import canonical
from mandate.terminal import printable
from tests.audit.trades.spelling import SAMPLES, sample


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\x14\x00", "save the trades as CSV"),
        (b"\x00\x01\x02\xff" * 9, "binary"),
        (b" \n", "the file is empty"),
        (b"[" * 100_000, "nested more than 32 deep"),
        (b"x" * 100_001, "line 1: longer than 100,000 characters"),
        (b"," * 500, "line 1: more than 500 columns"),
        (b'a,"' + b"x\n" * 70_000, "line 1: a quotation mark opens here"),
    ],
    ids=["xlsx", "binary", "empty", "deep", "long", "wide", "large cell"],
)
def test_files_that_hold_no_trades(refusal, content, message):
    assert message in refusal(content)


@pytest.mark.parametrize(
    ("module", "limit", "name", "message"),
    [
        (reader, "MAX_BYTES", "plain.csv", "larger than"),
        (reader, "MAX_ROWS", "plain.csv", "more than 3 lines"),
        (json_items, "MAX_ROWS", "alpaca.json", "more than 3 items"),
        (json_items, "MAX_VALUES", "alpaca.json", "more than 3 JSON values"),
    ],
)
def test_limits(refusal, monkeypatch, module, limit, name, message):
    monkeypatch.setattr(module, limit, 3)
    assert message in refusal(sample(name))


@pytest.mark.parametrize("name", ["absent.csv", ".", "a\0b"])
def test_paths_that_cannot_be_read(tmp_path, name):
    with pytest.raises(InputError, match="cannot be read"):
        read_trades(tmp_path / name, timezone=UTC)


@pytest.mark.parametrize("option", [{"dates": "ymd"}, {"decimal": "."}, {"timezone": None}])
def test_unknown_options(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} must be"):
        read_trades(SAMPLES / "plain.csv", **{"timezone": UTC, **option})


WORDS = """0 -1 1e999 1e-999 0e999 999999999999999 1,234 null true NaN [] {} \\ud800 ² ٣ BOF HEADER
DATA Total price 01/02/26 2999-12-31 46090.5 EST +23:59 (Ca.) legs filled"""
PIECES = [*'",;\t\n-.:()[]{}$ \x1b\u202e', *WORDS.split(), ""]


def damaged(text, rng):
    tokens = re.findall(r"[\w.]+|.", text, re.DOTALL)
    words = [place for place, token in enumerate(tokens) if token[0].isalnum()]
    for _ in range(rng.randint(1, 3)):
        place = rng.choice(words) if rng.random() < 0.7 else rng.randrange(len(tokens))
        piece = rng.choice(PIECES) if rng.random() < 0.6 else tokens[rng.choice(words)]
        tokens[place] = piece if rng.random() < 0.7 else tokens[place] + piece
    return "".join(tokens)


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_damaged_files_give_sound_trades_or_an_input_error(read, name):
    rng, text, outcomes = random.Random(name), sample(name), set()
    for _ in range(200):
        try:
            file = read(damaged(text, rng))
        except InputError as error:
            assert printable(str(error)) == str(error)
            outcomes.add("refused")
            continue
        outcomes.add("read")
        times = [trade.time for trade in file.trades]
        assert times == sorted(times)
        for trade in file.trades:
            assert min(to_decimal(trade.quantity), to_decimal(trade.price)) > 0
            assert to_decimal(trade.fee) == trade.fee
            assert canonical(trade.symbol) == trade.symbol
        for said in (*file.notes, *(skipped.reason for skipped in file.skipped)):
            assert printable(said) == said
    assert outcomes == {"read", "refused"}


def test_no_line_of_a_damaged_table_goes_unaccounted(read):
    rng, text = random.Random(1), sample("plain.csv")
    for _ in range(300):
        content = damaged(text, rng).replace('"', "")
        try:
            file = read(content)
        except InputError:
            continue
        filled = sum(bool(line.strip(", \t")) for line in content.split("\n"))
        assert len({each.row for each in file.trades + file.skipped}) == filled - 1
