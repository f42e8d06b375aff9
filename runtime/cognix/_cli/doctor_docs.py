"""What each entry of `host.docs` gives, for the doctor."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from cognix._docs.copies import Busy
from cognix._docs.includes.expansion import OUTSIDE
from cognix._docs.library import host_roots, open_docs
from cognix._docs.roots import Scan, scan
from cognix._docs.text import printable
from cognix._service.docs_jobs import CopyJob, copy_jobs
from cognix._service.runtime import Runtime

Verdict: TypeAlias = Literal["ok", "note", "FAULT"]
Finding: TypeAlias = tuple[Verdict, str]

_SKIPPED_SHOWN = 10
_FETCH_SECONDS = 5.0


def examine_docs(runtime: Runtime) -> Iterator[Finding]:
    home, hosts, settings = runtime.home, runtime.hosts, runtime.settings.current
    home.create()
    jobs = {job.copy.folder: job for job in copy_jobs(hosts, settings)}
    for job in jobs.values():
        if job.is_due(is_asked=True):
            with contextlib.suppress(Busy):
                job.run(_FETCH_SECONDS)
    docs = hosts.docs(settings)
    report = open_docs(docs, home).refresh()
    yield "ok", f"{report.pages} pages in {report.passages} passages, with Cognix's own manual"

    entries = [(host, root, scan([root])) for host, root in host_roots(docs, home)]
    included = {file for *_, it in entries for needs in it.needs.values() for file in needs.watched}
    for host, root, found in entries:
        unusable = _unusable(found, report.skipped)
        pages, skipped = len(found.sources) - len(unusable), [*found.skipped, *unusable]
        mend = f"Correct `{hosts[host].config.table}.docs` in {home.config}."
        if root.is_copy:
            yield from _copy(jobs[root.path], pages, mend)
            skipped += jobs[root.path].copy.state().skipped
        elif not root.path.exists():
            yield "FAULT", f"{root.path} does not exist. {mend}"
            continue
        else:
            yield _files(root.path, pages, included, mend)
        for line in skipped[:_SKIPPED_SHOWN]:
            yield "note", f"Skipped {line}"
        if len(skipped) > _SKIPPED_SHOWN:
            yield "note", f"Skipped {len(skipped) - _SKIPPED_SHOWN} more"
        yield from _includes(found)


def _unusable(found: Scan, skipped: Sequence[str]) -> list[str]:
    """Those of the index's lines, `path: reason`, that are about this entry's files."""
    return [
        line
        for line in skipped
        if any(line[:at] in found.sources for at, it in enumerate(line) if it == ":")
    ]


def _files(entry: Path, pages: int, included: set[Path], mend: str) -> Finding:
    if pages:
        return "ok", f"{entry}: {_count(pages, 'page')}"
    real = entry.resolve()
    if used := sum(file.is_relative_to(real) and file.exists() for file in included):
        return "ok", f"{entry}: {_count(used, 'file')} that pages include"
    return "FAULT", f"{entry} has no page that can be read. {mend}"


def _copy(job: CopyJob, pages: int, mend: str) -> Iterator[Finding]:
    state, count = job.copy.state(), _count(pages, "page")
    name = job.address or f"The descriptions of {job.opened.host.title}"
    if state.problem and pages:
        yield "note", f"{name}: {count}, kept from before. The last try failed: {state.problem}."
    elif not job.address:  # the host's own check says what is wrong with its spec
        if pages:
            yield "ok", f"{name}: {count}"
    elif state.problem:
        yield "FAULT", f"{name} has no pages: {state.problem}. {mend}"
    elif not state.is_complete:
        progress = f"{state.done:,} of {state.known:,} addresses are done"
        yield "note", f"{name}: {count} so far; {progress}. The service fetches the rest."
    else:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(state.finished))
        yield (
            ("ok", f"{name}: {count}, as of {when}")
            if pages
            else ("FAULT", f"{name} has no pages.")
        )


def _includes(found: Scan) -> Iterator[Finding]:
    counts = Counter[str]()
    first: dict[str, str] = {}
    for path, needs in found.needs.items():
        for target, reason in needs.unfollowed:
            counts[reason] += 1
            first.setdefault(reason, f"{printable(target)} in {path}")
    for reason, count in counts.most_common(_SKIPPED_SHOWN):
        advice = " To follow it, add its folder to the same list." if reason == OUTSIDE else ""
        yield "note", f"Left out {_count(count, 'include')}: {first[reason]} {reason}.{advice}"


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
