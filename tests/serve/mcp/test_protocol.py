"""The server as MCP clients see it: the tool list, errors, HTTP, and pydantic-ai."""

import json
import runpy
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from authority import connect, create_account
from authority.serve.mcp.server import build_server
from tests.serve.mcp.calls import AGENT_TOOLS, terms, tool_names
from tests.serve.servers import announced

EXAMPLE = Path(__file__).parents[3] / "examples" / "pydantic_ai_agent.py"
ARGUMENTS = {"plan": {"weights": {"NVDA": 0.1}}}


def session(server, use):
    async def run():
        async with Client(server) as client:
            return await use(client)

    return anyio.run(run)


@pytest.fixture
def folder(tmp_path):
    create_account(tmp_path / "desk", "ceiling account $8,000").close()
    return tmp_path / "desk"


def test_the_list_is_short_and_a_read_only_tool_writes_nothing(desk):
    async def use(client):
        tools = (await client.list_tools()).tools
        reads = {tool.name for tool in tools if tool.annotations.read_only_hint}
        assert reads == {"context", "headroom", "orders", "quotes", "events", "plan", "tasks"}
        assert all(tool.output_schema for tool in tools)
        for name in reads:
            # The client holds each result to its tool's output schema.
            assert not (await client.call_tool(name, ARGUMENTS.get(name, {}))).is_error
        return [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]

    entry = desk.owner.status().entry
    listed = session(build_server(desk.agent), use)
    assert desk.owner.status().entry == entry
    # 4,500 tokens, at the 3.6 characters a token that docs/guides/mcp.md measures.
    assert len(json.dumps(listed)) < 4_500 * 3.6


@pytest.mark.parametrize("as_results", [False, True])
def test_an_unknown_tool_a_refusal_and_a_faulty_call_are_told_apart(desk, as_results):
    async def use(client):
        with pytest.raises(MCPError, match="Did you mean `submit`") as unknown:
            await client.call_tool("sumbit", {})
        assert unknown.value.code == -32602
        refusal = await client.call_tool("submit", terms(100, id="o1"))
        assert (refusal.is_error, refusal.structured_content["fit"]) == (not as_results, "66")
        assert (await client.call_tool("submit", terms(id="o2", limt=1))).is_error

    session(build_server(desk.agent, refusals_as_results=as_results), use)


def test_http_needs_the_token_and_no_foreign_origin(folder):
    async def use(url, headers):
        async with (
            httpx2.AsyncClient(headers=headers) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            assert await tool_names(client) == AGENT_TOOLS
            assert not (await client.call_tool("submit", terms(id="o1"))).is_error

    with announced("mcp", folder, "--http") as said:
        url, bearer = said["url"], {"authorization": f"Bearer {said['token']}"}
        anyio.run(use, url, bearer)
        for headers, status in [
            ({}, 401),
            ({"authorization": "Bearer 0"}, 401),
            (bearer | {"origin": "https://example.com"}, 403),
            (bearer | {"origin": "http://localhost.example.com"}, 403),
        ]:
            assert httpx2.post(url, json={}, headers=headers).status_code == status


def test_the_pydantic_ai_example_outlasts_three_refusals(folder):
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    sizes = iter([100, 90, 80])

    def model(messages, _):
        last = messages[-1].parts[-1].content
        if isinstance(last, dict) and last["outcome"] == "accepted":
            return ModelResponse([TextPart("Bought.")])
        quantity = next(sizes, None) or last["fit"]
        return ModelResponse([ToolCallPart("submit", terms(quantity, id=f"o{quantity}"))])

    agent = runpy.run_path(EXAMPLE)["trader"](str(folder), FunctionModel(model))
    assert anyio.run(agent.run, "Buy NVDA.").output == "Bought."
    with connect(folder, "agent") as account:
        assert [order.status for order in account.orders()] == ["refused"] * 3 + ["open"]
