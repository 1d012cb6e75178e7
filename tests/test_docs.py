"""The examples in the README and in docs/ run, and what they show as output is what they print."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from termwise.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, scope = page.read_text(), {}
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    for language, block in blocks:
        if language == "python":
            exec(block, scope)
        elif language == "sh":
            for command in re.findall(r"(?:^|&& )termwise (.*)", block, re.MULTILINE):
                assert main(shlex.split(command)) == 0
    printed = capsys.readouterr().out
    for language, block in blocks:
        assert language != "text" or block in printed
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists()
