"""The README and the changelog, which the book's build does not check."""

import re
from pathlib import Path

import pytest

import loocore
from loocore.estimator.size import EXACT_ROWS
from loocore.studies.figures import headline

ROOT = Path(__file__).parents[1]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_figures_are_those_of_the_stored_rows():
    printed = re.findall(r"<!-- Printed by: (.*?) -->(.*?)<!-- End", text("README.md"), re.S)
    found = "\n\n".join(part.strip() for _, part in printed)
    assert found == headline.markdown(), f"Paste in what this prints: {printed[0][0]}"


def test_the_limit_of_an_exact_fit_is_the_real_one():
    assert f"Beyond {EXACT_ROWS:,} the fit is approximate" in text("README.md")


def test_the_first_screen_builds_the_book_and_tests_it():
    first_screen = text("README.md").splitlines()[:20]
    assert {"make book", "make test"} <= {line.partition("#")[0].strip() for line in first_screen}


def test_the_latest_release_in_the_changelog_is_this_version():
    assert re.search(r"^## (\d\S*)", text("CHANGELOG.md"), re.M)[1] == loocore.__version__


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_every_link_leads_to_a_file(name):
    links = re.findall(r'(?:\]\(|src=")([^)"#]+)', text(name))
    assert links
    assert [link for link in links if not (ROOT / link).is_file()] == []
