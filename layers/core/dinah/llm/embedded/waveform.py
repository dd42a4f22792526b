"""Turns a sound file into what Whisper reads: 30-second windows, as log-mel spectrograms."""

import io
from collections.abc import Iterator

import av
import numpy as np

from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.embedded.weights import Tensor
from dinah.llm.transcripts import MAX_SECONDS

RATE = 16_000
_WINDOW = 30 * RATE
_FRAME, _HOP = 400, 160
_SYLLABLE = RATE // 5
_AUDIBLE = 0.002  # root mean square, about -54 dB
# Left to itself, FFmpeg would also take a playlist, and open the files and URLs that it names.
_ONLY_PLAIN_SOUND = {"format_whitelist": "flac,matroska,mov,mp3,ogg,wav", "protocol_whitelist": "none"}


def decode(audio: bytes) -> Tensor:
    """Mono samples, cut off at the limit whatever the file's header claims."""
    resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE)
    pieces: list[Tensor] = []
    room = MAX_SECONDS * RATE
    try:
        with av.open(
            io.BytesIO(audio), "r", container_options=_ONLY_PLAIN_SOUND, metadata_errors="ignore"
        ) as container:
            for frame in container.decode(container.streams.audio[0]):
                for piece in resampler.resample(frame):
                    pieces.append(np.asarray(piece.to_ndarray()[0, :room], np.float32))
                    room -= len(pieces[-1])
                if not room:
                    break
    except (av.FFmpegError, IndexError, ValueError):
        pass  # a recording that breaks off is heard up to the break
    if not pieces:
        raise ModelError(ModelFailure.BAD_REQUEST)
    return np.nan_to_num(np.concatenate(pieces)).clip(-1, 1)


def audible_windows(samples: Tensor) -> Iterator[Tensor]:
    """Each ends at the quietest moment of its last seconds, so that no word is cut in two."""
    while len(samples):
        end = len(samples)
        if end > _WINDOW:
            start = _WINDOW - 6 * RATE
            end = start + int(_loudness(samples[start:_WINDOW]).argmin()) * _SYLLABLE + _SYLLABLE // 2
        window, samples = samples[:end], samples[end:]
        if _loudness(window).max() > _AUDIBLE:
            yield window


def _loudness(samples: Tensor) -> Tensor:
    padded = np.pad(samples, (0, -len(samples) % _SYLLABLE))
    return np.asarray(padded.reshape(-1, _SYLLABLE).std(axis=1))


def log_mel(window: Tensor, bands: int) -> Tensor:
    padded = np.pad(np.pad(window, (0, _WINDOW - len(window))), _FRAME // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME)[::_HOP][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FRAME + 1)[:-1])) ** 2
    # Not `@`: BLAS threads would go on spinning while CTranslate2's need the cores.
    levels = np.log10(np.maximum(np.einsum("bf,tf->bt", _mel_filters(bands), power), 1e-10))
    return np.ascontiguousarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


def _mel_filters(bands: int) -> Tensor:
    """Triangles of equal area on Slaney's scale: linear up to 1 kHz (15 mel), logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))[:, None]
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(_FRAME, 1 / RATE)
    triangles = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle)).clip(min=0)
    return np.asarray(triangles * 2 / (high - low), np.float32)
