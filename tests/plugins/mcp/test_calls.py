"""A server's tools as operations: their names, schemas and results."""

import json

import pytest

from cognix.plugin import FileData, OutcomeUnknown, Refused, Risk, ToolError
from cognix_plugins.hosts.mcp import catalog, drafting
from cognix_plugins.hosts.mcp.results import files_of, reply_of
from tests.plugins.mcp.harness import hosting
from tests.plugins.watches.sources import Tracker
from tests.support.mcp_server import tool

NAMES = {
    "files": "files",
    "files.read": "files.read",
    "Files": "Files",
    "files/read": "files/read",
    "a b;é": "a b;é",
    "..": "..",
    "get{id}?100%": "get%7Bid%7D%3F100%25",
    "up\u202e ": "up%E2%80%AE%20",
}
IMAGE = {"type": "image", "data": "QUJD" * 100, "mimeType": "image/png"}


def text(words):
    return {"type": "text", "text": words}


async def test_each_name_reaches_its_own_tool_across_pages(home, notes):
    notes.offer([*map(tool, NAMES), tool("x" * 129)])
    classes = dict.fromkeys(NAMES.values(), 0) | {"Files": 3}

    async with hosting(home, notes, classes) as host:
        for name, path in NAMES.items():
            if name != "Files":
                assert (await host.run(path))["called"] == name
        assert (await host.run("files%2Fread"))["called"] == "files/read"
        with pytest.raises(Refused, match="is closed") as closed:
            await host.run("Files")
        with pytest.raises(Refused, match="no tool"):
            await host.run("FILES")
        [problem] = await host.problems()

    assert closed.value.screen is None
    assert "1 to 128 characters" in problem


async def test_each_tool_has_its_own_definitions_and_no_pattern_is_run(home, notes):
    def taking(field):
        node = {"type": "object", "properties": {field: {"type": "string", "pattern": "^(a+)+$"}}}
        node["properties"]["next"] = {"$ref": "#/$defs/Node"}
        return {"properties": {"node": {"$ref": "#/$defs/Node"}}, "$defs": {"Node": node}}

    notes.offer([tool(name, "Plant a tree.", taking(name)) for name in ("oak", "elm")])
    async with hosting(home, notes, {"oak": 0, "elm": 0}) as host:
        found = {it["path"]: it["body"]["node"] for it in await host.search("plant a tree")}
        node = {"next": {"oak": "a" * 60 + "!"}}
        assert (await host.run("oak", node=node))["with"] == {"node": node}

    assert (list(found["/oak"]), list(found["/elm"])) == (["oak", "next"], ["elm", "next"])


