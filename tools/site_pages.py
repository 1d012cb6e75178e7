"""MkDocs hooks that add to the site what docs/ lacks: the top-level pages, linked files and the API reference.

Links in the Markdown are written to work in a clone. Here they are pointed at the same files within the site.
"""

import ast
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
TOP_LEVEL_PAGES = ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")
API_PAGE = "api.md"
_LINK = r"(?<=\]\()(?![a-z]+:)[^)#\s]+"
_FENCED = r"(?ms)(^```.*?^```)"
# The reference's sections, by the module or package that defines a name. Any other name goes in the first.
_SECTIONS = {
    "Fitting": (),
    "Differential equations": ("dynamics",),
    "Equations and terms": ("equations", "terms"),
    "scikit-learn": ("estimators", "transformer"),
    "Searching a library of terms": ("subsets", "scoring"),
    "The compiled core": ("_core",),
}


def on_config(config: Any) -> None:
    sections = {title: entries for section in config.nav for title, entries in section.items()}
    entries = (entry for section in sections.values() for entry in section)
    listed = {entry if isinstance(entry, str) else next(iter(entry.values())) for entry in entries}
    sections["Guides"] += sorted({page.name for page in DOCS.glob("*.md")} - listed)


def on_files(files: Files, config: Any) -> None:
    pages = {name: ROOT / name for name in TOP_LEVEL_PAGES} | {page.name: page for page in DOCS.glob("*.md")}
    for name, page in pages.items():
        if name in TOP_LEVEL_PAGES:
            files.append(File.generated(config, name, abs_src_path=str(page)))
        for link in re.findall(_LINK, page.read_text(encoding="utf-8")):
            target = (page.parent / link).resolve()
            if target.is_file() and (place := _place(target)).startswith("files/") and place not in files.src_uris:
                files.append(File.generated(config, place, abs_src_path=str(target)))
    files.append(File.generated(config, API_PAGE, content=_api_reference()))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    folder = ROOT if page.file.src_uri in TOP_LEVEL_PAGES else DOCS
    parts = re.split(_FENCED, markdown)
    parts[::2] = [re.sub(_LINK, lambda link: _place((folder / link[0]).resolve()), text) for text in parts[::2]]
    return "".join(parts)


def _place(path: Path) -> str:
    """Where a file of the repository is in the site. One that is no page is served as plain text."""
    name = path.relative_to(ROOT).as_posix()
    if name in TOP_LEVEL_PAGES or path.is_relative_to(DOCS):
        return name.removeprefix("docs/")
    return f"files/{name}" if path.suffix in (".csv", ".png") else f"files/{name}.txt"


def _api_reference() -> str:
    """An entry for each name that the package's `__init__` imports for type checkers."""
    tree = ast.parse((ROOT / "python" / "termwise" / "__init__.py").read_text(encoding="utf-8"))
    entries: dict[str, list[str]] = {title: [] for title in _SECTIONS}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level and node.module:
            package = node.module.partition(".")[0]
            title = next((title for title, packages in _SECTIONS.items() if package in packages), "Fitting")
            entries[title] += [f"termwise.{node.module}.{name.name}" for name in node.names]
    lines = ["# API reference", "After `import termwise as tw`, each name here is `tw.name`."]
    for title, paths in entries.items():
        functions_first = sorted(paths, key=lambda path: path.rpartition(".")[2][0].isupper())
        lines += [f"## {title}", *(f"::: {path}" for path in functions_first)]
    return "\n\n".join(lines)
