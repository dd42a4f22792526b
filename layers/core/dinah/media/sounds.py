"""Checks a sound's size and length without decoding it: Lambda has no decoder."""

import io

from tinytag import TinyTag, TinyTagException

from dinah.core.errors import Refused
from dinah.llm.transcripts import MAX_SECONDS
from dinah.media.limits import MAX_SOUND_BYTES, check_size

_LEAN_BYTES_A_SECOND = 4000  # 32 kbit/s
_SEGMENT, _INFO, _CLUSTER, _BLOCK_GROUP = 0x18538067, 0x1549A966, 0x1F43B675, 0xA0
_TICK_LENGTH, _CLUSTER_TIME, _BLOCK, _SIMPLE_BLOCK = 0x2AD7B1, 0xE7, 0xA1, 0xA3
_MOST_ELEMENTS = 500_000  # over an hour of sound


def check_sound(data: bytes, format_name: str) -> None:
    """Raises Refused."""
    check_size(len(data), MAX_SOUND_BYTES)
    try:
        stated = webm_seconds(data) if format_name == "webm" else _stated_seconds(data, format_name)
    except (TinyTagException, ValueError):
        raise Refused("media.unreadable") from None
    # A recorder that streams cannot go back and write the length down.
    seconds = stated or len(data) / _LEAN_BYTES_A_SECOND
    if seconds > MAX_SECONDS + 1:  # encoders pad
        raise Refused("media.too_long", minutes=MAX_SECONDS // 60)


def _stated_seconds(data: bytes, format_name: str) -> float | None:
    header = TinyTag.get(file_obj=io.BytesIO(data), tags=False)
    if not header.samplerate:
        raise ValueError("no sound in it")
    if format_name == "wav" and header.bitrate:  # a streamed one claims no length, or the longest there is
        return len(data) * 8 / (header.bitrate * 1000)
    return header.duration


def webm_seconds(data: bytes) -> float:
    """When its last block starts. Raises ValueError if it has none.

    tinytag has no reader for WebM, and browsers write no length into it.
    """
    nanoseconds_a_tick, cluster_time, last_block, position = 1_000_000, 0, None, 0
    for _ in range(_MOST_ELEMENTS):
        if position >= len(data):
            break
        element, position = _marked_number(data, position)
        marked_size, start = _marked_number(data, position)
        size = marked_size & ((1 << 7 * (start - position)) - 1)
        if element in (_SEGMENT, _INFO, _CLUSTER, _BLOCK_GROUP):  # step inside: the size may be "unknown"
            position = start
            continue
        position = start + size
        head = data[start : start + min(size, 8)]
        if element == _TICK_LENGTH:
            nanoseconds_a_tick = int.from_bytes(head)
        elif element == _CLUSTER_TIME:
            cluster_time = int.from_bytes(head)
        elif element in (_BLOCK, _SIMPLE_BLOCK):
            last_block = cluster_time + int.from_bytes(head[1:3], signed=True)  # after the track's number
    if last_block is None:
        raise ValueError("no sound in it")
    return last_block * nanoseconds_a_tick / 1e9


def _marked_number(data: bytes, position: int) -> tuple[int, int]:
    """An EBML number, whose leading zero bits count its further bytes, and the position after it."""
    end = position + 9 - int.from_bytes(data[position : position + 1]).bit_length()
    return int.from_bytes(data[position:end]), end
