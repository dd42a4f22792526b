"""The time and the memory that a large picture and the built-in speech and vision models take."""

import io
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from PIL import Image

from benchmarks.measuring import print_table, timed
from dinah.core.clock import Clock, Deadline
from dinah.core.settings import Settings
from dinah.media.pictures import LONGEST_SIDE, small_jpeg

RUNS = 3
_SECONDS = 600  # for all runs of one model
_SIZE = (8000, 6000)
_FORMATS = ("jpeg", "png")

Work = Callable[[], object]


def _shrinking(format_name: str, file: Path) -> Work:
    return partial(small_jpeg, file.read_bytes(), format_name)


def _hearing(file: Path) -> Work:
    from dinah.llm.embedded.speech import EmbeddedSpeech

    settings = Settings.parse({})
    model = EmbeddedSpeech(settings.local_speech_model, settings.model_cache)
    return partial(model.transcribe, file.read_bytes(), Deadline.after(_SECONDS, Clock()))


def _seeing(file: Path) -> Work:
    from dinah.llm.embedded.vision import EmbeddedVision

    settings = Settings.parse({})
    model = EmbeddedVision(settings.local_vision_model, settings.model_cache)
    return partial(model.describe, file.read_bytes(), "What is in this picture?", Deadline.after(_SECONDS, Clock()))


def _measure(prepare: Callable[[Path], Work], file: Path) -> tuple[float, float]:
    """Median seconds, and the process's peak in MiB. Unlike `getrusage`, this peak leaves out the parent's."""
    work, seconds = prepare(file), []
    for _ in range(RUNS):
        with timed() as span:
            work()
        seconds.append(span.seconds)
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return statistics.median(seconds), int(peak) / 1024


def _decoding(file: Path) -> Work:
    data = file.read_bytes()
    return lambda: Image.open(io.BytesIO(data)).thumbnail((LONGEST_SIDE, LONGEST_SIDE))


def _in_a_new_process(prepare: Callable[[Path], Work], file: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, prepare, file).result()


def main() -> None:
    from tests.media.making import VOICE, red_circle

    with tempfile.TemporaryDirectory() as scratch:
        folder, grain = Path(scratch), Image.effect_noise((_SIZE[0] // 8, _SIZE[1] // 8), 40)
        picture = Image.merge("RGB", [grain.rotate(turn).resize(_SIZE) for turn in (0, 180, 0)])
        rows = []
        for name in _FORMATS:
            picture.save(file := folder / name, name, compress_level=1)
            seconds, peak = _in_a_new_process(partial(_shrinking, name), file)
            stock, _ = _in_a_new_process(_decoding, file)
            rows.append([name.upper(), f"{seconds:.2f}", f"{seconds / stock:.2f}", f"{peak:,.0f}"])
        print_table("Shrinking 48 megapixels", ["", "Seconds", "Times Pillow's thumbnail", "Peak MiB"], rows)
        (folder / "voice").write_bytes(VOICE)
        red_circle().save(folder / "drawing", "jpeg")
        models = {
            "Transcribing a short sentence": _in_a_new_process(_hearing, folder / "voice"),
            "Describing a drawing": _in_a_new_process(_seeing, folder / "drawing"),
        }
    rows = [[name, f"{seconds:.1f}", f"{peak:,.0f}"] for name, (seconds, peak) in models.items()]
    print_table("The built-in models", ["", "Seconds", "Peak MiB"], rows)


if __name__ == "__main__":
    main()
