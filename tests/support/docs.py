"""The code in the docs, so that tests can run it."""

import re

from .rig import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def marked_block(name, mark):
    return re.search(rf"<!-- test: {mark} -->\n```\w+\n(.*?)```", page(name), re.DOTALL)[1]
