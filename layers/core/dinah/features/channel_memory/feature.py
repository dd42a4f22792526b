"""Admins choose the channels that are followed or share a speaker's words, and moderators have a message forgotten."""

from collections.abc import Mapping
from dataclasses import replace

from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import Feature, FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.preferences import SERVER_SETTINGS
from dinah.core.transport import Transport
from dinah.core.turns import Scope
from dinah.features.channel_memory.spec import FORGET_MESSAGE
from dinah.memory.following import MAX_MESSAGES, check_room, followed_channels, set_following
from dinah.memory.memory import Memory
from dinah.memory.revisions import Revision
from dinah.memory.sharing import set_sharing


class ChannelMemory(Feature):
    def __init__(self, context: FeatureContext, memory: Memory, transport: Transport) -> None:
        super().__init__(context)
        self._memory = memory
        self._transport = transport

    def handlers(self) -> Mapping[str, Handler]:
        return {"sharing": self._sharing, "follow": self._follow, FORGET_MESSAGE.name: self._forget_message}

    def _sharing(self, call: Incoming) -> Outgoing:
        server, store = call.managed_server("sharing.admins_only"), self.context.store
        if (on := call.options.get("on")) is not None:
            scope = Scope.of(f"{server}/{call.channel}", call.user)
            set_sharing(store, server, scope.key, call.at if on else None, by=call.user)
        listed = SERVER_SETTINGS.document(server=server).read(store).data.get("sharing", {})
        channels = ", ".join(f"<#{scope.rpartition('/')[2]}>" for scope in listed)
        return self.context.say(call, "sharing.listed" if channels else "sharing.none", channels=channels)

    def _follow(self, call: Incoming) -> Outgoing:
        server, on = call.managed_server("sharing.admins_only"), call.options.get("on")
        settings = SERVER_SETTINGS.document(server=server)
        channels = followed_channels(settings.read(self.context.store))
        if call.channel not in channels:
            if on:
                check_room([*channels, call.channel])
                self._start_following(call, server)
        elif on is False:
            set_following(self.context.store, server, call.channel, None, by=call.user)
            self._transport.announce(call, self.context.text(call, "follow.stopped"))
        else:
            self._transport.check_readable(call, has_messages=True)
        listed = ", ".join(f"<#{each}>" for each in followed_channels(settings.read(self.context.store)))
        return self.context.say(call, "follow.listed" if listed else "follow.none", channels=listed)

    def _start_following(self, call: Incoming, server: str) -> None:
        """Never without the announcement. Only with that in it is an empty channel told from an unreadable one."""
        self._transport.check_readable(call, has_messages=False)
        announcement = self._transport.announce(call, self.context.text(call, "follow.started", count=MAX_MESSAGES))
        if announcement is None:
            raise Refused("follow.no_permission")
        try:
            self._transport.check_readable(call, has_messages=True)
            set_following(self.context.store, server, call.channel, announcement, by=call.user)
        except Refused:
            here = replace(call, place=f"{server}/{call.channel}")
            self._transport.delete(self._transport.conversation_address(here), announcement)
            raise

    def _forget_message(self, call: Incoming) -> Outgoing:
        if not (call.server and call.moderates):
            raise Refused("memory.moderators_only")
        given = call.options
        ids = [given["id"], *filter(None, [given.get("answers")])]
        revision = Revision(Scope.of(given["place"], call.user), given["sent_at"], ids, takes_exchanges=True)
        changed = self._memory.reviser.apply(revision)
        done = "memory." + ("going_on" if changed is None else "message_forgotten" if changed else "message_not_kept")
        return Outgoing.saying("\n".join(self.context.text(call, key) for key in (done, "memory.out_of_reach")))


FEATURE = ChannelMemory
