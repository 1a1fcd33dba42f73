"""Generated requests get no 500, signed or not."""

import json
from datetime import timedelta

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from authority.client import protocol
from authority.core.format.commands import BODIES
from authority.core.reads.queries import QUERIES
from authority.serve import admission
from tests.serve.wire import answer, command, post, request

SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=8)
    | st.sampled_from(["NVDA", "buy", "100", "agent", "all", "\ud800", "2026-03-09T14:00:00Z"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=3,
)


def fields_of(models):
    """A kind with any values in its own fields."""
    return st.one_of(
        st.tuples(
            st.just(kind),
            st.fixed_dictionaries({}, optional=dict.fromkeys(model.model_fields, VALUES)),
        )
        for kind, model in models.items()
    )


@pytest.fixture(autouse=True)
def strangers_are_answered(monkeypatch):
    monkeypatch.setattr(admission, "STRANGER_RATE", 10**6)
    monkeypatch.setattr("authority.serve.hosting.RESCAN_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "*")


def test_requests_made_from_the_description(served):
    schema = schemathesis.openapi.from_dict(request("GET", f"{served.url}/openapi.json").json())
    schema.validate()
    operations = [result.ok() for result in schema.get_all_operations()]
    cases = [op.as_strategy(generation_mode=mode) for op in operations for mode in GenerationMode]
    checks.load_all_checks()
    names = ["not_a_server_error", "status_code_conformance", "response_schema_conformance"]
    tried = set()

    @settings(SEEDED, max_examples=80)
    @given(st.one_of(cases), st.booleans())
    def run(case, real_account):
        if real_account and case.path_parameters:
            case.path_parameters["account"] = served.id
        case.call_and_validate(base_url=served.url, checks=checks.CHECKS.get_by_names(names))
        tried.add(case.path)

    run()
    assert tried == set(schema.raw_schema["paths"])
    assert served.size() == 3


def test_signed_nonsense(served):
    keys = {name: served.key(name) for name in ("owner", "venue", "worker")}

    @settings(SEEDED, max_examples=60)
    @given(st.sampled_from(sorted(keys)), fields_of(BODIES), fields_of(QUERIES))
    def run(name, body, query):
        assert post(served, command(served, keys[name], *body)).status_code == 200
        expires = (served.now + timedelta(minutes=1)).isoformat()
        read = {"account": served.id, "expires": expires, "nonce": "n"}
        payload = json.dumps(read | {"kind": query[0], "query": query[1]})
        response = post(served, protocol.signed(payload, keys[name], protocol.READ), "reads")
        assert response.status_code in (200, 400, 403)
        assert answer(response)["account"] == served.id

    run()
