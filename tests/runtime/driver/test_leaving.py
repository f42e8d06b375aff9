"""A CLI that has a login to save is given time to leave."""

import pytest
import trio

from cognix._brains.conversation import open_conversation
from cognix.plugin import BrainError, Ended, Launch, Ready, Send, Wire


class Plain(Wire):
    def open(self):
        return [Ready()]

    def prompt(self, text):
        return [Send({"prompt": text})]

    def interrupt(self):
        return [Send({"stop": True})]

    def receive(self, frame):
        if frame:
            raise BrainError("It ran a tool of its own.")
        return [Ended("interrupted")]


def cli(script):
    return Launch(argv=["/bin/sh", "-c", script], env={}, wire=Plain())


async def test_a_cancelled_run_is_stopped_and_the_cli_is_waited_for(tmp_path):
    script = 'trap "" TERM; read prompt; read stop; echo "{}"; read _; echo "$stop" > saved'
    with trio.CancelScope() as scope:
        async with open_conversation(cli(script), tmp_path, grace=600) as talk:
            talk.prompt("Hello")
            scope.cancel()
            await trio.sleep_forever()

    assert (tmp_path / "saved").read_text() == '{"stop": true}\n'


async def test_a_cli_that_broke_its_lock_is_given_no_time(tmp_path):
    script = """trap "" TERM; echo '{"ran": "bash"}'; /bin/sleep 20; : > went-on"""
    async with open_conversation(cli(script), tmp_path, grace=600) as talk:
        await talk.receive()
        with pytest.raises(BrainError, match="a tool of its own"):
            await talk.receive()

    assert not (tmp_path / "went-on").exists()
