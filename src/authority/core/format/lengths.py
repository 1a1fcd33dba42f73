"""Refuses a flood of items before any of them is read.

pydantic reads every item and gathers an error for each, which for a million takes seconds and
gigabytes. This follows a model's own schema, so it knows every bound, present and future. It
refuses nothing that the model would accept.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import SchemaValidator, ValidationError, core_schema

from authority.errors import describe

M = TypeVar("M", bound=BaseModel)

# Fewer items cost little, however wrong they are.
_FEW = 2000


def validated(model: type[M], value: object, text: str, context: object = None) -> M:
    """`value` was parsed from the JSON `text`, or from a part of it."""
    if text.count(",") > _FEW:
        _guard(model, context).check(model.__pydantic_core_schema__, value, ())
    return model.model_validate(value, context=context)


class _Guard:
    def __init__(self, context: object) -> None:
        self._context = context
        self._definitions: dict[str, Any] = {}
        self._validators: dict[int, SchemaValidator] = {}

    def check(self, schema: Any, value: object, path: tuple[object, ...]) -> None:
        if not isinstance(value, dict | list):
            return
        kind = schema["type"]
        if len(value) > schema.get("max_length", len(value)) and kind != "str":
            bound = schema["max_length"]
            raise _error(path, f"it should have at most {bound} items, not {len(value)}")
        if kind == "definitions":
            self._definitions |= {each["ref"]: each for each in schema["definitions"]}
        if kind == "definition-ref":
            self.check(self._definitions[schema["schema_ref"]], value, path)
        elif schema.get("variadic_item_index") == 0 and isinstance(value, list):
            self._items(schema["items_schema"][-1], enumerate(value), path, schema)
        elif kind == "dict" and isinstance(value, dict):
            self._items(schema["values_schema"], value.items(), path, schema)
        elif kind == "model-fields" and isinstance(value, dict):
            for name, inner in value.items():
                if name not in schema["fields"]:
                    raise _error((*path, name), "no such field; remove it or check its spelling")
                self.check(schema["fields"][name], inner, (*path, name))
        elif kind == "tagged-union" and isinstance(value, dict):
            tag = schema["discriminator"]
            tag = tag(value) if callable(tag) else value.get(tag)
            if isinstance(tag, str) and tag in schema["choices"]:
                self.check(schema["choices"][tag], value, path)
        elif kind == "union":
            self._either(schema["choices"], value, path)
        elif "schema" in schema:
            self.check(schema["schema"], value, path)

    def _either(self, choices: list[Any], value: object, path: tuple[object, ...]) -> None:
        refusal = None
        for choice in choices:
            if choice["type"] != "literal":
                try:
                    return self.check(choice, value, path)
                except ValueError as error:
                    refusal = error
        if refusal:
            raise refusal

    def _items(
        self,
        each: Any,
        items: Iterable[tuple[object, object]],
        path: tuple[object, ...],
        whole: Any,
    ) -> None:
        """Where no length is too long, as in a compiled mandate, the first bad item ends it."""
        validate = None if "max_length" in whole else self._validator(each).validate_python
        for place, item in items:
            if isinstance(item, dict | list):
                self.check(each, item, (*path, place))
            if validate:
                try:
                    validate(item, context=self._context)
                except ValidationError as error:
                    raise _error((*path, place), describe(error)) from None

    def _validator(self, schema: Any) -> SchemaValidator:
        if id(schema) not in self._validators:
            whole = core_schema.definitions_schema(schema, list(self._definitions.values()))
            self._validators[id(schema)] = SchemaValidator(whole)
        return self._validators[id(schema)]


@cache
def _guard(model: type[BaseModel], context: object) -> _Guard:
    model.model_rebuild()
    return _Guard(context)


def _error(path: tuple[object, ...], cause: str) -> ValueError:
    return ValueError(f"{'.'.join(str(part)[:40] for part in path)}: {cause}")
