"""The feature that CONTRIBUTING.md builds works as the page says."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.processes import ROOT

PAGE = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
FILES = dict(
    re.findall(r"`((?:tests/)?features/motto/[\w./]+)`[^`]*(?:`[^`\n]+`[^`]*)*```\w+\n(.*?)```", PAGE, re.DOTALL)
)


def test_every_path_that_it_names_exists():
    named = set(re.findall(r"`([\w/]+/[\w.]*)`", PAGE)) - {"prompts/", "specs/openapi.json"}
    places = (ROOT, ROOT / "layers/core/dinah")
    assert [each for each in named if "motto" not in each and not any((at / each).exists() for at in places)] == []


def test_its_map_has_every_step_of_the_graph():
    steps = {path.stem for path in (ROOT / "layers/core/dinah/turn/steps").glob("[!_]*.py")}
    in_the_table = re.findall(r"`(\w+)`", " ".join(re.findall(r"^   \| (`.*?) \|", PAGE, re.MULTILINE)))
    assert sorted(in_the_table) == sorted(steps)


@pytest.mark.slow
def test_its_example_passes_its_test_and_the_checks(package):
    root = package.features.parents[3]
    for name, text in FILES.items():
        path = (root if name.startswith("tests/") else package.features.parent) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    package.list_feature("motto")
    test = root / "tests/features/motto/test_motto.py"

    for command in (
        ["ruff", "check", "--config", ROOT / "pyproject.toml", package.features / "motto"],
        ["pytest", "-p", "tests.conftest", "--import-mode=importlib", "--rootdir", test.parent, test],
    ):
        path = os.pathsep.join([package.environment["PYTHONPATH"], str(ROOT)])
        done = subprocess.run(
            [sys.executable, "-m", *command], env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    assert len(FILES) == 5
