"""Another program's lock on the database holds up changes, and nothing else."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from cognix.testing import Service
from tests.support import agent


def test_health_and_stop_answer_under_a_lock_and_nothing_is_lost(tmp_path):
    with Service(tmp_path, agent.config(tmp_path)) as service, ThreadPoolExecutor() as pool:
        turn = service.send(agent.script(["say", "Half of it. "], ["wait"]))
        service.until(lambda: "Half" in service.thread()["messages"][-1]["text"])

        with closing(sqlite3.connect(service.home / "cognix.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            waiting = pool.submit(service.send, "Hi", enqueue=True)
            assert service.call("POST", "/stop", {"turn": turn}) == {"stopped": True}
            assert "locked" in service.call("GET", "/health")["warnings"][0]
            assert not waiting.done()

        assert service.reply(turn)["outcome"] == "interrupted"
        assert service.reply(waiting.result())["text"] == "OK"
        assert service.call("GET", "/health")["warnings"] == []
        assert "crashed" not in service.log
