"""Calls of real apps: every operation of their specs, and odd paths and bodies on their servers."""

import gzip
import json
import re
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from cognix.plugin import HostConfig, Risk, ToolError
from cognix_plugins.hosts.openapi.calls import headers, paths
from cognix_plugins.hosts.openapi.calls.request import Catalog, why_not_callable
from cognix_plugins.hosts.openapi.calls.router import Router
from cognix_plugins.hosts.openapi.classes.rules import Classes, Rule
from cognix_plugins.hosts.openapi.spec import schema
from cognix_plugins.hosts.openapi.spec.operations import PLACEHOLDER, read_spec
from tests.plugins.openapi.harness import Harness
from tests.plugins.openapi.test_real_drafts import SPECS
from tests.plugins.openapi.test_sending import parts
from tests.support.gitea import running_gitea
from tests.support.prefect import running_prefect
from tests.support.servers import free_port, serving
from tests.support.tools import scrubbed_env, tool

WORDS = ["w1", "w1.txt", "w1.png", "123456", "aabbcc", "00000000-0000-4000-8000-000000000000"]


def example(shape, depth=0):
    """A value that fits, with the fields that are required."""
    if branches := shape.get("anyOf"):
        own = {name: it for name, it in shape.items() if name != "anyOf"}
        return example({"allOf": [own, branches[0]]}, depth)
    every = [shape]
    for part in every:
        every += [*part.get("allOf", ()), *part.get("anyOf", ())[:1]]
    flat = {name: value for part in every for name, value in part.items()}
    kind = next(iter(flat.get("type", ())), "object" if "properties" in flat else "string")
    if flat.get("enum"):
        return flat["enum"][0]
    if flat.get("format") == "binary":
        return {"filename": "a.bin", "base64": "AP8="}
    if kind == "object":
        known = schema.fields(shape)
        names = [name for part in every for name in part.get("required", ())]
        names = names or ([] if depth else list(known)[:1])
        return {name: example(known.get(name, {}), depth + 1) for name in names}
    if kind == "array":
        return [example(flat.get("items", {}), depth + 1)] * max(flat.get("minItems", 1), 1)
    if kind in ("integer", "number"):
        return min(
            max(flat.get("minimum", 1), flat.get("exclusiveMinimum", 0) + 1),
            flat.get("maximum", 1e99),
        )
    words = (it.ljust(flat.get("minLength", 0), "a")[: flat.get("maxLength")] for it in WORDS)
    return kind == "boolean" or next(
        (it for it in words if re.search(flat.get("pattern", ""), it)), ""
    )


def check(catalog, operation):
    """Prepares a valid call as a read, which may not misfit at all, and reads its bytes back."""
    values = iter([str(example(it.parameter.schema)) for it in paths.slots(operation)])
    path = PLACEHOLDER.sub(lambda _: next(values), paths.template(operation))
    query, given = (
        {name: example(it.schema) for name, it in declared.items()}
        for declared in (operation.query, headers.settable(operation))
    )
    media = operation.body
    body = media and ({"base64": "AP8="} if media.kind == "raw" else example(media.schema))

    request = catalog.prepare(operation.method, path, query, body, given)

    sent = urlsplit(request.target)
    assert (request.operation, unquote(sent.path)) == (operation, path)
    assert parse_qs(sent.query, keep_blank_values=True).keys() == query.keys()
    assert request.sent_headers.keys() == given.keys()
    if body:
        media_type, data = request.payload
        assert media_type.partition(";")[0] in [it.media_type for it in operation.bodies]
        if media_type.startswith("multipart"):
            assert {name for name, *_ in parts(media_type, data)} == body.keys()
        elif media.kind == "form":
            assert parse_qs(data.decode()).keys() == body.keys()
        else:
            assert data == b"\0\xff" if media.kind == "raw" else json.loads(data) == body


@pytest.mark.shared
def test_nearly_every_operation_of_nine_real_specs_can_be_called():
    files, total, failed = sorted(SPECS.glob("*.gz")), 0, []
    for file in files:
        spec = read_spec(gzip.decompress(file.read_bytes()), file.name)
        classes = Classes(dict.fromkeys(spec.operations, Rule(Risk.READ)), [])
        catalog = Catalog("http://app", spec, Router(spec.operations), classes)
        total += len(spec.operations) + len(spec.skipped)
        failed += spec.skipped
        for operation in spec.operations:
            try:
                if reason := why_not_callable(operation):
                    raise ToolError(reason)
                check(catalog, operation)
            except ToolError as error:
                failed.append(f"{file.name} {operation}: {error}")

    print(*failed, f"{total - len(failed)} of {total} operations can be called", sep="\n")
    assert len(files) == 9
    assert len(failed) <= total / 100


