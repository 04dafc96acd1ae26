"""Where the built book is, and what it should hold."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"

# Listed from the sources, so that a chapter left out of _toc.yml fails instead of vanishing.
SOURCES = sorted(p for p in ROOT.glob("book/**/*.md") if ".ipynb_checkpoints" not in p.parts)
CHAPTERS = [path.relative_to(ROOT).with_suffix("").as_posix() for path in SOURCES]
NOTEBOOKS = [
    chapter
    for chapter, path in zip(CHAPTERS, SOURCES)
    if "```{code-cell}" in path.read_text(encoding="utf-8")
]
