"""Each part imports only what docs/design.md says that it may."""

import ast
import re
import sys
from importlib.util import resolve_name

import pytest

from tests.support import docs
from tests.support.rig import ROOT

PACKAGE = ROOT / "src/worldos_mcp_tap"
ALLOWED = {
    part: set(re.findall(r"`([\w.]+)`", imports))
    for part, imports in re.findall(r"^\| `(\w+)(?:/|\.py)` \|.*\|(.*)\|$", docs.page("design.md"), re.MULTILINE)
}
NO_IO = {"asyncio", "fcntl", "os", "pathlib", "select", "signal", "socket", "subprocess", "sys", "threading", "time"}


def imports_of(file):
    package = ".".join(file.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}".removeprefix(f"{PACKAGE.name}.") for alias in node.names)


@pytest.mark.parametrize("file", sorted(PACKAGE.rglob("*.py")), ids=lambda file: str(file.relative_to(PACKAGE)))
def test_imports(file):
    part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
    allowed = ALLOWED[part] | {part} | (sys.stdlib_module_names - (NO_IO if part == "core" else set()))
    assert [name for name in imports_of(file) if not any(f"{name}.".startswith(f"{ok}.") for ok in allowed)] == []