def classes(*lines):
    return "[classes]\n" + "".join(f'"{it[:-2]}" = {it[-1]}\n' for it in lines)


@pytest.mark.real
async def test_gitea_takes_slashes_and_an_upload(tmp_path):
    template, repo = "/repos/{owner}/{repo}", "/repos/ada/garden"
    lines = [
        f"POST {template}/contents/{{filepath}} 2",
        f"POST {template}/issues/{{index}}/assets 2",
        *(f"GET {template}/{it}/{{name}} 0" for it in ("raw", "branches", "releases/tags")),
    ]
    with running_gitea() as gitea:
        gitea.api.post("/user/repos", json={"name": "garden", "auto_init": True})
        gitea.api.post(f"{repo}/branches", json={"new_branch_name": "feature/x"})
        gitea.api.post(f"{repo}/releases", json={"tag_name": "v/1", "target_commitish": "main"})
        gitea.api.post(f"{repo}/issues", json={"title": "Weeds"})
        host = Harness.from_table(gitea.configure(tmp_path, classes(*lines)))

        await host.run(f"POST {repo}/contents/docs%2Fguide%2FREADME.md", {"content": "SGk="})
        file = await host.run(f"GET {repo}/raw/docs/guide/README.md")
        branch = await host.run(f"GET {repo}/branches/feature%2Fx")
        release = await host.run(f"GET {repo}/releases/tags/v%2F1")
        attachment = {"attachment": {"filename": "plan.txt", "text": "Pull them"}}
        made = await host.run(f"POST {repo}/issues/1/assets", attachment)

        assert file.content["body"] == "Hi"
        assert branch.content["body"]["name"] == "feature/x"
        assert release.content["body"]["tag_name"] == "v/1"
        [asset] = gitea.api.get(f"{repo}/issues/1/assets").json()
        assert (asset["name"], asset["size"], made.content["status"]) == ("plan.txt", 9, 201)


@pytest.mark.real
async def test_jupyter_takes_nested_and_empty_paths(tmp_path):
    root, port = tmp_path / "root", free_port()
    (root / "work").mkdir(parents=True)
    (tmp_path / "token").write_text("jupyter-dummy-7d1e")
    (tmp_path / "classes").write_text(classes("GET /api/contents/{p} 0", "PUT /api/contents/{p} 2"))
    origin, signed = f"http://127.0.0.1:{port}", {"Authorization": "token jupyter-dummy-7d1e"}
    argv = [tool("jupyter-server"), "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    argv += [f"--ServerApp.root_dir={root}", "--IdentityProvider.token=jupyter-dummy-7d1e"]
    files = {"token_file": tmp_path / "token", "classes": tmp_path / "classes"}
    with serving(argv, origin, "/api/status", tmp_path / "log", signed, env=scrubbed_env(tmp_path)):
        host = Harness(HostConfig(url=origin, spec=f"{origin}/api/spec.yaml", **files))

        text = {"type": "file", "format": "text", "content": "Hi"}
        await host.run("PUT /api/contents/work%2Fa.txt", text)
        file = await host.run("GET /api/contents/work/a.txt")
        top = await host.run("GET /api/contents/")

    assert file.content["body"]["content"] == (root / "work/a.txt").read_text() == "Hi"
    assert [it["name"] for it in top.content["body"]["content"]] == ["work"]


@pytest.mark.real
async def test_prefect_s_filter_can_be_learned_from_its_parts(tmp_path):
    (tmp_path / "classes").write_text(classes("POST /flow_runs/filter 0"))
    with running_prefect() as prefect:
        run, url = prefect.add_failed_run("nightly", "otter", "Full"), f"{prefect.origin}/api"
        host = Harness(
            HostConfig(url=url, spec=f"{url}/openapi.json", classes=tmp_path / "classes")
        )

        [whole] = await host.search("POST /flow_runs/filter")
        state = await host.search("POST /flow_runs/filter body.flow_runs.state")
        with pytest.raises(ToolError, match=r"body\.flow_runs\.state\.type: .*any_"):
            await host.run("POST /flow_runs/filter", {"flow_runs": {"state": {"type": "FAILED"}}})
        failed = {"flow_runs": {"state": {"type": {"any_": ["FAILED"]}}}}
        found = await host.run("POST /flow_runs/filter", failed)

    assert "null" not in json.dumps(whole["body"]).replace("is_null", "")
    assert "FAILED" in state["is"]["type"]["any_"][0]
    assert [it["id"] for it in found.content["body"]] == [run]
