"""YAML as text, lists and mappings only: `0.1` never becomes a float, nor `ON` a boolean."""

from collections.abc import Iterator
from typing import Any

import yaml

MAX_DEPTH = 32
MAX_VALUES = 1_000_000


class Mapping(dict[str, Any]):
    """A mapping that knows its line."""

    line = 0


def documents(text: str) -> Iterator[Any]:
    """Each document that is not empty. A ValueError starts with the line number."""
    try:
        _check_depth(text)
        budget = iter(range(MAX_VALUES))
        for node in yaml.compose_all(text, yaml.BaseLoader):
            if (value := _value(node, 0, budget)) is not None:
                yield value
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        tabs = " (indent with spaces, not tabs)" if "'\\t'" in str(error.problem) else ""
        raise ValueError(f"{line}: this is not YAML: {error.problem}{tabs}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ValueError(f"{line}: remove the control character here") from None


def _check_depth(text: str) -> None:
    """Before composing, which recurses."""
    depth = 0
    for event in _events(text):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise ValueError(f"{line}: this is nested over {MAX_DEPTH} deep; flatten it")


def _events(text: str) -> Iterator[yaml.Event]:
    loader = yaml.BaseLoader(text)
    try:
        while loader.check_event():
            yield loader.get_event()  # type: ignore[no-untyped-call]
    except (OverflowError, ValueError):
        raise ValueError(f"{loader.line + 1}: this escape names no character") from None


def _value(node: yaml.Node, depth: int, budget: Iterator[int]) -> Any:
    line = node.start_mark.line + 1
    if depth > MAX_DEPTH or next(budget, None) is None:
        raise ValueError(f"{line}: with its aliases written out this is too large; split it")
    if isinstance(node, yaml.ScalarNode):
        return None if not node.style and node.value in ("", "~", "null") else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, depth + 1, budget) for item in node.value]
    mapping = Mapping()
    merged: dict[str, Any] = {}
    mapping.line = line
    for key, item in node.value:
        where = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise ValueError(f"{where}: a key must be a word")
        if key.value in mapping:
            raise ValueError(f"{where}: the key {key.value[:40]!a} is there twice; remove one")
        value = _value(item, depth + 1, budget)
        if key.value == "<<" and isinstance(value, dict):
            merged |= value
        else:
            mapping[key.value] = value
    mapping.update({key: value for key, value in merged.items() if key not in mapping})
    return mapping
