"""Reads the arguments of a tool. None is dropped: a misspelt `limit` is no market order."""

from collections.abc import Mapping
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails

from authority.core.format.commands.orders import Trail
from authority.errors import InputError
from mandate.numbers import Positive

# A float gives back any decimal of this many digits exactly as it was written.
_FLOAT_DIGITS = 15
_MAX_FAULTS = 10
# What brokers call these, and so what a model is likely to try.
_OTHER_NAMES = {
    "qty": "quantity",
    "amount": "quantity",
    "size": "quantity",
    "shares": "quantity",
    "price": "limit",
    "limit_price": "limit",
    "stop_price": "trigger",
    "ticker": "symbol",
    "action": "side",
    "order_id": "id",
    "client_order_id": "id",
    "trail_percent": "trail",
    "tif": "time_in_force",
}
# The server checks these itself, and in a schema each costs a model tokens at every turn.
_UNSHOWN = ("$ref", "title", "pattern", "minLength", "maxLength", "maxItems", "propertyNames")


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


A = TypeVar("A", bound=Arguments)


def _without_noise(value: object) -> object:
    if isinstance(value, float):
        digits = "".join(map(str, Decimal(repr(value)).as_tuple().digits)).strip("0")
        if len(digits) > _FLOAT_DIGITS:
            raise ValueError(
                f"{value!r} has more digits than a JSON number carries exactly. Round it, or send"
                ' the digits that you mean as a string, such as "118.50"'
            )
    return value


Exact = Annotated[Positive, BeforeValidator(_without_noise)]
Percent = Annotated[Trail, BeforeValidator(_without_noise)]


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_of(model: type[Arguments]) -> dict[str, Any]:
    """The JSON schema with its references written out, since some clients cannot follow them."""
    schema = model.model_json_schema(schema_generator=_Untitled)
    definitions = schema.pop("$defs", {})

    def expanded(node: Any) -> Any:
        if isinstance(node, list):
            return [expanded(item) for item in node]
        if not isinstance(node, dict):
            return node
        target = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
        fields = (target | node).items()
        return _shortened({name: expanded(value) for name, value in fields if name not in _UNSHOWN})

    return dict(expanded(schema))


def _shortened(node: dict[str, Any]) -> dict[str, Any]:
    """An argument that is not required can be left out, so it needs no `null` and no blank."""
    if "default" in node and not node["default"]:
        del node["default"]
    choices = [choice for choice in node.pop("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) > 1:
        return {"type": [choice["type"] for choice in choices]} | node
    return choices[0] | node if choices else node


def read(model: type[A], given: Mapping[str, Any]) -> A:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)
    schema = schema_of(model)
    lines = [f"- {_place(fault)}: {_cause(fault, schema)}" for fault in faults[:_MAX_FAULTS]]
    if len(faults) > _MAX_FAULTS:
        lines.append(f"- and {len(faults) - _MAX_FAULTS} more")
    raise InputError("\n".join(["Nothing was sent. Mend the arguments and call again:", *lines]))


def suggestion(name: str, known: list[str]) -> str:
    """The likeliest of the `known` names, if one is close, and then all of them."""
    word = name[:100].lower()
    other = _OTHER_NAMES.get(word)
    close = [other] if other in known else get_close_matches(word, known, n=1)
    guess = f"Did you mean `{close[0]}`? " if close else ""
    return f"{guess}There are: {', '.join(known)}." if known else "There are none."


def _place(fault: ErrorDetails) -> str:
    return ".".join(ascii(str(part)[:40])[1:-1] for part in fault["loc"]) or "arguments"


def _cause(fault: ErrorDetails, schema: dict[str, Any]) -> str:
    if fault["type"] == "extra_forbidden":
        *path, name = fault["loc"]
        for step in path:
            schema = _inside(schema, step)
        return f"no such argument. {suggestion(str(name), list(schema.get('properties', ())))}"
    if fault["type"] == "missing":
        return "this is required."
    if fault["type"] in ("tuple_type", "list_type"):
        return "give a JSON array."
    if fault["type"] in ("model_type", "dict_type"):
        return "give a JSON object."
    return fault["msg"].removeprefix("Value error, ")[:300].rstrip(".") + "."


def _inside(schema: dict[str, Any], step: str | int) -> dict[str, Any]:
    named = schema.get("properties", {}).get(step)
    return dict(named or schema.get("items") or schema.get("additionalProperties") or {})
