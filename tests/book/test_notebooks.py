"""Each downloadable notebook runs by itself, outside the checkout and with no data at hand."""

import os

import nbformat
import pytest
from nbclient import NotebookClient

from tests.book.site import NOTEBOOKS, SITE


@pytest.mark.parametrize("chapter", NOTEBOOKS)
def test_the_download_runs_from_top_to_bottom(chapter, tmp_path):
    download = f"_sources/{chapter}.ipynb"
    assert download in (SITE / f"{chapter}.html").read_text(encoding="utf-8")
    notebook = nbformat.read(SITE / download, as_version=4)

    empty_cache = tmp_path / "data"
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    environment["LOOCORE_DATA"] = str(empty_cache)
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path, env=environment)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert not any(empty_cache.glob("*")), "a chapter may not download data"
