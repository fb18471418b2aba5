"""Writes the table of ops at the end of docs/models.md. Its argument is the weft command."""

import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs/models.md"
HEADING = "| Format | Count | Ops |\n|---|---|---|\n"


def rows(command: str) -> list[str]:
    listing = subprocess.check_output([command, "ops"], text=True)
    formats = [(name, ops.split()) for name, ops in re.findall(r"^(\S+):\n((?: .*\n)*)", listing, re.MULTILINE)]
    return [f"| {name} | {len(ops)} | {', '.join(f'`{op}`' for op in ops)} |\n" for name, ops in formats]


if __name__ == "__main__":
    text, _ = PAGE.read_text(encoding="utf-8").split(HEADING)
    PAGE.write_text("".join([text, HEADING, *rows(sys.argv[1])]), encoding="utf-8")
