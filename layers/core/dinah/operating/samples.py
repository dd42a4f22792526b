"""A picture and a recording to try the vision and speech models on, made here so that no file need be shipped."""

import base64
import io
import math
import struct
import wave

from PIL import Image

COLOUR = "red"
_RATE = 16_000


def picture() -> str:
    file = io.BytesIO()
    Image.new("RGB", (256, 256), COLOUR).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def recording() -> str:
    """A second of one tone. It has no words, but a model that can't be used refuses it like any other."""
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, _RATE, 0, "NONE", ""))
        sound.writeframes(struct.pack(f"<{_RATE}h", *(int(8000 * math.sin(step / 6)) for step in range(_RATE))))
    return base64.b64encode(file.getvalue()).decode()
