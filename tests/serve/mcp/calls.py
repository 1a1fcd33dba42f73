"""Ways for tests to call the tools."""

from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

AGENT_TOOLS = {
    *("context", "headroom", "check", "submit", "replace", "cancel", "abstain", "propose"),
    *("orders", "quotes", "events", "protect", "close", "plan", "rebalance"),
    *("tasks", "dispatch", "accept"),
}
WORKER_TOOLS = {"tasks", "check_draft", "submit_draft"}


def terms(quantity=10, **more):
    return {"side": "buy", "quantity": quantity, "symbol": "NVDA", "limit": 120} | more


@asynccontextmanager
async def started(config, **options):
    """The SDK's client, on the server that a printed configuration starts."""
    server = StdioServerParameters(**config["mcpServers"]["authority"], cwd="/")
    async with Client(server, read_timeout_seconds=60, **options) as client:
        yield client


async def tool_names(client):
    return {tool.name for tool in (await client.list_tools()).tools}
