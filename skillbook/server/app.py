"""Offer a book's tools over MCP."""

import json
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio.to_thread
from mcp import types
from mcp.server import MCPServer

from skillbook.book import Book
from skillbook.server.skills_extension import SkillsExtension
from skillbook.tools.paging import as_json
from skillbook.tools.tool import Tool
from skillbook.tools.toolbox import READ_TOOLS, Tools

# These can replace or drop what is there, though git keeps it.
_DESTRUCTIVE = ("propose_change", "update_session", "update_feature", "update_state")


class BookServer(MCPServer[None]):
    """Calls go through `Tools.call`, so that MCP and Python check and word everything alike."""

    def __init__(self, book: Callable[[], Book], *, read_only: bool = False) -> None:
        self._tools = Tools(book, read_only=read_only)
        self._skills = SkillsExtension(book)
        super().__init__(
            "skillbook",
            instructions=self._tools.instructions,
            version=version("skillbook"),
            extensions=[self._skills],
            log_level=None,
        )

    async def list_tools(self) -> list[types.Tool]:
        return [_described(Tool(function)) for function in self._tools.functions()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Any = None
    ) -> types.CallToolResult:
        # Git, the write lock and the embedder all block.
        answer = await anyio.to_thread.run_sync(self._tools.call, name, arguments)
        text = as_json(answer)
        sendable = json.loads(text)
        if "error" in answer:
            return types.CallToolResult(content=[_text(sendable["error"])], is_error=True)
        return types.CallToolResult(content=[_text(text)], structured_content=sendable)

    async def _handle_list_resources(
        self, ctx: Any, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        # The SDK's public ways to list resources cannot page.
        return await self._skills.resource_page(params.cursor if params else None)


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.name.replace("_", " ").capitalize(),
        description=tool.description,
        input_schema=tool.input_schema,
        output_schema=tool.output_schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.name in READ_TOOLS,
            destructive_hint=tool.name in _DESTRUCTIVE,
            idempotent_hint=tool.name != "update_state",
            open_world_hint=False,
        ),
    )


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)
