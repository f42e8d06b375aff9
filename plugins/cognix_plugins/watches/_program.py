"""Runs one of the owner's programs for what it prints."""

import contextlib
import os
import shutil
import signal
import subprocess

from attrs import frozen

from cognix.plugin import ToolError, redact

PATIENCE_SECONDS = 15


@frozen
class Output:
    status: int
    stdout: str
    stderr: str

    @property
    def complaint(self) -> str:
        """The start of what it said went wrong, on one line."""
        return str(redact(" ".join(self.stderr.split())))[:300] or f"exit status {self.status}"


async def run(name: str, *arguments: str, **variables: str) -> Output:
    """Raises `ToolError` if the program is missing, cannot start or hangs."""
    import trio

    async def kill_group(process: trio.Process) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    if not (program := shutil.which(name)):
        raise ToolError(
            f"`{name}` is not on the service's PATH. Install it, or start the service from a "
            "shell that has it."
        )
    try:
        with trio.fail_after(PATIENCE_SECONDS):
            done = await trio.run_process(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_stdout=True,
                capture_stderr=True,
                check=False,
                cwd="/",
                env=os.environ | variables,
                start_new_session=True,
                deliver_cancel=kill_group,
            )
    except trio.TooSlowError:
        raise ToolError(
            f"`{name}` gave no answer in {PATIENCE_SECONDS} s. Run it in a shell to see why."
        ) from None
    except OSError as error:
        raise ToolError(f"{program} cannot start: {error.strerror}. Install it again.") from None
    try:
        stdout = done.stdout.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ToolError(f"What `{name}` printed is not UTF-8: {error}.") from None
    return Output(done.returncode, stdout, done.stderr.decode(errors="backslashreplace"))
