"""Schemathesis against a real service, which is fenced in and has no brain."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import strategies as st

from cognix.testing import Service
from tests.support.fuzzing import SCALE, fuzz, mutated
from tests.support.tools import CHECKOUT, scrubbed_env, tool

FENCE = str(Path(__file__).with_name("fence"))
TEXT, FLAG = {"type": "string"}, {"type": "boolean"}


def record(**fields):
    return {"type": "object", "required": list(fields), "properties": fields}


PLUGIN_ROUTES = {
    "get /telegram/pairing": None,
    "post /telegram/pairing": None,
    "get /voice/status": None,
    "post /voice/sentences": record(text=TEXT, final=FLAG),
    "post /voice/speak": record(text=TEXT, language=TEXT, format={"enum": ["wav", "ogg"]}),
    "post /voice/transcribe": record(audio={**TEXT, "format": "byte"}),
    "post /voice/warm": None,
    "post /web/markdown": record(pieces={"type": "array", "items": record(text=TEXT, final=FLAG)}),
    "get /web/push": None,
    "post /web/push/subscribe": record(token=TEXT, endpoint=TEXT, p256dh=TEXT, auth=TEXT),
    "post /web/push/unsubscribe": record(url=TEXT),
    "post /web/qr": record(url=TEXT),
}
"""The file has only the runtime's routes. These are the shipped plugins', with their bodies."""

BODIES = [
    ("POST /messages", {"text": "Remind me at 9 to go", "enqueue": True, "context": {"a": "b"}}),
    ("POST /messages", {"text": "What is a card?", "id": "m1", "edits": None}),
    ("POST /memory", {"text": "Likes tea"}),
    ("POST /artifacts", {"name": "a.md", "text": "# A"}),
    ("POST /tokens", {"scope": "read", "name": "Phone"}),
    ("POST /notify", {"state": "failed", "name": "ci", "detail": "Why", "subject": "s", "id": "e"}),
    ("POST /watches", {"kind": "reminder", "text": "Go", "at": "2999-01-01T09:00:00Z"}),
    ("POST /watches", {"kind": "reminder", "text": "Go", "when": "every day at 9am"}),
    ("POST /watches", {"kind": "agent.failed", "name": "ci", "urgent": True, "channels": ["web"]}),
    ("POST /watches", {"kind": "limit", "percent": 50, "every_minutes": 10}),
    ("POST /watches", {"kind": "ci", "repo": "acme/shop", "branch": "main"}),
    ("PATCH /settings", {"timezone": "Asia/Tokyo", "quiet_hours": "22:00-07:00"}),
    ("PATCH /settings", {"spend_cap_usd": 1.5, "turn_cap": 9, "families": {"docs": True}}),
    ("PATCH /settings", {"persona": "Be brief.", "language": "pt", "model": "small"}),
    ("POST /voice/sentences", {"text": "One. Two", "final": True}),
    ("POST /voice/speak", {"text": "One.", "language": "en", "format": "wav"}),
    ("POST /web/markdown", {"pieces": [{"text": "[a](http://b) *c*", "final": True}]}),
    ("POST /web/qr", {"url": "https://a.example"}),
]


def whole_spec(service):
    spec = json.loads((CHECKOUT / "specs/openapi.json").read_bytes())
    refusal = spec["paths"]["/stop"]["post"]["responses"]["400"]
    for route, body in PLUGIN_ROUTES.items():
        method, path = route.split()
        operation = {"responses": {"2XX": {"description": "Done."}, "4XX": refusal}}
        if body:
            operation["requestBody"] = {"content": {"application/json": {"schema": body}}}
        spec["paths"].setdefault(path, {})[method] = operation
    changes = spec["paths"]["/changes"]["get"]
    changes["parameters"] = [it for it in changes["parameters"] if it["name"] != "wait"]
    common = spec["components"]["schemas"]["WatchFields"]["properties"]
    kinds = [  # left to chance, no watch would ever be made
        {
            "type": "object",
            "required": ["kind", *kind["parameters"].get("required", ())],
            "properties": {
                **common,
                **kind["parameters"]["properties"],
                "kind": {"const": kind["name"]},
            },
        }
        for kind in service.call("GET", "/watches/kinds")["kinds"]
    ]
    new_watch = spec["paths"]["/watches"]["post"]["requestBody"]["content"]["application/json"]
    new_watch["schema"] = {"anyOf": kinds}
    return spec


@pytest.fixture(scope="module")
def nowhere():
    """The address of a port that we hold, and do not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="module")
def service(tmp_path_factory, nowhere):
    config = {"brain": "none", "telegram": {"api_url": nowhere}}
    env = {"PYTHONPATH": FENCE, "PIP_INDEX_URL": "none", "npm_config_registry": "none"}
    with Service(tmp_path_factory.mktemp("home"), config, env=env) as service:
        trespasses = service.home / "trespasses"
        trespasses.touch()
        yield service
        assert set(service.call("GET", "/health")["actors"].values()) == {"running"}
        assert "Traceback" not in service.log, service.log
        assert trespasses.read_text() == ""


@pytest.mark.real
def test_every_answer_is_as_the_spec_says(service, tmp_path):
    (spec := tmp_path / "openapi.json").write_text(json.dumps(whole_spec(service)))
    short = ["--seed=1", "--phases=fuzzing", "--max-examples=4"]

    run = subprocess.run(
        [
            *(tool("schemathesis"), "run", spec, f"--url={service.url}/api/copilot"),
            f"--header=Authorization: Bearer {service.token}",
            "--exclude-path=/events",  # it never ends
            "--exclude-checks=positive_data_acceptance",  # a schema cannot say what a time is
            "--exclude-checks=allow_header_conformance",  # /watches/kinds is also /watches/{id}
            *("--max-redirects=0", "--generation-database=none", "--suppress-health-check=all"),
            *("--warnings=off", "--continue-on-failure"),
            *([f"--max-time={4 * SCALE}"] if SCALE > 1 else short),
        ],
        env=scrubbed_env(tmp_path / "tester"),
        cwd=tmp_path,
    )

    assert run.returncode == 0


@pytest.mark.real
@fuzz(300, st.sampled_from(BODIES).flatmap(lambda it: st.tuples(st.just(it[0]), mutated(it[1]))))
def test_a_body_that_is_nearly_right_is_taken_or_refused(service, example):
    """Schemathesis sends no half of a surrogate pair, and seldom gets past the first check."""
    route, body = example

    sent = service.http.request(*route.split(), content=json.dumps(body))

    assert sent.status_code < 500, sent.text
    assert sent.is_success or sent.json()["error"]["message"]


@pytest.mark.parametrize(
    "attempt",
    [
        "socket.create_connection(('127.0.0.1', {port}))",
        "subprocess.run([sys.executable, '-V'])",
        "open('outside', 'w')",
    ],
)
def test_the_fence_stops_and_notes(tmp_path, nowhere, attempt):
    (home := tmp_path / "home").mkdir()
    code = "import socket, subprocess, sys; " + attempt.format(port=nowhere.rpartition(":")[2])
    env = {"PYTHONPATH": FENCE, "COGNIX_HOME": str(home)}

    run = subprocess.run([sys.executable, "-c", code], env=env, cwd=tmp_path, capture_output=True)

    assert b"is fenced off" in run.stderr
    assert (home / "trespasses").exists()