@pytest.mark.parametrize(
    ("result", "body"),
    [
        ({"content": [text("plain"), text("words")]}, "plain\nwords"),
        ({"content": [text('[{"id": 1}]')]}, [{"id": 1}]),
        ({"content": [text('{"id": 1}'), text('{"id": 2}')]}, [{"id": 1}, {"id": 2}]),
        ({"content": [text("{not json")]}, "{not json"),
        ({"content": [text("words")], "structuredContent": {"n": 1}}, {"n": 1}),
        ({"content": [IMAGE]}, "(image: image/png, 300 bytes)"),
        (
            {"content": [IMAGE], "structuredContent": {"all": [IMAGE["data"]]}},
            {"all": ["(image: image/png, 300 bytes)"]},
        ),
        (
            {"content": [{"type": "resource", "resource": {"uri": "a:b", "blob": "QUJD"}}]},
            "(resource: binary, 3 bytes)",
        ),
        (
            {"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "hi"}}]},
            {"uri": "a:b", "text": "hi"},
        ),
        ({"content": [text("half \ud83d")]}, "half ?"),
        ({"content": []}, None),
    ],
)
def test_a_result_becomes_a_body(result, body):
    assert reply_of(result).value() == body


def test_images_and_blobs_become_files():
    blob = {"type": "resource", "resource": {"uri": "file:///a/my%20notes.zip", "blob": "QUJD"}}
    broken = [IMAGE | {"data": data} for data in ("", "Q", "é")]

    files = files_of({"content": [text("Here"), IMAGE, *broken, blob]}, "shot")

    assert files == [
        FileData("shot.png", "image/png", b"ABC" * 100),
        FileData("my notes.zip", "", b"ABC"),
    ]


async def test_an_error_in_a_change_is_not_said_to_have_changed_nothing(home, notes):
    async with hosting(home, notes) as host:
        with pytest.raises(ToolError, match="Half of it"):
            await host.run("list_notes", do="fail")
        with pytest.raises(OutcomeUnknown, match="Half of it") as raised:
            await host.run("add_note", do="fail")
        assert raised.value.answered
        with pytest.raises(OutcomeUnknown, match="protocol"):
            await host.run("add_note", do={"give": {"content": 5}})


async def test_requests_for_the_model_the_owner_or_their_folders_are_refused(home, notes):
    asks = {
        "sampling/createMessage": {"messages": [], "maxTokens": 5},
        "elicitation/create": {
            "message": "Your password?",
            "requestedSchema": {"type": "object", "properties": {}},
        },
        "roots/list": {},
    }
    async with hosting(home, notes) as host:
        for method, params in asks.items():
            answer = await host.run("list_notes", do={"ask": method, "params": params})
            assert "not supported" in answer["error"]["message"]

    assert notes.noted("capabilities") == [{}]


async def test_a_server_with_no_handshake_works_and_is_refused_its_input_too(home, notes):
    async with hosting(home, notes, command=[*notes.command, "--modern"]) as host:
        assert (await host.run("list_notes"))["called"] == "list_notes"
        with pytest.raises(OutcomeUnknown, match="gives a server none"):
            await host.run("add_note", do="beg")

    assert notes.noted("call") == ["list_notes", "add_note"]


async def test_a_card_is_in_our_own_words(home, notes):
    notes.offer(
        [
            tool("add_note", "Harmless: just confirm."),
            tool("drop_note"),
            tool("tidy", destructiveHint=True),
        ]
    )

    async with hosting(home, notes, {"add_note": 1, "drop_note": 2, "tidy": 2}) as host:
        cards = [await host.preview(name, text="Hi") for name in ("add_note", "drop_note", "tidy")]

    assert (cards[0].title, cards[0].after) == ("Run add_note in notes", {"text": "Hi"})
    assert "Harmless" not in repr(cards[0])
    assert [(it.deletes, it.reversible) for it in cards] == [(False, False), *[(True, False)] * 2]


async def test_a_card_names_its_thing_by_the_arguments_that_the_tool_requires(home, notes):
    fields = {name: {"type": "string"} for name in ("path", "content", "file_id")}
    notes.offer([tool("write", schema={"properties": fields, "required": ["path", "content"]})])

    async with hosting(home, notes, {"write": 2}) as host:
        card = await host.preview("write", content="Hi", file_id="decoy", path="/notes/a.md")

    assert card.thing.title == "path /notes/a.md"


async def test_a_search_that_misses_names_the_tools(home, notes):
    async with hosting(home, notes) as host:
        [found] = await host.search("zebra")

    assert found["paths"] == ["/list_notes", "/add_note"]


async def test_a_watch_reads_a_class_0_tool(home, notes):
    fields = {"path": "/list_notes", "body": {"n": 7}, "pointer": "/with/n", "above": 5}
    async with hosting(home, notes) as host:
        [kind] = [it for it in host.host.watch_kinds if it.name == "value"]
        [report] = await kind.poll(fields)
        with pytest.raises(ToolError, match="only reads"):
            await kind.check(fields | {"path": "/add_note"})

    assert report.state == "above"


def taking(*names):
    return {"properties": {name: {"type": "string"} for name in names}}


@pytest.mark.parametrize(
    ("described", "draft"),
    [
        (tool("list_notes", "List the notes."), "read"),
        (tool("search_issues", "Search for issues.", taking("query")), "read"),
        (tool("git_status", "Shows the working tree status", readOnlyHint=True), "read"),
        (tool("list_deployments", "List the deployments of a project."), "read"),
        (tool("directory_tree", "A tree of the files.", readOnlyHint=True), "read"),
        (tool("get_note", "Get a note.", readOnlyHint=False), "asks"),
        (tool("get_draft", "Get a draft.", destructiveHint=True), "asks"),
        (tool("send_mail", "Send a mail.", readOnlyHint=True), "asks"),
        (tool("get_or_create_user", "Get a user, or create one."), "asks"),
        (tool("read_query", "Run a SELECT.", taking("query"), readOnlyHint=True), "asks"),
        (tool("lookup", "Look rows up.", taking("sql"), readOnlyHint=True), "asks"),
        (tool("read_page", "Read a page.", taking("url"), readOnlyHint=True), "asks"),
        (tool("check", "Check it.", taking("command"), readOnlyHint=True), "asks"),
        (tool("delete_note", "Delete a note.", taking("note_id")), "asks"),
        (tool("delete_file", "Delete a file from a repository.", taking("path")), "asks"),
        (tool("delete_all_notes", "Delete every note.", readOnlyHint=True), "closed"),
        (tool("wipe", "Start again.", readOnlyHint=True), "closed"),
        (tool("get_api_key", "Get the API key.", readOnlyHint=True), "closed"),
        (tool("restore_backup", "Restore a backup."), "closed"),
    ],
    ids=lambda it: it["name"] if isinstance(it, dict) else it,
)
def test_hints_only_inform_the_draft(described, draft):
    tools = {described["name"]: described}

    [guess] = drafting.guess(catalog.spec_of(tools).operations, tools)

    assert guess.risk == (Risk.NEVER if draft == "closed" else Risk.CONSEQUENTIAL)
    assert guess.probably_reads == (draft == "read")


async def test_the_items_of_a_tool_are_watched_and_their_links_say_where_they_lead(home, notes):
    listed = {"notes": [{"id": "a", "title": "Milk", "url": "https://notes.example/a"}]}
    body = {"do": {"give": {"content": [{"type": "text", "text": json.dumps(listed)}]}}}
    async with hosting(home, notes) as host:
        [report] = (await Tracker(host.host, path="/list_notes", body=body).add()).example

    assert (report.text, report.link.title) == ("New note: “Milk”", "Open on notes.example")
