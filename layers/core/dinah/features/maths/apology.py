"""What is sent in place of a picture that can no longer be drawn."""

import io

from PIL import Image, ImageDraw, ImageFont

from dinah.core.folding import fold


def draw_apology(text: str) -> bytes:
    image = Image.new("RGB", (800, 120), "#23262e")
    font = ImageFont.load_default(24)  # which has no accented letters
    ImageDraw.Draw(image).text((400, 60), fold(text).capitalize(), fill="#e6e8ee", font=font, anchor="mm")
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()
