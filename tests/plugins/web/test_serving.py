import re
import subprocess
import sys

import httpx2
import pytest

from cognix.plugin import ConfigError
from cognix_plugins.surfaces.web.assets import PAGE
from cognix_plugins.surfaces.web.pages import WebConfig, pages

FILES = [route.path for route in pages(WebConfig())]


@pytest.fixture(scope="module")
def config():
    return {"web": {"embed": ["https://App.example/", "http://localhost:3000"]}}


@pytest.fixture(scope="module")
def stranger(service):
    with httpx2.Client(base_url=service.url, trust_env=False, verify=False) as client:
        yield client


def cognix(service, *arguments, **env):
    command = [sys.executable, "-m", "cognix", *arguments]
    return subprocess.run(
        command, env=service.env | env, capture_output=True, text=True, check=True
    )


def test_all_the_files_together_are_under_150_kb_on_the_wire(stranger):
    responses = [stranger.get(f"/web{path}").raise_for_status() for path in FILES]

    assert 20_000 < sum(response.num_bytes_downloaded for response in responses) < 150_000


def test_the_policy_allows_only_our_own_files_and_the_listed_embedders(stranger):
    header = stranger.get("/", follow_redirects=True).headers["content-security-policy"]
    policy = {name: values for name, *values in map(str.split, header.split(";"))}

    assert policy.pop("frame-ancestors") == ["https://app.example", "http://localhost:3000"]
    assert policy["default-src"] == ["'none'"]
    assert policy["require-trusted-types-for"] == ["'script'"]
    assert policy.pop("img-src") == ["'self'", "blob:"]
    sources = {value for name in policy if name.endswith("-src") for value in policy[name]}
    assert sources == {"'none'", "'self'"}


@pytest.mark.parametrize(
    "origin",
    ["*", "https://*.example", "app.example", "https://a.example/page", "https://a; script-src *"],
)
def test_only_an_exact_origin_may_be_listed(origin):
    with pytest.raises(ConfigError, match=r"`web\.embed` has .* not an origin"):
        pages(WebConfig(embed=(origin,)))


def test_no_script_turns_text_into_markup():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|eval\(")
    scripts = list(PAGE.rglob("*.js"))

    assert scripts
    assert [path.name for path in scripts if sinks.search(path.read_text())] == []


def test_open_prints_a_link_that_works_once(service, stranger):
    address, _, token = cognix(service, "open", "--print").stdout.strip().partition("#login=")
    bearer = {"Authorization": f"Bearer {token}"}

    statuses = [
        stranger.post("/api/copilot/tokens/exchange", headers=bearer).status_code for _ in "12"
    ]

    assert (address, statuses) == (f"{service.url}/web/", [201, 401])


def test_open_prints_the_link_when_no_browser_starts(service):
    result = cognix(service, "open")

    assert result.stdout.startswith(f"{service.url}/web/#login=")
    assert "No browser" in result.stderr


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("markdown", b"{", "`pieces`"),
        ("markdown", b'{"pieces": [7]}', "`pieces`"),
        ("markdown", b'{"pieces": [{"final": true, "text": "%s"}]}' % (b"x" * 70_000), "limit"),
        ("qr", b'{"url": "%s"}' % (b"x" * 5000), "at most"),
        ("push/subscribe", b"[]", "`endpoint`"),
    ],
    ids=["not JSON", "wrong shape", "long text", "long address", "not an object"],
)
def test_a_bad_request_is_refused_with_its_cause(service, path, body, cause):
    response = service.http.post(f"/web/{path}", content=body)

    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]
