"""`kill -9` of a real `dinah serve`, between the parts of a reply and in the middle of sending one."""

import threading

import pytest

from tests.cli.test_serve import serve  # noqa: F401
from tests.fakes.server import HANG_UP

# Too long to share a part, so there are three whatever the dice say.
PARTS = [f"Part {name} goes on{' and on' * 8}." for name in ("one", "two", "three")]

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _a_quick_typist(tmp_path, monkeypatch):
    home = tmp_path / "prompts/personas/quick"
    (home / "profile").mkdir(parents=True)
    (home / "profile/who.md").write_text("You are brief.\n")
    (home / "persona.toml").write_text('name = "Quick"\n[pacing]\nmax_part_length = 80\ncharacters_per_second = 80\n')
    monkeypatch.setenv("DINAH_PROMPTS", str(tmp_path / "prompts"))
    monkeypatch.setenv("DINAH_PERSONA", "quick")


def test_a_reply_is_finished_after_two_kills(serve, discord, models):  # noqa: F811
    models.default = " ".join(PARTS)
    handle, killed, deaths = discord.handle, threading.Semaphore(0), ["PATCH", "POST"]

    def killing(request):
        """Once when part 1 has been taken but not recorded, and once when part 2 is on its way."""
        if "/webhooks/" not in request.path or deaths[:1] != [request.method]:
            return handle(request)
        if deaths.pop(0) == "PATCH":
            handle(request)
        server.kill()
        server.wait()
        killed.release()
        return HANG_UP

    discord.handle = killing
    server = serve()
    chat = discord.deliver(discord.command("chat", message="hi"), server.post)
    for _ in range(2):
        assert killed.acquire(timeout=60)
        assert (server.returncode, chat.spoken) == (-9, PARTS[:1])
        server = serve()
    discord.wait_for(lambda: len(chat.messages) == 3, 60)
    assert (chat.spoken, len(models.chats)) == (PARTS, 1)
