"""The tables of docs/reference/format.md hold every stored field, with its default and edition."""

import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from authority.core.format.commands import BODIES, Order
from authority.core.format.entry import Entry
from authority.core.format.events import Event
from authority.log.checkpoints import Checkpoint
from mandate.controls import Control

PAGE = (Path(__file__).parents[2] / "docs/reference/format.md").read_text(encoding="utf-8")
EVENTS, CONTROLS = (get_args(get_args(union)[0]) for union in (Event, Control))


def types_in(roots):
    found, waiting = {}, list(roots)
    while waiting:
        each = waiting.pop(0)
        if isinstance(each, type) and issubclass(each, BaseModel) and each not in found:
            found[each] = None
            waiting += (field.annotation for field in each.model_fields.values())
        elif get_origin(each) is Literal:
            found[each] = None
        else:
            waiting += get_args(each)
    return list(found)


STORED = types_in([Entry, *BODIES.values()])


def spelled(model, name):
    field = model.model_fields[name]
    later = "²" if field.exclude_if else ""
    # An order's id is required by the rules, and not by the model that it shares with a check.
    if field.is_required() or (model, name) == (Order, "id"):
        return f"`{name}`"
    default = field.get_default(call_default_factory=True)
    if default is None:
        return f"`{name}`?{later}"
    return f"`{name}={json.dumps(to_jsonable_python(default))}`{later}"


def row(model):
    later, tags = "²" * (model.first_edition > 1), ()
    if model in BODIES.values():
        head = f"`{model.kind}`{later} | {' '.join(model.needs)}"
    elif model in (*EVENTS, *CONTROLS):
        tags = ("type",) if model in EVENTS else ("kind", "line")
        head = f"`{model.model_fields[tags[0]].default}`{later}"
    else:
        head = re.sub(r"\B([A-Z])", r" \1", model.__name__).lower()
    fields = ", ".join(spelled(model, name) for name in model.model_fields if name not in tags)
    return f"| {head} | {fields} |"


def test_every_stored_model_has_its_row():
    models = [each for each in STORED if isinstance(each, type) and each is not Entry]
    assert len(models) > 140
    assert [row(model) for model in models if row(model) not in PAGE] == []


def test_every_field_of_an_entry_and_a_checkpoint_is_described():
    table = PAGE.partition("## Entries")[2].partition("\n## ")[0]
    described = " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE))
    assert [x for x in Entry.model_fields if spelled(Entry, x) not in described] == []
    section = PAGE.partition("## Checkpoints")[2].partition("\n## ")[0]
    assert [name for name in Checkpoint.model_fields if f"`{name}`" not in section] == []


def test_every_word_that_a_field_may_hold_is_named():
    words = {word for each in STORED if get_origin(each) is Literal for word in get_args(each)}
    assert sorted(str(word) for word in words if f"`{word}`" not in PAGE) == []
