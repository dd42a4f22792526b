import os
import re
import signal
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

from dinah.core.settings import Settings
from dinah.runtime.relay import events_address
from tests.fakes.discord import TOKEN

INFRA = Path(__file__).parents[2] / "infra/relay"
ENTRY = [sys.executable, "-m", "dinah.runtime.relay"]
# Prints what Dinah's own modules import, leaving out what libraries merely try.
LIST_IMPORTS = """
import builtins
plain = builtins.__import__
def noting(name, scope=None, *more, **named):
    if (scope or {}).get("__name__", "").startswith("dinah"):
        print(name)
    return plain(name, scope, *more, **named)
builtins.__import__ = noting
import dinah.runtime.relay
"""


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.slow
def test_a_signal_posts_what_is_pending_and_exits_cleanly(gateway, events, stop):
    values = gateway.settings | {"DINAH_EVENTS_URL": events.origin, "DINAH_JOIN_SECONDS": "30"}
    with subprocess.Popen(
        ENTRY,
        env=os.environ | values,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            gateway.wait_until_connected()
            pending = gateway.say("pending words", server=None)
            events.message(gateway.say("marker", mention=True))
            process.send_signal(stop)
            _, log = process.communicate(timeout=20)
        finally:
            process.kill()
    assert (process.returncode, events.texts) == (0, ["marker", "pending words"])
    assert f"relayed event_id={pending}" in log
    assert not [word for word in ("pending words", TOKEN, "WARNING", "ERROR", "Traceback") if word in log]


def test_a_missing_address_is_one_plain_line(gateway):
    ended = subprocess.run(ENTRY, env=os.environ | gateway.settings, capture_output=True, text=True, timeout=20)
    (line,) = ended.stderr.splitlines()
    assert (ended.returncode, line.partition(".")[0]) == (1, "DINAH_EVENTS_URL is missing")


@pytest.mark.parametrize("ending", ["", "/", "/events", "/events/", "/interactions"])
def test_any_of_the_stacks_addresses_will_do(ending):
    settings = Settings.parse({"DINAH_EVENTS_URL": f"http://127.0.0.1/stage{ending}"})
    assert events_address(settings) == "http://127.0.0.1/stage/events"


def test_the_containers_lock_holds_all_that_the_relay_imports():
    imported = set(subprocess.check_output([sys.executable, "-c", LIST_IMPORTS], text=True).split())
    libraries = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - {"dinah"}
    owners = packages_distributions()
    needed = {re.sub(r"[._]", "-", owners[library][0].lower()) for library in libraries}
    locked = set(re.findall(r"^([\w-]+)==", (INFRA / "requirements.txt").read_text(), re.MULTILINE))
    assert "discord-py" in needed
    assert needed <= locked
    assert not [name for name in imported if name.startswith(("dinah.storage", "dinah.turn"))]


def test_the_service_is_one_task_with_no_way_in_and_no_credentials():
    template = yaml.load((INFRA / "template.yaml").read_text(), yaml.BaseLoader)
    service, task, group = (template["Resources"][name]["Properties"] for name in ("Service", "Task", "OutboundOnly"))
    assert (service["DesiredCount"], service["DeploymentConfiguration"]["MaximumPercent"]) == ("1", "100")
    assert "SecurityGroupIngress" not in group
    assert "TaskRoleArn" not in task
    assert [secret["Name"] for secret in task["ContainerDefinitions"][0]["Secrets"]] == ["DISCORD_TOKEN"]
