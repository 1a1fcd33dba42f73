"""Trades as short texts, so that an expected result is one readable line."""

from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    return (SAMPLES / name).read_text()


def spelt(file):
    return [
        f"{t.time:%m-%d %H:%M:%S} {t.side} {t.quantity:f} {t.symbol} at {t.price:f} fee {t.fee:f}"
        for t in file.trades
    ]


def reasons(file):
    return {skipped.row: skipped.reason for skipped in file.skipped}
