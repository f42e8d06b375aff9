"""Cognix beside OpenClaw, nanobot and Hermes, each as a service, against a scripted model.

    python contrib/benchmarks/peers.py

It installs the peers once, with pip and micromamba, and Cognix from this checkout on every run.
It needs Linux and no account. The exit status is 1 if a target is missed. docs/peers.md has the
figures.

Each program has a temporary HOME, a scrubbed environment and dummy keys. Every message is "hi", and
a turn counts only if the model's answer comes back. Times and bytes are medians. In each round the
programs are restarted one at a time, in an order that rotates, and each comes to rest before the
next is timed.

HTTP answer   from starting the process, in a HOME used before, to any answer from its health route
First text    the same start, with a message sent as soon as it is taken, to show what loads late
New HOME      the first start ever, twice; for Cognix it includes proving the lock
Warm turn     from sending to the first text, less the same client's time when it asks the model
Memory        resident, over the process tree; a file that several processes map counts once. One
              copy in a new HOME is never written to, and another has one turn. Each is weighed
              once, --rest seconds after its first HTTP answer or its turn's first text
Sent          the bodies of all model requests, from the message until the service is at rest. All
              keep one conversation, of the same length
Install size  the package and its dependencies, with bytecode; not Python, Node, pip or downloads

Each is given the model's address, a free port and a token. Every proxy variable leads to the
scripted model, which forwards nothing, and the run fails if it finds a socket beyond loopback or on
a default port. These are the only other changes:

Cognix    is spoken to over POST /messages and the event stream. Its brain is never let go.
OpenClaw  has its chat completions endpoint switched on, and no update check, telemetry, mDNS or
          model catalogue refresh. Its proxy setting stops the plugin catalogue's fetch. It has no
          first-run interview or starter files, which makes its requests smaller.
nanobot   is spoken to over its WebSocket channel. It is given the tokenizer's vocabulary, from
          LiteLLM's wheel, which it would download at its first turn.
Hermes    has its API server switched on, with aiohttp, and no model catalogue, lazy installs or
          download of the Tirith scanner. It is told the context length, so it does not probe.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import _harness as harness
from _peers import contenders, install, rounds
from _peers.report import Report

from cognix._brains.probe.stage import temporary_folder

PEERS: dict[str, tuple[type[contenders.Contender], Callable[[Path], install.Installed]]] = {
    "openclaw": (contenders.OpenClaw, install.openclaw),
    "nanobot": (contenders.Nanobot, install.nanobot),
    "hermes": (contenders.Hermes, install.hermes),
}


def parse() -> argparse.Namespace:
    parser = harness.parser(__doc__, rounds=3, clis=True)
    add, usual = parser.add_argument, "default: %(default)s"
    add("--turns", type=harness.positive, default=3, help=f"warm turns in a round; {usual}")
    add("--rest", type=harness.positive, default=150, help=f"age in seconds at weighing; {usual}")
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="default: all")
    add(
        "--prefix",
        type=Path,
        default=harness.CHECKOUT / ".tools/peers",
        help="where to install; default: .tools/peers",
    )
    add("--json", action="store_true", help="print every sample too, in seconds and bytes")
    return parser.parse_args()


def entries(options: argparse.Namespace, claude: Path) -> list[rounds.Entry]:
    (prefix := options.prefix.resolve()).mkdir(parents=True, exist_ok=True)
    peers = [
        rounds.Entry(kind, add(prefix))
        for name, (kind, add) in PEERS.items()
        if name in options.peers
    ]
    return [rounds.Entry(contenders.Cognix, install.checkout(prefix, claude)), *peers]


def measure(options: argparse.Namespace) -> Report:
    with harness.new_owner(harness.BRAINS["claude"], options.path) as owner:
        brain, claude = owner.version(), owner.program
    machine, programs = harness.machine(), entries(options, claude)
    for entry in programs:
        size, cli_size = entry.installed.size, entry.installed.cli_size
        entry.record(size_service=size, size_total=size + cli_size)
        if cli_size:
            entry.record(size_cli=cli_size)
    with temporary_folder() as folder:
        rounds.measure(
            programs,
            Path(folder).resolve(),
            rounds=options.rounds,
            turns=options.turns,
            rest=options.rest,
        )
    return Report(
        f"Claude Code {brain}, {machine}; {options.rounds} rounds of {options.turns} warm turns. "
        f"Memory is read {options.rest} s after a copy is ready, or has answered.",
        versions={entry.kind.name: entry.installed.version for entry in programs},
        samples={entry.kind.name: dict(entry.samples) for entry in programs},
    )


def main() -> int:
    options = parse()
    report = measure(options)
    if options.json:
        print(json.dumps(report.as_json(), indent=2))
    else:
        report.print()
    return 0 if all(verdict.met for verdict in report.verdicts()) else 1


if __name__ == "__main__":
    harness.run(main)
