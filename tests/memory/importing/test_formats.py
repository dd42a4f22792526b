import gzip
import hashlib
import io
import json
import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from dinah.core.clock import Clock, Deadline
from dinah.core.errors import Refused
from dinah.core.messages import Messages
from dinah.features.memory.importing.limits import ATTACHED
from dinah.features.memory.importing.packages import read_package
from dinah.features.memory.importing.past import Past
from dinah.runtime.features import prompt_folders
from tests.memory.importing.exports import (
    ANA,
    AT,
    BO,
    as_lines,
    channel,
    channel_csv,
    chatgpt,
    conversation,
    node,
    posted,
    said,
    tavern,
    zipped,
)

MESSAGES = Messages(prompt_folders(None))
WRITERS = {
    "own": lambda texts: as_lines(*({"speaker": "Ana", "text": text, "at": AT} for text in texts)),
    "tavern": lambda texts: tavern(*texts),
    "chatgpt": lambda texts: chatgpt(conversation(*(node("user", text) for text in texts))),
    "discord": lambda texts: channel(*(posted(*each) for each in enumerate(texts))),
    "csv": lambda texts: channel_csv(*((ANA, text) for text in texts)),
}
each_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def read(content, author=ANA, zone=UTC, seconds=60, **limits):
    past = Past(
        author=author,
        persona_names={"agatha"},
        zone=zone,
        now=datetime(2026, 1, 1, tzinfo=UTC),
        limits=replace(ATTACHED, **limits),
        deadline=Deadline.after(seconds, Clock()),
    )
    read_package(io.BytesIO(content), "file", past)
    return past


def texts(past):
    return [message.text.decode() for message in past.in_order()]


def refusal(content, **details):
    with pytest.raises(Refused) as raised:
        read(content, **details)
    assert "$" not in MESSAGES.refusal(raised.value, "pt-BR")
    return MESSAGES.refusal(raised.value)


@each_format
def test_repeated_lines_arrive_in_order_and_a_later_export_has_the_same_ids(write):
    first, later = read(write(["yes", "no", "yes"])), read(write(["yes", "no", "yes", "yes"]))
    assert texts(first) == ["yes", "no", "yes"]
    assert list(later.messages)[:3] == list(first.messages)
    assert len(later.messages) == 4


@each_format
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda content: zipped({"any.name": content})])
def test_any_encoding_and_packing_reads_alike(write, encoding, pack):
    words = ["As canções do avô estão na gaveta, não é?", "Amanhã você vê."]
    assert texts(read(pack(write(words).decode().encode(encoding)))) == words


@each_format
def test_a_file_that_is_cut_short_is_refused(write):
    whole = write(["one", "two", "three"])
    for content in (whole[: whole.index(b"three")], gzip.compress(whole)[:-9], zipped({"a": whole})[:-9]):
        assert "Nothing was imported" in refusal(content)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("June 19, 2023 2:20pm", "2023-06-19T14:20-03:00"),
        ("June 9, 2023 12:05am", "2023-06-09T00:05-03:00"),
        ("2024-7-12@01h31m37s", "2024-07-12T01:31:37-03:00"),
        ("2024-6-5 @14h 56m 50s 682ms", "2024-06-05T14:56:50.682-03:00"),
        ("2025-12-01T10:00:00.250Z", "2025-12-01T10:00:00.25Z"),
        (1_700_000_000_000, "2023-11-14T22:13:20Z"),
        ("1700000000000", "2023-11-14T22:13:20Z"),
        ("some day", "2023-06-19T14:00-03:00"),
        (1e300, "2023-06-19T14:00-03:00"),
    ],
)
def test_silly_taverns_dates(written, meant):
    past = read(tavern(said("hi", written)), zone=ZoneInfo("America/Sao_Paulo"))
    assert [each.at for each in past.in_order()] == [datetime.fromisoformat(meant)]
    assert past.undated == (written in ("some day", 1e300))
    assert past.messages.keys() == read(tavern(said("hi", written))).messages.keys()


def test_a_group_chat_with_swipes_and_system_lines():
    past = read(
        as_lines(
            said("Welcome", name="SillyTavern System", is_system=True),
            said("Second", "2023-6-19@14h20m40s", name="Mira", swipes=["First", "Second", "Third"], swipe_id=1),
            said({"message": "From Chub"}, name="Agatha"),
            said("Never mind", is_system=True),
            said("", extra={"image": "a.png"}),
            said("Hello both"),
        )
    )
    assert [(each.speaker, each.is_reply, each.text) for each in past.in_order()] == [
        ("Mira", True, b"Second"),
        ("", True, b"From Chub"),
        ("Ana", False, b"Hello both"),
    ]
    assert past.left_out == {"system": 1, "alternatives": 2, "hidden": 1, "no_text": 1}


