"""Run the examples in pages of the manual, and write their output and pictures back into those pages.

    python tools/refresh_pages.py docs/tutorial.md

Each `text` block becomes all that the `python` block before it printed. Each picture that a page both saves and shows
is copied beside it. So this suits only pages that show an example's whole output.
"""

import argparse
import contextlib
import io
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def refresh(page: Path, folder: Path) -> None:
    """Rewrite a page, with its examples run in `folder`, which must be the working one."""
    scope: dict[str, Any] = {}
    printed = ""

    def refreshed(block: re.Match[str]) -> str:
        nonlocal printed
        if block[1] == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(block[2], scope)
            printed = output.getvalue()
        return f"```text\n{printed}```" if block[1] == "text" else block[0]

    text = re.sub(r"(?ms)^```(\w+)\n(.*?)^```", refreshed, page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")
    for picture in folder.glob("*.png"):
        if f"]({picture.name})" in text:
            shutil.copyfile(picture, page.with_name(picture.name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="+", type=lambda name: Path(name).resolve())
    for page in parser.parse_args().pages:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(EXAMPLES, Path(folder, "examples"))
            os.chdir(folder)
            try:
                refresh(page, Path(folder))
            finally:
                os.chdir(page.parent)


if __name__ == "__main__":
    main()
