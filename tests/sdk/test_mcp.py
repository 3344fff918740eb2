"""The official Python SDK as a client of the real binary, which $IBID names."""

import json
import os
import re
import subprocess
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

IBID = os.environ.get("IBID", "target/release/ibid")
READING = {"conversation_search", "recent_chats", "read_conversation", "recall"}
MEMORY = r"(?m)^(\w+) «"
CHAT = [
    ("user", "My sourdough starter smells of acetone. What is wrong?"),
    ("assistant", "It is hungry. Feed it twice a day, with equal weights of rye flour and water."),
]


@pytest.fixture
def anyio_backend():
    return "asyncio"


def ibid(home, *args, stdin=None):
    return json.loads(subprocess.check_output([IBID, "--home", home, "--json", *args], input=stdin, text=True))


@asynccontextmanager
async def over_stdio(home, mode):
    server = StdioServerParameters(command=IBID, args=["--home", home, "mcp"], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        yield client


@asynccontextmanager
async def over_http(home, mode):
    headers = {"Authorization": "Bearer " + ibid(home, "token", "create")["token"]}
    command = [IBID, "--home", home, "--json", "serve", "--bind", "127.0.0.1:0"]
    async with await anyio.open_process(command, stderr=None) as server:
        try:
            url = json.loads(await server.stdout.receive())["url"].rstrip("/") + "/mcp"
            async with (
                httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120) as http,
                Client(streamable_http_client(url, http_client=http), mode=mode) as client,
            ):
                yield client
        finally:
            server.terminate()


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("connect", [over_stdio, over_http])
async def test_every_tool(tmp_path, connect, mode):
    home = str(tmp_path / "home")
    async with connect(home, mode) as client:
        assert (client.protocol_version >= "2026-07-28") == (mode == "auto")

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error and result.content[0].text.startswith("<ibid-recall>"), result
            assert result.structured_content is None
            return result.content[0].text

        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == READING | {"remember", "memory"}
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == READING

        turns = [{"chat_id": "bread", "message_id": role, "role": role, "text": text} for role, text in CHAT]
        ibid(home, "import", "-", stdin="".join(json.dumps(turn) + "\n" for turn in turns))
        cites = re.findall(r"(?m)^\[(\S+)\]", await call("conversation_search", query="feeding a starter"))
        assert cites == [hit["cite"] for hit in ibid(home, "search", "feeding a starter")["hits"]]
        assert "chat_id «bread»" in await call("recent_chats")
        assert re.findall(r"(?m)^\[\S+\] (\w+), .*: «(.*)»$", await call("read_conversation", cite=cites[0])) == CHAT

        saved = await call("remember", text="I am vegetarian")
        assert "noted by the assistant" in saved
        (memory,) = re.findall(MEMORY, saved)
        assert "I am vegetarian" in await call("recall", question="where should we go for dinner?")
        assert f"{memory} «I am vegan»" in await call("memory", action="correct", id=memory, text="I am vegan")
        assert re.findall(MEMORY, await call("memory", action="list")) == [memory]
        summary = (await client.list_resources()).resources[0]
        assert "I am vegan" in (await client.read_resource(summary.uri)).contents[0].text
        await call("memory", action="mute", id=memory)
        assert re.findall(MEMORY, await call("memory")) == []
        assert ibid(home, "memory", "list", "--all")["memories"][0]["status"] == "muted"
