"""An MCP stdio proxy that changes one thing: how the streamed tool is listed."""
