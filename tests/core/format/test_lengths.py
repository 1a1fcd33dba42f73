"""A flood of items is refused for its length, or at its first item: never item by item."""

import json
from datetime import timedelta

import pytest
from pydantic import ValidationError

from authority import Envelope, InputError
from authority.core.format.commands import BODIES
from authority.core.format.lengths import validated
from authority.core.reads.queries import QUERIES
from authority.log import envelopes
from mandate import compile_mandate
from mandate.signed import SIGNED
from tests.mandate.texts import EVERYTHING

MANY = 20_001
LIST, MAPPING = [{}] * MANY, {f"k{number}": [] for number in range(MANY)}
LARGE = "," * MANY


def floods(schema, definitions, within=()):
    """For each list, mapping and model in a JSON schema, a value that floods just that one."""
    if (ref := schema.get("$ref")) and ref not in within:
        yield from floods(definitions[ref.rpartition("/")[2]], definitions, (*within, ref))
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from floods(choice, definitions, within)
    if schema.get("type") == "array":
        yield LIST
        yield from ([each] for each in floods(schema.get("items", {}), definitions, within))
    if schema.get("type") == "object":
        fields = schema.get("properties", {})
        tag = {"kind": fields["kind"]["const"]} if "const" in fields.get("kind", ()) else {}
        yield tag | MAPPING
        values = [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]
        for name, inner in [*fields.items(), *(("A", each) for each in values if each)]:
            yield from (tag | {name: each} for each in floods(inner, definitions, within))


@pytest.mark.parametrize("model", [Envelope, *BODIES.values(), *QUERIES.values()])
def test_no_flood_anywhere_gathers_many_errors(model):
    schema = model.model_json_schema()
    for value in floods(schema, schema.get("$defs", {})):
        with pytest.raises(ValueError) as raised:
            validated(model, value, LARGE, SIGNED)
        error = raised.value.__context__ or raised.value
        assert not isinstance(error, ValidationError) or error.error_count() < 50, str(value)[:99]


def test_what_is_large_and_within_its_bounds_passes(desk):
    text = EVERYTHING.replace("require 2 owners", "")
    text += "".join(f"deny A{number}, B{number}\n" for number in range(1500))
    assert desk.owner.amend(text, reason="Long lists.")
    assert desk.owner.mandate().compiled == compile_mandate(text)
    assert desk.venue.report_prices({f"S{number}": 1 for number in range(3000)})


def test_an_envelope_is_refused_for_its_number_of_signatures():
    text = json.dumps({"payloadType": envelopes.COMMAND, "payload": "", "signatures": LIST})
    with pytest.raises(InputError, match="signatures: it should have at most 32 items, not 20001"):
        envelopes.from_dsse(text)


def test_an_order_is_refused_for_its_number_of_citations(desk):
    body = json.dumps({"id": "o", "side": "buy", "quantity": 1, "symbol": "A", "evidence": LIST})
    payload = envelopes.command_payload(desk.id, "o", "order", desk.now + timedelta(1), body)
    refused = desk.gate.send(envelopes.sign(Envelope(payload=payload), desk.keys["agent"]))
    assert refused.rules == ["invalid"] and "at most 256 items" in refused.violations[0].message
