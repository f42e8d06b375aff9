import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from cognix.testing import Refuse, Say, ScriptedModel, Service, brain_suite
from cognix_plugins.brains.omp import account
from cognix_plugins.brains.omp.probe import PROBE
from tests.support.tools import PATH, scrubbed_env

pytestmark = pytest.mark.real

TestOmp = brain_suite("omp", path=PATH, sees_images=True)


def test_it_asks_to_sign_in_and_then_uses_the_login_in_the_owners_database(tmp_path):
    agent = tmp_path / ".omp/agent"
    config = {"brain": "omp", "brains": {"omp": {"allow_unproven": True}}}
    with ScriptedModel() as model:
        proxies = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        env = scrubbed_env(tmp_path) | proxies | PROBE.connect(tmp_path, model.url)
        models = agent / "models.yml"
        models.write_text(models.read_text().replace('"apiKey": "dummy"', '"auth": "oauth"'))
        subprocess.run(["omp", "models"], env=env, cwd=tmp_path, check=True)  # makes the database
        assert account(["omp", "acp"], env).signed_in is False

        with Service(tmp_path / "cognix", config, env=env, timeout=180) as service:
            turn = service.send("Hello")
            service.until(lambda: service.thread()["state"] != "working")
            assert service.thread()["state"] == "waiting_credential", service.thread()

            model.script(*[Refuse(503, "Out to lunch", {"retry-after-ms": "1"})] * 14, Say("Hi."))
            with closing(sqlite3.connect(agent / "agent.db")) as db, db:
                db.execute(
                    "INSERT INTO auth_credentials (provider, credential_type, data)"
                    " VALUES ('scripted', 'api_key', json_object('key', 'owners-dummy'))"
                )

            reply = service.reply(turn)
            assert (reply["outcome"], reply["text"]) == ("completed", "Hi."), reply
            assert "Out to lunch" in json.dumps(reply["steps"])
            assert model.requests[-1].headers["authorization"] == "Bearer owners-dummy"
            assert service.call("GET", "/spend")["days"][0]["usd"] > 0
