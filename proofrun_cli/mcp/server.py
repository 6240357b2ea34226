"""Serves the tools over standard input and output, with the official SDK."""

import inspect
import itertools
import signal
from typing import Any

import anyio
import msgspec
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from proofrun_cli.mcp import text
from proofrun_cli.mcp.tools import TOOLS, Reply, Tool
from proofrund import __version__
from proofrund.kernel.errors import ProofRunError, error_line

_INSTRUCTIONS = (
    "ProofRun knows whether this project's checks have passed on the code as it is now. Before you say that "
    "tests, lint, types or a build pass, call `status`: only PASS counts, and an edit makes a check STALE. "
    "Where an answer suggests `proofrun run`, `proofrun why` or `proofrun output`, the tools `run_checks`, "
    "`why` and `output` do the same. Other `proofrun` commands are for your own shell."
)
_PROGRESS_SECONDS = 5


def serve() -> None:
    """Returns when the client closes standard input. The project is that of the current folder."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # an exception would wait for the thread that reads input
    try:
        anyio.run(_serve)
    except* BrokenPipeError:  # the client has gone
        pass


async def _serve() -> None:
    server: Server[Any] = Server(
        "proofrun", version=__version__, instructions=_INSTRUCTIONS, on_list_tools=_list, on_call_tool=_call
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _list(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[_described(tool) for tool in TOOLS.values()])


def _described(tool: type[Tool]) -> types.Tool:
    schema = msgspec.json.schema(tool)["$defs"][tool.__name__]
    return types.Tool(
        name=tool.name,
        description=inspect.getdoc(tool),
        input_schema={key: value for key, value in schema.items() if key not in ("title", "description")},
        annotations=types.ToolAnnotations(read_only_hint=tool.is_read_only),
    )


async def _call(
    context: ServerRequestContext[Any], request: types.CallToolRequestParams
) -> types.CallToolResult:
    if request.name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"there is no such tool, only {', '.join(TOOLS)}")
    async with anyio.create_task_group() as background:
        background.start_soon(_report_progress, context)
        reply = await _reply(TOOLS[request.name], request.arguments or {})
        background.cancel_scope.cancel()
    content = types.TextContent(type="text", text=text.shortened(reply.text))
    return types.CallToolResult(content=[content], is_error=reply.is_error)


async def _reply(tool: type[Tool], arguments: dict[str, Any]) -> Reply:
    try:
        return await msgspec.convert(arguments, tool).call()
    except msgspec.ValidationError as error:
        return Reply(f"error: wrong arguments for {tool.name}: {error}\n", is_error=True)
    except (ProofRunError, OSError) as error:
        return Reply(error_line(error), is_error=True)


async def _report_progress(context: ServerRequestContext[Any]) -> None:
    """Reports the seconds that have passed, since some hosts give up on a call that stays silent."""
    for seconds in itertools.count(_PROGRESS_SECONDS, _PROGRESS_SECONDS):
        await anyio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(seconds)
