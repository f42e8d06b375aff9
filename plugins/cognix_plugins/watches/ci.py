"""The `ci` watch: GitHub Actions failed or recovered, read through the owner's own `gh`."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import quote, urlencode

from cognix.plugin import (
    Json,
    JsonObject,
    Report,
    Screen,
    ToolError,
    WatchKind,
    hookimpl,
    parameters,
)

from . import _program

_REPO = re.compile(r"[\w-]+/(?!\.\.?$)[\w.-]+", re.ASCII)
_FAILURES = {"failure": "failed", "timed_out": "timed out", "startup_failure": "could not start"}
_RUNS = """[.workflow_runs[] | {
    id, workflow_id, conclusion, run_attempt, display_title, html_url,
    foreign: (.head_repository.id != .repository.id)
}]"""
_PLAIN_GH = {"CLICOLOR_FORCE": "0", "GH_FORCE_TTY": "", "GH_DEBUG": "0"}
_SIGNED_OUT = 4
"""The exit status of `gh` when it has no token."""


@hookimpl
def cognix_watch_kinds() -> list[WatchKind]:
    name = {"type": "string", "minLength": 1, "maxLength": 255}
    kind = WatchKind(
        name="ci",
        label="A build fails on GitHub",
        description="GitHub Actions failed or recovered, in a repo such as acme/shop.",
        title=_title,
        parameters=parameters(
            repo={**name, "title": "Repository"},
            branch={**name, "description": "If not the default one."},
            workflow={**name, "description": "Only the one with this name."},
            optional=("branch", "workflow"),
        ),
        check=_check,
        poll=_poll,
    )
    return [kind]


def _title(fields: JsonObject) -> str:
    narrowed = ", ".join(fields[name] for name in ("branch", "workflow") if name in fields)
    return f"CI on {fields['repo']}" + (f" ({narrowed})" if narrowed else "")


async def _check(fields: JsonObject) -> None:
    if not _REPO.fullmatch(fields["repo"]):
        raise ToolError("Write `repo` as owner/name, such as acme/shop.")


async def _poll(fields: JsonObject) -> list[Report]:
    repo = fields["repo"]
    workflows = await _workflows(repo, fields.get("workflow"))
    branch = fields.get("branch") or await _get(repo, "", ".default_branch | tojson")
    scope = f"/workflows/{next(iter(workflows))}" if len(workflows) == 1 else ""
    query = urlencode({"branch": branch, "per_page": 100})
    runs = await _get(repo, f"/actions{scope}/runs?{query}", _RUNS)
    if not runs:  # a mistyped branch must not pass for a quiet one
        await _get(
            repo, f"/branches/{quote(branch, safe='')}", "{name}", f"the branch {branch} of {repo}"
        )
    return [
        _report(run, name, f"{repo} ({branch})")
        for workflow, name in workflows.items()
        if (run := _deciding([run for run in runs if run["workflow_id"] == workflow]))
    ]


async def _workflows(repo: str, wanted: str | None) -> dict[int, str]:
    """The names, by id, of the active workflows; or of those with this name or file."""
    listed = await _get(repo, "/actions/workflows?per_page=100", ".workflows")
    active = [it for it in listed if it["state"] == "active"]
    if not active:
        raise ToolError(f"{repo} has no active workflow. Enable one, or delete this watch.")
    chosen = {
        it["id"]: it["name"]
        for it in active
        if wanted is None
        or wanted.casefold() in (it["name"].casefold(), PurePosixPath(it["path"]).name.casefold())
    }
    if not chosen:
        names = ", ".join(it["name"] for it in active[:20])
        raise ToolError(f"{repo} has no active workflow {wanted!r}. Name one of: {names}.")
    return chosen


def _deciding(runs: Sequence[JsonObject]) -> JsonObject | None:
    """Of one workflow's runs, the newest that passed or failed."""
    for run in sorted(runs, key=lambda run: run["id"], reverse=True):
        if run["foreign"]:  # a pull request from a fork's branch of the same name
            continue
        if run["conclusion"] == "success" or run["conclusion"] in _FAILURES:
            return run
        if (run["run_attempt"] or 1) > 1:  # its own verdict is hidden; an older one would mislead
            break
    return None


def _report(run: JsonObject, workflow: str, where: str) -> Report:
    failure = _FAILURES.get(run["conclusion"])
    return Report(
        subject=f"{where} {run['workflow_id']}",
        state="failing" if failure else "passing",
        text=f"{workflow} {failure or 'passes again'} on {where}.",
        tone="problem" if failure else "recovery",
        detail=run["display_title"] or "",
        link=Screen("run", "The run", run["html_url"]),
    )


async def _get(repo: str, path: str, part: str, what: str = "") -> Json:
    """A part of one of the repository's resources, chosen by a jq filter."""
    said = await _program.run("gh", "api", f"repos/{repo}{path}", "--jq", part, **_PLAIN_GH)
    if said.status == _SIGNED_OUT or "HTTP 401" in said.stderr:
        raise ToolError("`gh` is not signed in to GitHub. Run `gh auth login`.")
    if "HTTP 404" in said.stderr:
        raise ToolError(
            f"GitHub cannot find {what or repo}. Check the name, and that the account in "
            "`gh auth status` may see it."
        )
    if said.status:
        raise ToolError(f"`gh` cannot read {repo}; try `gh auth status`. It said: {said.complaint}")
    try:
        return json.loads(said.stdout)
    except ValueError:
        raise ToolError(f"`gh` gave no data on {repo}. Try `gh api repos/{repo}`.") from None
