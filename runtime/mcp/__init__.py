"""The MCP server: read-only tools over `Project`."""
