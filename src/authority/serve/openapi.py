"""What the OpenAPI description says of bodies. The routes read theirs as bytes, to limit them."""

from typing import Any

from pydantic import BaseModel, Field

from authority.client import protocol
from authority.client.protocol import Failure
from authority.core.format.entry import MAX_SIGNATURES, Signature


class SignedAnswer(BaseModel):
    """A DSSE envelope that the gate has signed."""

    payloadType: str = Field(json_schema_extra={"const": protocol.ANSWER})
    payload: str = Field(
        description="JSON in base64: `account`, `request` (the SHA-256 digest of the request's"
        " body), `time`, and `result` or `error`."
    )
    signatures: list[Signature]


class Health(BaseModel):
    status: str


_FAULTS = {
    400: "The body is no usable envelope, or the read is malformed or has expired.",
    403: "The authority matrix does not grant this read.",
    404: "There is no such account.",
    409: "The account's log is damaged.",
    413: "The body is too large.",
    429: "Over the rate limit. Nothing was written; see Retry-After.",
    503: "The store did not answer. Sending the same envelope again is safe.",
}


def signed_route(payload_type: str, payload: str) -> dict[str, Any]:
    """The arguments that describe a route which takes an envelope of this type."""
    signatures = {"$ref": "#/components/schemas/Signature"}
    schema = {
        "type": "object",
        "required": ["payloadType", "payload", "signatures"],
        "additionalProperties": False,
        "properties": {
            "payloadType": {"type": "string", "const": payload_type},
            "payload": {"type": "string", "format": "byte", "description": payload},
            "signatures": {"type": "array", "items": signatures, "maxItems": MAX_SIGNATURES},
        },
    }
    faults = {
        status: {"model": SignedAnswer | Failure, "description": description}
        for status, description in _FAULTS.items()
    }
    return {
        "response_model": SignedAnswer,
        "response_description": "The gate's answer. A refusal is an answer too.",
        "responses": faults | {"default": {"model": Failure, "description": "Any other fault."}},
        "openapi_extra": {
            "requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}
        },
    }
