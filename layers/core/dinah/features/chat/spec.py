"""/chat"""

from dinah.core.commands import MESSAGE_OPTIONS, Command, Spec, as_message
from dinah.core.jobs import Lane

SPEC = Spec([Command("chat", MESSAGE_OPTIONS, to_message=as_message, lane=Lane.CHANNEL, private=False)])
