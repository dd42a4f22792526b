"""Makes of any picture a small upright JPEG with no metadata, in little memory."""

import io
from collections.abc import Callable

from PIL import ExifTags, Image, ImageStat
from PIL.AvifImagePlugin import AvifImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from dinah.core.errors import Refused
from dinah.media.limits import MAX_DRAFT_PIXELS, MAX_OTHER_PIXELS, MAX_PIXELS, MAX_SIDE, MEGA, within_memory

LONGEST_SIDE = 1536  # a phone's screenshot is still legible

Size = tuple[int, int]

# Not Image.open: it tries every format that Pillow knows, and has one global limit, below 200 megapixels.
_READERS: dict[str, Callable[[io.BytesIO], Image.Image]] = {
    "jpeg": JpegImageFile,
    "png": PngImageFile,
    "gif": GifImageFile,
    "webp": WebPImageFile,
    "avif": AvifImageFile,
}
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ONE_CHANNEL_SCAN = b"\xff\xda\x00\x08\x01"


def small_jpeg(data: bytes, format_name: str) -> bytes:
    """Raises Refused."""
    try:
        picture = _read_heic(data) if format_name == "heic" else _read(data, format_name)
    except Refused:
        raise
    except Exception:  # on a damaged file, decoders raise nearly anything
        raise Refused("media.unreadable") from None
    jpeg = io.BytesIO()
    _flatten(picture).save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def _read(data: bytes, format_name: str) -> Image.Image:
    file = io.BytesIO(data)
    with _READERS[format_name](file) as whole:
        can_draft = format_name == "jpeg" and _is_one_scan(whole, data, file.tell())
        limit = MAX_DRAFT_PIXELS if can_draft else within_memory(MAX_PIXELS.get(format_name, MAX_OTHER_PIXELS))
        if whole.mode == "CMYK" and not can_draft:  # four channels, where the limit allows for three
            limit = limit * 3 // 4
        _check_pixels(whole.size, limit)
        whole.draft(None, _fitted(whole.size))
        whole.load()
        small = _shrink(whole.size, lambda top, bottom: whole.crop((0, top, whole.width, bottom)))
        turn = _turn_to_upright(whole)
    return small if turn is None else small.transpose(turn)


def _read_heic(data: bytes) -> Image.Image:
    import pi_heif  # type: ignore[import-untyped]

    whole = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=True, remove_stride=False)
    _check_pixels(whole.size, within_memory(MAX_PIXELS["heic"]))
    pixels = memoryview(whole.data)  # decodes it, and turns it upright

    def strip(top: int, bottom: int) -> Image.Image:
        rows = bytes(pixels[top * whole.stride : bottom * whole.stride])
        return Image.frombytes(whole.mode, (whole.size[0], bottom - top), rows, "raw", whole.mode, whole.stride)

    return _shrink(whole.size, strip)


def _is_one_scan(jpeg: Image.Image, data: bytes, header_end: int) -> bool:
    """A JPEG in several scans is held whole in memory, however small it is decoded."""
    by_channel = jpeg.mode != "L" and data.startswith(_ONE_CHANNEL_SCAN, header_end - 10)
    return not jpeg.info.get("progressive") and not by_channel


def _check_pixels(size: Size, limit: int) -> None:
    if size[0] * size[1] > limit or max(size) > MAX_SIDE:
        raise Refused("media.too_many_pixels", megapixels=limit // MEGA)


def _fitted(size: Size) -> Size:
    scale = min(1, LONGEST_SIDE / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _shrink(size: Size, strip: Callable[[int, int], Image.Image]) -> Image.Image:
    """RGBA. It goes strip by strip, because converting the whole would take as much memory again."""
    width, height = size
    factor = max(1, max(size) // LONGEST_SIDE)
    reduced = Image.new("RGBA", (-(-width // factor), -(-height // factor)))
    rows = 64 * factor
    for top in range(0, height, rows):
        reduced.paste(_rgba(strip(top, min(top + rows, height))).reduce(factor), (0, top // factor))
    return reduced.resize(_fitted(size), Image.Resampling.LANCZOS)


def _rgba(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        picture = picture.point(lambda level: level / 257)
    return picture.convert("RGBA")


def _turn_to_upright(picture: Image.Image) -> Image.Transpose | None:
    try:
        return _TO_UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata is no reason to refuse a good picture
        return None


def _flatten(picture: Image.Image) -> Image.Image:
    """On white, unless it is itself white, as lettering made for a dark theme is."""
    visible = ImageStat.Stat(picture.convert("L"), picture.getchannel("A"))
    is_white = visible.count[0] and visible.mean[0] > 230
    flat = Image.new("RGB", picture.size, "#313338" if is_white else "white")
    flat.paste(picture, mask=picture)
    return flat
