import json
import os
import subprocess
import sys

import pytest

from tests.support.processes import ROOT

UV = ROOT / ".venv/bin/uv"

pytestmark = pytest.mark.slow


def test_the_wheel_chats_on_the_embedded_model_away_from_the_checkout(tmp_path):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    subprocess.run(
        [UV, "pip", "install", "-q", "--python", sys.executable, "--no-deps", "--target", site, wheel], check=True
    )

    def run(*command, stdin=""):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True, check=True).stdout

    where = "from dinah.core.prompt_folders import PromptFolders; print(PromptFolders().find('personas', 'scholar'))"
    assert run(sys.executable, "-c", where).strip() == str(site / "dinah/prompts/personas/scholar")
    reply = json.loads(run(site / "bin/dinah", "chat", "--json", stdin='{"text": "Good morning!"}'))
    assert reply["error"] is None
    assert reply["messages"]