def test_only_what_the_person_saw_of_chatgpt_is_taken():
    chat = conversation(
        node("system", ""),
        node("user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        node("user", {"content_type": "image_asset_pointer"}, "What is this?", kind="multimodal_text"),
        node("assistant", "Has a fern", recipient="bio"),
        node("tool", "Saved"),
        node("assistant", "Hmm", kind="thoughts"),
        node("assistant", "A fern.\ue200cite\ue202turn0search1\ue201", at=None),
        node("user", {"content_type": "audio_transcription", "text": "Thanks 🌿\ud83d\\ud83d"}, kind="multimodal_text"),
    )
    chat["mapping"]["retry"] = {"parent": "c2", "message": node("assistant", "A palm.", at=1_600_000_000)}
    private = conversation(node("user", "A secret"), name="p", is_do_not_remember=True)
    for content in (chatgpt(chat, private), json.dumps({"conversations": [chat | {"current_node": None}, private]})):
        past = read(content if isinstance(content, bytes) else content.encode())
        assert texts(past) == ["What is this?", "A fern.", "Thanks 🌿\\ud83d"]
        assert past.left_out == {"system": 1, "hidden": 1, "tools": 3, "alternatives": 1, "not_to_remember": 1}


def test_a_split_export_is_read_without_its_other_files():
    past = read(
        zipped(
            {
                "user.json": json.dumps({"email": "ana@example.org"}),
                "message_feedback.json": json.dumps([{"id": "1", "content": "{}"}]),
                "chat.html": "<html>",
                "file-1.png": b"\x89PNG\0\0",
                "export/conversations-000.json": chatgpt(conversation(node("user", "later", at=1_710_000_000))),
                "export/conversations-001.json": chatgpt(conversation(node("user", "earlier"))),
            }
        )
    )
    assert (texts(past), past.left_out) == (["earlier", "later"], {"other_files": 4})


def test_a_tree_with_a_loop_ends_and_a_long_message_arrives_whole():
    chat = conversation(node("user", "x" * 45_000))
    chat["mapping"]["root"]["parent"] = "c0"
    assert "".join(texts(read(chatgpt(chat)))) == "x" * 45_000


def test_only_ones_own_discord_messages_are_taken():
    content = channel(
        posted(1, "Mine"),
        posted(2, "Named after her id", BO, name=ANA),
        posted(3, "Pinned a message.", type="ChannelPinnedMessage"),
        posted(4, "My reply", type="Reply", forwardedMessage={"content": "Someone else's"}),
    )
    for author in (ANA, "Ana"):
        past = read(content, author)
        assert (texts(past), past.left_out) == (["Mine", "My reply"], {"other_people": 1, "system": 1})
    assert texts(read(content, "me")) == []
    assert texts(read(channel_csv((BO, "His"), (ANA, 'Two\r\n""lines""')))) == ['Two\n"lines"']
    assert texts(read(f"A title\nContent;Date;Author;AuthorID\nHers;{AT};ana;{ANA}\n;;;".encode())) == ["Hers"]
    assert "Several people" in refusal(channel(posted(1, "a"), posted(2, "b", BO)), author="ana")
    assert "line 2: `8.1E+17` is not a Discord id" in refusal(channel_csv(("8.1E+17", "a")))


def test_a_line_with_no_id_keeps_the_one_that_earlier_releases_gave_it():
    content = as_lines({"Speaker ": "Ana", "TEXT": "hi", "at": "2025-01-01", "extra": "x" * 100_000})
    assert list(read(content).messages) == [hashlib.sha256(b"2025-01-01 00:00:00+00:00 Ana hi").hexdigest()[:16]]
    assert read(b"\n").messages == {}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[1]", "write one JSON object a line"),
        ('{"id": 1, "at": "2025-01-01"}', "`text` is missing"),
        ('{"text": "x", "at": "last week"}', "`at` must be"),
        ('{"text": ["x"], "at": "2025-01-01"}', "`text` must be text"),
        ('{"id": "D1:1", "text": "other", "at": "2025-01-01"}', "an earlier line has the same `id`"),
    ],
)
def test_a_faulty_line_is_named(line, cause):
    assert f"line 3: {cause}" in refusal(as_lines({"id": "D1:1", "text": "hi", "at": AT}) + f"\n{line}".encode())


@pytest.mark.parametrize(
    ("content", "details", "cause"),
    [
        (b"Dear diary", {}, "not a chat"),
        (b'{"spec": "chara_card_v2"}', {}, "not a chat"),
        (b"[" * 100_000, {}, "not a chat"),
        (zipped({"a.txt": "hi"}), {}, "not a chat"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "not a text file"),
        (zipped({"a": tavern("hi")}, zipfile.ZIP_BZIP2), {}, "unusual way"),
        (gzip.compress(b" " * 2_000_000), {"unpacked_bytes": 1_000_000}, "1 MB, unpacked"),
        (zipped(dict.fromkeys("ab", b"[]" + b" " * 600_000)), {"unpacked_bytes": 1_000_000}, "1 MB, unpacked"),
        (tavern("x" * 2000), {"text_bytes": 1000}, "MB of messages"),
        (chatgpt(conversation(node("user", "x" * 2000))), {"entry_characters": 1000}, "1,000 characters"),
        (chatgpt(conversation(node("user", "x"))), {"entry_values": 5}, "5 values"),
        (tavern(said("hi", extra=[{}] * 50)), {"entry_values": 20}, "20 values"),
        (tavern("hi"), {"seconds": 0}, "too long to read"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_refused(content, details, cause):
    assert cause in refusal(content, **details)


def test_too_many_messages_are_refused(monkeypatch):
    monkeypatch.setattr("dinah.features.memory.importing.past.MAX_MESSAGES", 2)
    assert "limit of 2 messages" in refusal(tavern("a", "b", "c"))
