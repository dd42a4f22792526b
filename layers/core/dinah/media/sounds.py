"""Checks a sound's size and length without decoding it: Lambda has no decoder."""

import io

from tinytag import TinyTag, TinyTagException

from dinah.core.errors import Refused
from dinah.llm.transcripts import MAX_SECONDS
from dinah.media import webm
from dinah.media.limits import MAX_SOUND_BYTES, check_size

_LEAN_BYTES_A_SECOND = 4000  # 32 kbit/s


def check_sound(data: bytes, format_name: str) -> None:
    """Raises Refused."""
    check_size(len(data), MAX_SOUND_BYTES)
    try:
        stated = webm.seconds(data) if format_name == "webm" else _stated_seconds(data, format_name)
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
