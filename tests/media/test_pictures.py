import io
import struct
import zlib

import pytest
from PIL import ExifTags, Image, ImageOps

from dinah.core.errors import Refused
from dinah.media.formats import sniff
from dinah.media.pictures import LONGEST_SIDE, small_jpeg
from tests.media.making import TURNED_HEIC, halves, saved

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


def prepared(data):
    return Image.open(io.BytesIO(small_jpeg(data, sniff(data).name)), formats=["JPEG"])


def corners(picture):
    return [picture.getpixel((x, y)) for y in (5, picture.height - 1) for x in (5, picture.width - 1)]


def about(*colours):
    return [pytest.approx(colour, abs=20) for colour in colours]


def jpeg_claiming(width, height, mode="RGB", **options):
    data = saved(halves().convert(mode), "jpeg", **options)
    return data.replace(struct.pack(">BHH", 8, 64, 128), struct.pack(">BHH", 8, height, width), 1)


def png_claiming(width, height):
    data = saved(halves())
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("format_name", ["jpeg", "png", "gif", "webp", "avif"])
def test_each_format_is_read(format_name):
    assert corners(prepared(saved(halves(), format_name))) == about(RED, BLUE, RED, BLUE)


def test_a_heic_photo_is_turned_upright_once():
    assert corners(prepared(TURNED_HEIC)) == about(RED, RED, BLUE, BLUE)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied(orientation):
    picture, exif = halves(), Image.Exif()
    picture.paste("white", (0, 0, 64, 32))
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(picture, "jpeg", exif=exif)
    assert corners(prepared(data)) == about(*corners(ImageOps.exif_transpose(Image.open(io.BytesIO(data)))))


def test_metadata_is_left_behind():
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "private"
    data = saved(halves(), "jpeg", exif=exif, comment="private", xmp=b"private", icc_profile=b"private")
    assert b"private" not in small_jpeg(data, "jpeg")


def test_damaged_metadata_does_not_spoil_the_picture():
    assert prepared(saved(halves(), "png", exif=b"Exif\0\0nonsense")).size == (128, 64)


def test_an_animation_gives_its_first_frame():
    data = saved(halves(), "gif", save_all=True, append_images=[Image.new("RGB", (128, 64), "white")])
    assert corners(prepared(data)) == about(RED, BLUE, RED, BLUE)


@pytest.mark.parametrize(
    ("ink", "paper"), [("black", WHITE), ("white", (49, 51, 56))], ids=["dark on white", "white on dark"]
)
def test_transparency_becomes_a_background_that_shows_the_drawing(ink, paper):
    sticker = Image.new("RGBA", (64, 64))
    sticker.paste(ink, (24, 24, 40, 40))
    assert corners(prepared(saved(sticker))) == about(*[paper] * 4)


def test_cmyk_keeps_its_colours():
    assert corners(prepared(saved(halves().convert("CMYK"), "jpeg"))) == about(RED, BLUE, RED, BLUE)


def test_sixteen_bit_grey_stays_grey():
    assert corners(prepared(saved(Image.new("I;16", (64, 64), 0x8000)))) == about(*[(128, 128, 128)] * 4)


@pytest.mark.slow
def test_a_big_picture_is_scaled_down_to_its_last_row():
    picture = prepared(saved(halves().resize((4801, 2401)), compress_level=1))
    assert picture.size == (LONGEST_SIDE, LONGEST_SIDE // 2)
    assert corners(picture) == about(RED, BLUE, RED, BLUE)


@pytest.mark.slow
def test_a_200_megapixel_photo_is_scaled_down():
    assert prepared(saved(Image.new("L", (16320, 12240)), "jpeg")).size == (1536, 1152)


def test_a_sliver_keeps_one_row():
    assert prepared(saved(Image.new("RGB", (9000, 1)))).size == (LONGEST_SIDE, 1)


@pytest.mark.parametrize(
    ("data", "megapixels"),
    [
        (jpeg_claiming(20_000, 20_000), 250),
        (jpeg_claiming(10_000, 10_000, progressive=True), 52),
        (jpeg_claiming(10_000, 10_000).replace(b"\xff\xda\x00\x0c\x03", b"\xff\xda\x00\x08\x01"), 52),
        (jpeg_claiming(7_000, 7_000, "CMYK", progressive=True), 39),
        (png_claiming(10_000, 10_000), 52),
        (png_claiming(1, 40_000_000), 52),
    ],
    ids=["jpeg", "progressive", "a scan for each channel", "four channels", "png", "one column"],
)
def test_too_many_pixels_are_refused_from_the_header(data, megapixels):
    with pytest.raises(Refused, match="too_many_pixels") as refusal:
        prepared(data)
    assert refusal.value.values == {"megapixels": megapixels}


@pytest.mark.parametrize("format_name", ["jpeg", "png", "gif", "webp", "avif", "heic"])
def test_half_a_picture_is_unreadable(format_name):
    data = TURNED_HEIC if format_name == "heic" else saved(halves(), format_name)
    with pytest.raises(Refused, match="unreadable"):
        prepared(data[: len(data) // 2])
