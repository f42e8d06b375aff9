"""Time an agent's copy of a large project, and its diff, beside `cp -r` in the same run."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from cognix._agents import trees
from cognix._agents.copies import Copy
from cognix._agents.file_diffs import with_diffs
from cognix._agents.versions import Versions


def make_project(folder, files):
    for number in range(files):
        path = folder / f"package{number // 1000}" / f"module{number // 20}" / f"{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 60)


def measure(root, times):
    def timed(name, work, *arguments):
        os.sync()
        began = time.perf_counter()
        work(*arguments)
        times[name].append(time.perf_counter() - began)

    def diff():
        changes = with_diffs(copy.changes(env), versions, copy.folder, env)
        assert len(changes) == len(copy.notes.edited)

    env, versions = {"PATH": os.environ["PATH"], "HOME": str(root)}, Versions(root / "versions")
    copy = Copy(root / "project", root / "copy", versions)
    timed("cp -r", subprocess.check_call, ["cp", "-r", copy.folder, root / "plain"])
    timed("the copy", copy.make, env)
    for count in 10, 100:
        names = [f"package0/module{number // 20}/{number}.py" for number in range(count)]
        copy.before_write(names)
        for name in names:
            (copy.root / name).write_text("value = 0\n")
        timed(f"the diff of {count} files", diff)
    copy.before_command([])
    timed("the same after a command", diff)
    trees.remove(root / "plain")
    copy.remove()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3)
    options, times = parser.parse_args(), defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary).resolve()
        make_project(root / "project", options.files)
        for _ in range(options.rounds):
            measure(root, times)
    plain = statistics.median(times["cp -r"])
    for name, seconds in times.items():
        median = statistics.median(seconds)
        print(f"{name:28}{median:8.3f} s{median / plain:8.2f} of cp -r")


if __name__ == "__main__":
    main()
