"""The fake model, whose every sentence can be traced, and which passes on the words that may have to be forgotten."""

import json
import re
import threading
from collections import Counter, deque

from tests.fakes.models import KEY, FakeModels, failure, tool_calls
from tests.fakes.server import HANG_UP, Response
from tests.faults.plan import Channel, Event
from tests.features.think.script import step_of

TOKENS_A_CALL = 110
SENTENCES = 3
MARK = re.compile(r"Turn (\d+) draft (\d+) sentence (\d)")
WORD = re.compile(r"\b[b-df-hj-np-tv-xz]{5}yo\b")  # in lower case
MESSAGE = re.compile(r"Message (\d+)\.")
SEEN = "I have your attachment."
_IN_THE_ATTACHMENT = {"picture": "Two coloured halves.", "voice": "See you soon.", "file": "These are the minutes."}


class MarkingModels(FakeModels):
    """Each worker has a key of its own, which tells whose job is asking."""

    def __init__(self, world, chaos, events):
        super().__init__(self._reply)
        self.facts, self.summary = _facts, _summary
        self.requests = self.chats = self.reflections = deque(maxlen=0)
        self.processes = {}  # by key
        self.drafts = Counter()  # by event
        self.billed = 0
        self.last_prompted = {}  # word: when a reply's prompt last had it
        self._world, self._chaos, self._events = world, chaos, events
        self._by_id = {event.id: event for event in events}
        self._asking = threading.local()

    def handle(self, request):
        if not request.path.startswith("/v1/"):  # to find out what kind of server this is
            return failure(404)
        process = self._asking.process = self.processes[request.headers["Authorization"].removeprefix("Bearer ")]
        request.headers.replace_header("Authorization", f"Bearer {KEY}")
        with self._chaos.lock:
            if fault := self._chaos.fault("model", process.event_id):
                self._chaos.note(fault, process.event_id)
                return HANG_UP if "hung up" in fault else failure(429 if "429" in fault else 503)
            self.billed += 1
        if request.path.endswith("/transcriptions"):
            usage = {"type": "tokens", "input_tokens": 100, "output_tokens": 10}
            return Response(body={"text": _IN_THE_ATTACHMENT["voice"], "usage": usage})
        return super().handle(request)

    def _reply(self, chat):
        said = next(each["content"] for each in reversed(chat["messages"]) if each["role"] == "user")
        if isinstance(said, list):
            return _IN_THE_ATTACHMENT["picture"]
        self.last_prompted |= dict.fromkeys(WORD.findall(json.dumps(chat["messages"]).lower()), self._world.now)
        event = self._event()
        if (step := step_of(chat)[0]) != "reply":
            return "Label: A way\nIt holds." if step == "branch" else "It is fair.\nChance: 50\nPotential: 10"
        message = self._message(event, said)
        if message and chat["messages"][-1]["role"] != "tool" and (call := _call_for(message)):
            return tool_calls(call)
        answer = self._answer(event, message, said)
        if message and message.kind == "club" and message.result in chat["messages"][-1]["content"]:
            return f"{answer} {message.result} leads."
        return answer

    def _event(self):
        """A check-in becomes an event as it is written."""
        process = self._asking.process
        with self._chaos.lock:
            if process.event_id not in self._by_id:
                user = process.job.body["user"]
                event = Event(len(self._events), "check-in", self._world.now, user, Channel.dm(user), is_sent=True)
                event.id = process.event_id
                self._events.append(event)
                self._by_id[event.id] = event
        return self._by_id[process.event_id]

    def _message(self, event, said):
        """The event whose words are being answered."""
        if event.kind == "/redo":
            found = MESSAGE.findall(said.rpartition("⟧")[2])
            return self._events[int(found[-1])] if found else None
        return None if event.kind in ("check-in", "Run button") else event

    def _answer(self, event, message, said):
        self._asking.process.holds_answer = True
        self.drafts[event.id] += 1
        is_long = event.kind == "chat" and event.channel.persona == "helper" and event.number % 4 == 0
        about = message.word if message and message.word in said.rpartition("⟧")[2] else "you"
        ending = f"is about {about}{' and so on' * 110 * is_long}."
        sentences = [
            f"Turn {event.number} draft {self.drafts[event.id]} sentence {n} {ending}" for n in range(SENTENCES)
        ]
        has_seen = message and _IN_THE_ATTACHMENT.get(message.kind, "\0") in said
        return " ".join([*sentences, *([SEEN] if has_seen else [])])


def _call_for(message):
    return {
        "maths": ("maths_calculate", {"operation": "simplify", "formula": f"7000000 + {message.number}"}),
        "club": ("club_top", {}),
        "outside tool": ("town__book_room", {"room": str(message.number)}),
        "reminder in words": ("reminder_set", {"text": message.errand, "in_minutes": message.minutes}),
    }.get(message.kind)


def _facts(chat):
    names = re.findall(r"My cat is called (\w+)", chat["messages"][-1]["content"])
    return "\n".join(f"pet ({name}): a cat named {name} // My cat is called {name}" for name in names) or "none"


def _summary(chat):
    names = dict.fromkeys(WORD.findall(chat["messages"][-1]["content"].lower()))
    return " ".join(f"Someone has a cat named {name.title()}." for name in list(names)[-20:]) or "They talked."
