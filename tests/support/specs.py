"""Reads the tables in specs/."""

from pathlib import Path

SPECS = Path(__file__).resolve().parents[2] / "specs"


def rows(name, columns):
    """The body rows of the file's table that has this many columns."""
    lines = [line for line in (SPECS / name).read_text().splitlines() if line.startswith("|")]
    cells = [[cell.strip(" `") for cell in line[1:-1].split("|")] for line in lines]
    return [row for row in cells if len(row) == columns][2:]
