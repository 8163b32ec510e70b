"""Edits and reads a file with the official Python client: over HTTP given a URL, or else over stdio given a command."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


async def main(target: str, *arguments: str) -> None:
    server = StdioServerParameters(command=target, args=list(arguments), env=dict(os.environ))
    transport = streamable_http_client(target) if target.startswith("http") else stdio_client(server)
    async with transport as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        tools = await session.list_tools()
        await session.call_tool("edit_file", {"path": "tide.txt", "old_text": "low", "new_text": "high"})
        results = [await session.call_tool("read_file", {"path": path}) for path in ("tide.txt", "missing")]
        dumped = [result.model_dump(by_alias=True, exclude_none=True) for result in results]
        print(json.dumps({"tools": [tool.name for tool in tools.tools], "results": dumped}))


asyncio.run(main(*sys.argv[1:]))
