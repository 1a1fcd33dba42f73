"""A pydantic-ai agent that trades an account through `authority mcp`.

    python examples/pydantic_ai_agent.py desk openai:gpt-5 "Buy $12,000 of NVDA at 120 or less."

It needs the `mcp` extra and `pydantic-ai-slim[mcp]`, with the extra and the key of your model.
"""

import sys
import sysconfig
from pathlib import Path

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models import Model

AUTHORITY = str(Path(sysconfig.get_path("scripts"), "authority"))


def trader(account: str, model: Model | str) -> Agent:
    # Without this flag a refusal is a tool error, and pydantic-ai ends the run at the second one.
    arguments = ["mcp", account, "--key", "agent", "--refusals-as-results"]
    server = StdioTransport(AUTHORITY, arguments, keep_alive=False)
    return Agent(model, toolsets=[MCPToolset(server, include_instructions=True)])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    account, model, request = sys.argv[1:]
    print(trader(account, model).run_sync(request).output)
