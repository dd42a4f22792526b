import os
import threading

import pexpect
import pytest

from tests.features.think.script import ANSWER
from tests.support.processes import DINAH

pytestmark = pytest.mark.slow


def test_think_shows_progress_then_the_tree_and_the_answer(models, script):
    seen = threading.Event()
    script.instead["branch", "pieces check"] = lambda _: seen.wait(30) and None
    environment = os.environ | models.settings | {"TERM": "xterm"}
    child = pexpect.spawn(DINAH, ["chat", "--persona", "alisa"], env=environment, encoding="utf-8", timeout=60)
    child.expect_exact("You: ")
    child.sendline("/think")
    child.expect_exact("/think MESSAGE")
    child.sendline("/THINK Why?")
    child.expect_exact("8 of 9 branches")
    seen.set()
    for shown in ("★ Way pieces check: chance 90%", ANSWER):
        child.expect_exact(shown)
    child.sendline("/quit")
    assert child.wait() == 0
