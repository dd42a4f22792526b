import pytest

from dinah.core.outgoing import Outgoing
from dinah.transports.discord.queued import read_job
from tests.fakes.discord import OWNER


@pytest.mark.parametrize("where", ["dm", "interaction"])
def test_a_message_is_sent_edited_and_deleted_by_its_id(bot, discord, where):
    transport, outgoing = bot.engine.transport, Outgoing.saying("first")
    if where == "dm":
        address = transport.open_dm(OWNER, "e1")
    else:
        bot.accept(discord.command("chat", message="hi"))
        _, address = read_job(bot.queue.claim(), bot.engine.catalogue, bot.clock.now())

    message_id = transport.send(address, outgoing, *transport.lay_out(address, outgoing))
    transport.edit(address, message_id, "second @everyone")
    assert [(each.id, each.text) for each in discord.messages] == [(message_id, "second @everyone")]
    assert discord.messages[0].body["allowed_mentions"] == {"parse": []}

    for _ in range(2):
        transport.delete(address, message_id)
    assert discord.messages == []
