"""`worldos-tap contract`"""

from ..settings import shipped_text
from .options import Parser


def run(arguments: list[str]) -> int:
    Parser("contract").parse_args(arguments)
    print(shipped_text("contract.md"), end="")
    return 0
