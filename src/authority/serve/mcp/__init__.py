"""An MCP server for one key. Only `server` imports the SDK, which is an extra."""
