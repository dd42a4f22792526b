"""Whatever the pages point at exists, and so does every page that the code points at."""

import os
import re

import pytest

from dinah.features import NAMES
from tests.docs.pages import MANUAL, ROOT, prose, read

ALL_PAGES = sorted(each.relative_to(ROOT).as_posix() for each in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SOURCE_FOLDERS = ("layers/core/dinah", "functions", "infra", "benchmarks", "prompts")
SOURCE_FILES = ("template.yaml", "Makefile", ".env.example")


def links(page):
    for target in re.findall(r'(?:\]\(|src=")([^)"\s]+)', re.sub(r"`[^`]+`", "", prose(page))):
        if not re.match(r"\w+:", target):
            path, _, anchor = target.partition("#")
            yield os.path.relpath((ROOT / page).parent / path, ROOT) if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", ALL_PAGES)
def test_every_link_resolves(page):
    broken = [
        (path, anchor)
        for path, anchor in links(page)
        if not (ROOT / path).exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(MANUAL) - {path for path, _ in links("README.md")} == {"README.md"}


@pytest.mark.parametrize("page", MANUAL)
def test_every_file_that_a_page_names_exists(page):
    paths = re.findall(r"(?<![\w/.-])(?:prompts|tests|infra|benchmarks|layers)/[\w/.-]*[\w/]", read(page))
    paths += [f"benchmarks/{name}.py" for name in re.findall(r"-m benchmarks\.(\w+)", read(page))]
    of_listed_features = [each for each in paths if set(re.findall(r"features/(\w+)", each)) <= set(NAMES)]
    assert [each for each in of_listed_features if not (ROOT / each).exists()] == []


def test_every_page_that_the_code_names_exists():
    files = [each for folder in SOURCE_FOLDERS for each in (ROOT / folder).rglob("*") if each.suffix != ".pyc"]
    named = {
        (path.relative_to(ROOT).as_posix(), page.decode())
        for path in [*files, *(ROOT / each for each in SOURCE_FILES)]
        if path.is_file()
        for page in re.findall(rb"(?<![\w/])docs/[\w/-]+\.md", path.read_bytes())
    }
    assert named
    assert {(path, page) for path, page in named if not (ROOT / page).is_file()} == set()
