"""Labelled blocks: the only form in which words without authority reach a model.

A block is three lines: a tag with its provenance, its text as one JSON string, and the closing tag.
Line breaks, angle brackets and invisible characters inside it are written as JSON escapes. So no
text can close its block, open another, or spell a chat template's role marker, and a model that
copies a passage into a JSON reply gets the original back.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from authority.core.format.records import Origin, Summary
from authority.core.reads.views import Item
from authority.core.research.proposals import Filed
from mandate.times import instant_text

# Angle brackets and their look-alikes.
_BRACKETS = frozenset(
    "<>\u02c2\u02c3\u1433\u1438\u2039\u203a\u2329\u232a\u276e\u276f\u27e8\u27e9\u3008\u3009"
    "\ufe64\ufe65\uff1c\uff1e"
)
_NOT_PLAIN = re.compile(r"[^ -~]|[<>]")
# Some chat templates mark roles as [INST] or [/SYSTEM_PROMPT].
_SQUARE_MARKER = re.compile(r"\[(?=/?[A-Z_]{4,32}\])")


@dataclass(frozen=True, slots=True)
class Block:
    """One item with its labels. `str(block)` is what a model reads of one that stands alone."""

    kind: str
    labels: Mapping[str, str]
    text: str

    def __str__(self) -> str:
        labels = labels_text(self.labels)
        return f'<{self.kind} authority="none"{labels}>\n{quoted(self.text)}\n</{self.kind}>'


def labels_text(labels: Mapping[str, str]) -> str:
    return "".join(f" {name}={quoted(value)}" for name, value in labels.items())


def quoted(text: str) -> str:
    """A JSON string on one line that holds no angle bracket and nothing invisible."""
    literal = _NOT_PLAIN.sub(_escape, json.dumps(text, ensure_ascii=False))
    return _SQUARE_MARKER.sub(r"\\u005b", literal)


def _escape(match: re.Match[str]) -> str:
    character = match.group()
    if character in _BRACKETS:
        return f"\\u{ord(character):04x}"
    if character.isprintable():
        return character
    return "\\u007f" if character == "\x7f" else json.dumps(character)[1:-1]


def block(kind: str, text: str, /, **labels: object) -> Block:
    """A block with those of the labels that have a value."""
    shown = {
        name: instant_text(value) if isinstance(value, datetime) else str(value)
        for name, value in labels.items()
        if value is not None and value != ""
    }
    return Block(kind, shown, text)


def item_block(item: Item) -> Block:
    record = item.record
    if isinstance(record, Summary):
        return block(
            "summary",
            record.text,
            id=record.id,
            author=record.author,
            origins="; ".join(map(origin_text, record.origins)),
            observed=record.observed,
            received=record.received,
        )
    return block(
        "claim",
        record.text,
        id=record.id,
        worker=record.worker,
        task=record.task,
        turn=record.turn,
        symbol=record.symbol,
        observed=record.observed,
        received=record.received,
        source=record.source,
        source_from="the worker itself" if record.brought else None,
        quote=record.quote,
        status=item.status,
        heading=item.heading,
        **dict(record.quality),
    )


def proposal_block(proposal: Filed) -> Block:
    return block(
        "proposal",
        proposal.text,
        id=proposal.id,
        **dict(proposal.origin),
        received=proposal.received,
        status=proposal.status,
        effect="none unless an owner signs an amendment",
    )


def origin_text(origin: Origin) -> str:
    """As `ada (task news, turn 7, symbol NVDA)`. Ids that could pose as more are quoted."""
    parts = [
        f"{name} {value if re.fullmatch(r'[A-Za-z0-9_./:@-]+', value) else json.dumps(value)}"
        for name, value in origin
        if name != "worker" and value
    ]
    return f"{origin.worker} ({', '.join(parts)})" if parts else origin.worker
