"""The gate as a service: HTTP, its client, and MCP."""
