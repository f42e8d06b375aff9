"""Uses the host's tools in the order that the gate does, with no service."""

import json
import tomllib
from pathlib import Path

from cognix.plugin import Call, HostConfig, Risk
from cognix_plugins.hosts.openapi import cognix_hosts
from tests.support.notes_app import CLASSES


class Harness:
    def __init__(self, config):
        self.config = config
        self.host = cognix_hosts()[0].open(config)
        self._search, self._call = self.host.families[0].tools

    @classmethod
    def on(cls, app, folder, classes=CLASSES, **overrides):
        return cls.from_table(app.configure(folder, classes), **overrides)

    @classmethod
    def from_table(cls, text, **overrides):
        table = tomllib.loads(text)["host"]
        paths = {key: Path(table[key]) for key in ("classes", "token_file")}
        return cls(HostConfig(**table | paths | overrides))

    async def search(self, query):
        return (await self._search.run(Call({"query": query}))).content

    async def risk(self, call, body=None, **query):
        return await self._call.risk(arguments(call, body, query))

    async def preview(self, call, body=None, **query):
        return await self._call.preview(arguments(call, body, query))

    async def run(self, call, body=None, **query):
        before = subject = None
        if await self.risk(call, body, **query) is not Risk.READ:
            preview = await self.preview(call, body, **query)
            before, subject = preview.before, preview.subject
        return await self._call.run(Call(arguments(call, body, query), before, subject=subject))

    async def undo(self, result):
        """As an owner who confirms whatever card that raises. Gives the card."""
        token = json.loads(json.dumps(result.undo))
        card = await self._call.preview_undo(token)
        await self._call.undo(token)
        return card


def arguments(call, body=None, query=None):
    method, _, path = call.partition(" ")
    given = {"method": method, "path": path, "query": query or None, "body": body}
    return {name: value for name, value in given.items() if value is not None}


def spec_of(paths, **rest):
    return {"openapi": "3.1.0", "info": {"title": "Test"}, "paths": paths, **rest}


def taking(schema, mark=1, media_type="application/json", **rest):
    """An operation with a body."""
    return {"x-copilot": mark, "requestBody": {"content": {media_type: {"schema": schema}}}, **rest}


def as_bytes(spec):
    return json.dumps(spec).encode()
