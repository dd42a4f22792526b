import pytest

from dinah.core.errors import Refused
from dinah.llm.transcripts import MAX_SECONDS
from dinah.media.limits import MAX_SOUND_BYTES
from dinah.media.sounds import check_sound, webm_seconds
from tests.media.making import SOUND_FORMATS, VOICE, recoded, silence


@pytest.mark.parametrize("format_name", SOUND_FORMATS)
@pytest.mark.slow
def test_a_long_recording_is_refused_from_its_headers(format_name):
    with pytest.raises(Refused, match="too_long"):
        check_sound(recoded(silence(MAX_SECONDS + 5), format_name, rate=8000), format_name)


def test_a_browsers_recording_is_measured_though_it_states_no_length():
    assert webm_seconds(recoded(silence(12), "webm", live="1")) == pytest.approx(12, abs=0.1)


@pytest.mark.slow
def test_a_streamed_wav_is_measured_by_its_size():
    def claiming(size, sound):
        return sound[:40] + size.to_bytes(4, "little") + sound[44:]

    check_sound(claiming(0x7FFFF000, silence(MAX_SECONDS)), "wav")
    with pytest.raises(Refused, match="too_long"):
        check_sound(claiming(0, silence(MAX_SECONDS + 5)), "wav")


def test_a_recording_of_unknown_length_is_judged_by_its_size():
    fragmented = recoded(VOICE, "m4a", movflags="frag_keyframe+empty_moov")
    check_sound(fragmented, "m4a")
    with pytest.raises(Refused, match="too_long"):
        check_sound(fragmented + bytes(2_000_000), "m4a")


def test_a_sound_too_big_for_an_endpoint_is_refused():
    with pytest.raises(Refused, match="too_big"):
        check_sound(VOICE + bytes(MAX_SOUND_BYTES), "ogg")


@pytest.mark.parametrize("format_name", SOUND_FORMATS)
def test_a_signature_with_no_sound_behind_it_is_unreadable(format_name):
    with pytest.raises(Refused, match="unreadable"):
        check_sound(recoded(VOICE, format_name)[:4] + bytes(100), format_name)
