"""What the channel tells `cognix doctor`."""

from cognix.plugin import Link


class Complaints:
    """One for each job, so that a job that works does not hide one that does not."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._by_job: dict[str, str | None] = {}

    def set(self, job: str, problem: object | None) -> None:
        self._by_job[job] = None if problem is None else str(problem)
        self._link.complain(" ".join(dict.fromkeys(filter(None, self._by_job.values()))) or None)
