"""Talks to `ifish mcp` with the official client, over a real pipe."""

import asyncio
import json
import subprocess
import threading
from pathlib import Path

import pytest
from support import COMMAND, data, ifish, until, write

from ifish_lang import Fish

BOOK = """
    services:
      addresses:
        input: name
        request: "$URL/addresses?name={{ input }}"
        output: {type: address, json: addresses}
"""
NOISE = """
    (import os)
    (print "loading")
    (defrule shout [text address] :gives "loud" (print "noise") (os.write 1 b"more noise\\n") (emit loud (.upper text)))
    (defrule crash [_ bomb] :gives "crater" (os._exit 9))
"""


def client_of(words, **options):
    from mcp import Client, StdioServerParameters

    return Client(StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *words]), **options)


def test_a_client_asks_for_an_address_and_then_why(server):
    arrived, release = threading.Event(), threading.Event()

    def addresses(seen):
        if "Slow" in seen.target:
            arrived.set()
            release.wait(60)
        return {"addresses": ["3 Sample Lane"]}

    server["/addresses"] = addresses
    words = ["mcp", write("book.yaml", BOOK, URL=server.url), write("noise.hy", NOISE)]
    strays = []

    async def note(message):
        strays.append(message)

    async def talk():
        async with client_of(words, message_handler=note) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content[0].text
                assert json.loads(result.content[0].text) == result.structured_content
                return result.structured_content

            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {"types", "get", "search", "sql", "why", "changes"}
            slow = asyncio.create_task(call("get", type="address", given={"name": "Slow"}))
            assert await asyncio.to_thread(arrived.wait, 60)
            got = await call("get", type="address", given={"name": "Jane"})
            [row] = got["rows"]
            assert row["data"] == "3 Sample Lane" and got["completeness"]["complete"]
            assert [source["url"] for source in row["sources"]] == [f"{server.url}/addresses?name=Jane"]
            why = await call("why", id=row["id"])
            assert [step["data"] for step in why["rows"]] == ["3 Sample Lane", "Jane"]
            assert not slow.done()
            release.set()
            await slow
            loud = await call("get", type="loud", given={"name": "Jane"})
            assert loud["rows"][0]["data"] == "3 SAMPLE LANE"
            wrong = await client.call_tool("get", {"type": "adress", "given": {"name": "Jane"}})
            assert wrong.is_error and "address" in wrong.content[0].text

    asyncio.run(talk())
    assert not [stray for stray in strays if isinstance(stray, Exception)]
    assert len(server.targets) == 2
    assert data("address") == ["3 Sample Lane"]


@pytest.mark.soak
@pytest.mark.files
def test_it_outlives_a_crash_and_works_beside_another_run(server, servers, processes):
    inner = servers()
    server["/addresses"] = lambda seen: {"addresses": [f"Home of {seen.target.partition('=')[2]}"]}
    spec = (
        f"services: {{peek: {{input: word, request: '{inner.url}/a', output: {{type: heard, regex: .+}}}}}}"
    )
    opener = "services: {opener: {input: link, request: '{{ input }}', output: {type: said, regex: .+}}}"
    files = [write("book.yaml", BOOK, URL=server.url), write("noise.hy", NOISE), write("opener.yaml", opener)]

    async def talk():
        async with client_of(["mcp", *files, "--author"]) as client:

            async def get(wanted, **given):
                return await client.call_tool("get", {"type": wanted, "given": given})

            crashed = await get("crater", bomb="x")
            assert crashed.is_error and "call again" in crashed.content[0].text
            ifish("unload", "noise.hy")
            names = [f"N{n}" for n in range(100)]
            answers = await asyncio.gather(*(get("address", name=name) for name in names))
            assert [each.structured_content["rows"][0]["data"] for each in answers] == [
                f"Home of {name}" for name in names
            ]
            assert not (await client.call_tool("load", {"name": "peek", "text": spec})).is_error
            processes("run", "--stay")
            with Fish("book.fish") as fish:
                until(lambda: fish.running)
            assert (await get("address", name="Jo")).structured_content["rows"][0]["data"] == "Home of Jo"
            assert not (await client.call_tool("load", {"name": "peek", "text": spec + " "})).is_error
            for refused in (await get("heard", word="a"), await get("said", link=inner.url)):
                assert "--allow-host" in refused.structured_content["reasons"][0]["detail"]

    asyncio.run(talk())
    assert not inner.log


@pytest.mark.soak
@pytest.mark.files
def test_it_ends_when_the_client_goes_in_the_middle_of_a_call(server):
    arrived = threading.Event()

    def never_answer(_):
        arrived.set()
        server.closing.wait(60)

    server["/addresses"] = never_answer
    words = ["mcp", write("book.yaml", BOOK, URL=server.url), write("noise.hy", NOISE)]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    get = {"name": "get", "arguments": {"type": "address", "given": {"name": "Jane"}}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *words], text=True, **pipes) as process:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": get},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
        assert arrived.wait(60)
        out, err = process.communicate(timeout=30)
    assert process.returncode == 0 and "Traceback" not in err
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in out.splitlines())
    server["/addresses"] = {"addresses": ["1 Pond Lane"]}
    assert "1 Pond Lane" in ifish("get", "address", "name=Jane").out


def test_without_the_sdk_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("ifish_lang.cli.agents.find_spec", lambda _: None)
    assert "ifish-lang[mcp]" in ifish("mcp", "phonebook", status=2).err
    assert not list(Path().glob("*.fish"))
