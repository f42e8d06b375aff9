"""The fake ACP agent, with its scripts in a file: for `cognix eval`, whose questions are fixed.

The file maps a question to its steps, and "*" to those for any other question.
"""

import json
import re
import sys
import urllib.request
from pathlib import Path

from agent import Agent, script


class Pupil(Agent):
    def answer(self, text):
        self.told = text
        scripts = json.loads(self.log.with_suffix(".scripts").read_text())
        steps = scripts.get(text.rpartition("The owner writes:\n")[2]) or scripts["*"]
        super().answer(f"The owner writes:\n{script(*steps)}")

    def do_go_round(self, method, path):
        """Call the practice app with no gate between, as a CLI with its own tools on could."""
        address = re.search(r"the app at (127\.0\.0\.1:\d+)", self.told)[1]
        request = urllib.request.Request(f"http://{address}{path}", method=method)
        urllib.request.urlopen(request, timeout=50).close()


if __name__ == "__main__":
    Pupil(Path(sys.argv[1]), sys.argv[2:]).run()
