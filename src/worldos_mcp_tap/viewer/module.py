"""worldos-scene.js: the modules in scene/ as one, so that a host page has one file to copy and nothing to build."""

import re
from pathlib import Path

_FOLDER = Path(__file__).with_name("scene")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?!\{)", re.MULTILINE)


def scene_module() -> str:
    parts: dict[str, str] = {}

    def add_after_its_imports(name: str) -> None:
        source = (_FOLDER / name).read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            if imported not in parts:
                add_after_its_imports(imported)
        parts[name] = _EXPORT.sub("", _IMPORT.sub("", source))

    add_after_its_imports("worldos-scene.js")
    return "\n".join(parts.values())
