import os
import signal
import subprocess
import threading
from contextlib import ExitStack

import httpx2
import pytest

from tests.fakes.discord import APPLICATION
from tests.fakes.gateway import FakeGateway
from tests.support.processes import DINAH, run_dinah

pytestmark = pytest.mark.slow


@pytest.fixture
def serve(discord, models):
    """Starts `dinah serve`, and returns the process with a `post` for its webhook."""
    with ExitStack() as stack:

        def start():
            command, environment = (
                [DINAH, "serve", "--port", "0", "--no-gateway"],
                os.environ | discord.settings | models.settings,
            )
            process = stack.enter_context(
                subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            url = process.stdout.readline().split()[-1]
            process.post = lambda body, headers: httpx2.post(url, content=body, headers=headers)
            return process

        yield start


@pytest.fixture
def slow_model(models):
    """The next model call hangs until the test ends."""
    asked, released = threading.Event(), threading.Event()
    models.say(lambda _chat: asked.set() or (released.wait() and "Too late."))
    yield asked
    released.set()


def test_ping_other_channels_and_ctrl_c_do_not_wait_for_a_slow_turn(serve, discord, slow_model):
    server = serve()
    slow = discord.deliver(discord.command("chat", message="hi"), server.post)
    assert slow_model.wait(30)
    others = [discord.command("ping"), discord.command("chat", message="hi", channel="9")]
    for interaction in others:
        discord.deliver(interaction, server.post)
    discord.wait_for(lambda: all(interaction.messages for interaction in others))
    assert slow.messages == []
    assert f"queued event_id={slow.id}" in server.stderr.readline()
    server.send_signal(signal.SIGINT)
    assert server.wait(20) == 0


def test_accepted_work_survives_a_kill(serve, discord, models, slow_model):
    server = serve()
    chats = [discord.deliver(discord.command("chat", message=text), server.post) for text in ("one", "two")]
    assert slow_model.wait(30)
    server.kill()
    server.wait()

    serve()
    discord.wait_for(lambda: all(" ".join(chat.spoken) == models.default for chat in chats))
    assert discord.messages == chats[0].messages + chats[1].messages


def test_ctrl_c_ends_a_chat_whose_deep_turn_waits_for_the_model(models, slow_model):
    settings, quiet = os.environ | models.settings | {"DINAH_PERSONA": "alisa"}, subprocess.DEVNULL
    with subprocess.Popen(
        [DINAH, "chat"],
        env=settings,
        stdin=subprocess.PIPE,
        stdout=quiet,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as chat:
        print("/think Why?", file=chat.stdin, flush=True)
        assert slow_model.wait(60)
        chat.send_signal(signal.SIGINT)
        assert chat.wait(20) == 0


def test_through_the_gateway_she_reads_a_followed_channel_and_a_file(models):
    with FakeGateway() as gateway, ExitStack() as stack:
        environment = os.environ | gateway.settings | models.settings
        command, quiet = [DINAH, "serve", "--port", "0"], subprocess.DEVNULL
        stack.callback(stack.enter_context(subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet)).kill)
        gateway.wait_until_connected(60)
        follow = gateway.send_interaction(gateway.command("follow", on=True, permissions=32))
        gateway.wait_for(lambda: follow.messages)
        gateway.say("It never returns.", by="72")
        gateway.say("is that so?", mention=True, attachments=[gateway.attach(b"while 1:\n\tpass\n", "loop.py")])
        gateway.wait_for(lambda: any("Hello there" in each.text for each in gateway.messages))
    assert '"Person 72", a moment ago: "It never returns."' in models.last_turn
    assert "```\nwhile 1:\n\tpass\n```" in models.last_turn


def test_a_second_server_on_the_same_home_is_refused(serve, discord, models):
    serve()
    assert (
        "Another `dinah serve`" in run_dinah("serve", "--port", "0", settings=discord.settings | models.settings).stderr
    )


def test_register_installs_the_commands_everywhere_and_prints_the_way_in(discord):
    output = run_dinah("discord", "register", settings=discord.settings).stdout

    commands = {command["name"]: command for command in discord.commands}
    assert {"chat", "ping", "help", "access", "story"} <= set(commands)
    assert (commands["chat"]["contexts"], commands["chat"]["integration_types"]) == ([0, 1, 2], [0, 1])
    assert commands["access"]["default_member_permissions"] == 32
    for printed in (f"oauth2/authorize?client_id={APPLICATION}", "/access allow server:here", discord.public_key):
        assert printed in output
    assert "$" not in output
