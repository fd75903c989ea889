"""The table of layers in docs/architecture.md is true."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/bandsift"
ROWS = [line.split("|")[2] for line in (ROOT / "docs/architecture.md").read_text().splitlines() if line.startswith("|")]
DEPTHS = {name: depth for depth, row in enumerate(ROWS[2:]) for name in re.findall(r"`(\w+)/?`", row)}
PARTS = {file: Path(file.relative_to(PACKAGE).parts[0]).stem for file in PACKAGE.rglob("*.py")}


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            paths = (f"{prefix}{alias.name}.__init__".split(".") for alias in node.names)
            yield from (path[1] for path in paths if path[0] == "bandsift")


def pairs():
    return {(part, other) for file, part in PARTS.items() for other in imported_parts(file)}


def test_the_table_names_every_part_and_no_other():
    assert set(DEPTHS) == set(PARTS.values())


def test_no_import_points_up():
    found = pairs()
    assert ("pipeline", "filters") in found  # Imports inside functions count too.
    assert {(part, other) for part, other in found if DEPTHS[other] < DEPTHS[part]} == set()
    assert not found & {("methods", "io"), ("methods", "outputs")}
