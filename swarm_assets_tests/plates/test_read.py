import io
import struct
import zlib
from fractions import Fraction

import av
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from swarm_assets.plates.read import UnreadableError, open_picture, read_scan
from swarm_assets.plates.scale import Tag

pillow_heif.register_heif_opener()

ROWS, COLUMNS = np.mgrid[:48, :64]
RGB = np.dstack([4 * COLUMNS, 5 * ROWS, 252 - 2 * (ROWS + COLUMNS)]).astype(np.uint8)
GREY = RGB[..., 0]
GREY_RGB = np.dstack([GREY] * 3)
DEEP = RGB.astype(np.uint16) * 257
TWELVE_BIT = np.rint(RGB * (4095 / 255)).astype(np.uint16)


def with_pillow(mode, **options):
    return lambda path: Image.fromarray(RGB).convert(mode).save(path, **options)


def as_tiff(samples, **options):
    return lambda path: tifffile.imwrite(path, samples, **options)


def as_stack(axes, samples, metadata=(), **options):
    return as_tiff(samples, photometric="minisblack", metadata=dict(metadata, axes=axes), **options)


def as_pages(*pages):
    def write(path):
        with tifffile.TiffWriter(path) as tiff:
            for samples, options in pages:
                tiff.write(samples, metadata=None, **options)

    return write


def signed(dpi, make, exposure_s=None):
    exif = Image.Exif()
    exif[271] = make
    if exposure_s:
        exif.get_ifd(0x8769)[33434] = exposure_s
    return with_pillow("RGB", dpi=(dpi, dpi), exif=exif.tobytes())


def write_film(path, frames, aspect=1, **options):
    with av.open(str(path), "w", options=options) as film:
        stream = film.add_stream("libx264", rate=1, options={"crf": "5"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        for frame in frames:
            film.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        film.mux(stream.encode())


def frames_of(path):
    with open_picture(path) as picture:
        return [rgb for _, rgb in picture.frames()]


@pytest.mark.parametrize(
    ("name", "write", "expected", "tolerance"),
    [
        ("a.png", with_pillow("RGB"), RGB, 0),
        ("a.png", with_pillow("RGBA"), RGB, 0),
        ("a.png", lambda p: Image.fromarray(GREY).convert("P").save(p), GREY_RGB, 0),
        ("a.png", lambda p: p.write_bytes(imagecodecs.png_encode(TWELVE_BIT)), RGB, 0),
        ("a.png", lambda p: Image.fromarray(DEEP[..., 0]).save(p), GREY_RGB, 0),
        ("a.webp", with_pillow("RGB", lossless=True), RGB, 0),
        ("a.jfif", with_pillow("RGB", format="JPEG", quality=98), RGB, 2),
        ("a.tif", as_tiff(GREY / np.float32(127.5)), GREY_RGB, 0),
        ("a.tif", as_tiff(GREY.astype(np.uint32) << 12), GREY_RGB, 1),
        ("a.tif", as_tiff(TWELVE_BIT[..., 0] + 32768), GREY_RGB, 1),
        ("a.tif", as_tiff(GREY.astype(np.int16) * 16 - 4096), GREY_RGB, 1),
        ("a.tif", as_stack("CYX", np.moveaxis(RGB, 2, 0), ome=True), RGB, 0),
        ("a.tif", as_stack("CYX", np.stack([GREY, ~GREY]), ome=True), GREY_RGB, 0),
        ("a.tif", as_pages((RGB, {}), (RGB[::4, ::4], {})), RGB, 0),
        ("a.tif", as_pages((RGB[::4, ::4], {"subfiletype": 1, "subifds": 1}), (RGB, {})), RGB, 0),
        ("a.tif", as_tiff(RGB[::2], resolution=(200, 100)), RGB, 3),
        ("a.png", lambda p: Image.fromarray(RGB[:, ::2]).save(p, dpi=(100, 200)), RGB, 3),
        ("a.mp4", lambda p: write_film(p, [RGB[:, ::2].copy()], aspect=2), RGB, 4),
        ("a.BMP", with_pillow("RGB"), RGB, 0),
        ("a.JPeG", with_pillow("RGB", quality=98), RGB, 2),
        ("a.jpg", with_pillow("CMYK", quality=98), RGB, 2),
        ("a.heic", with_pillow("RGB", quality=95), RGB, 3),
        ("really a png.tif", with_pillow("RGB", format="PNG"), RGB, 0),
        ("a.tif", with_pillow("CMYK"), RGB, 0),
        ("a.tif", with_pillow("RGBA", compression="tiff_lzw"), RGB, 0),
        ("a.tif", lambda p: Image.fromarray(GREY).convert("P").save(p), GREY_RGB, 0),
        ("a.tif", as_tiff(RGB, compression="jpeg"), RGB, 3),
        ("a.tif", as_tiff(DEEP, compression="zlib", predictor=True, byteorder=">"), RGB, 0),
        ("a.tif", as_tiff(TWELVE_BIT, tile=(16, 16), bigtiff=True), RGB, 0),
        ("a.tif", as_tiff(TWELVE_BIT[..., 0]), GREY_RGB, 0),
        ("a.tif", as_tiff(255 - GREY, photometric="miniswhite"), GREY_RGB, 0),
        ("a.tif", as_tiff(GREY > 99, photometric="minisblack"), (GREY_RGB > 99) * 255, 0),
        ("a.tif", as_tiff(GREY.astype(np.float32) / 255), GREY_RGB, 0),
        ("a.tif", as_tiff(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig=2), RGB, 0),
        ("a.tif", as_tiff(np.moveaxis(DEEP, 2, 0), imagej=True, metadata={"axes": "CYX"}), RGB, 0),
    ],
)
def test_every_format_gives_the_picture_that_was_saved(tmp_path, name, write, expected, tolerance):
    write(tmp_path / name)
    (rgb,) = frames_of(tmp_path / name)
    assert rgb.dtype == np.uint8
    assert np.abs(rgb.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_what_is_transparent_is_white(tmp_path, suffix):
    Image.fromarray(np.dstack([RGB, (COLUMNS < 32) * np.uint8(255)])).save(tmp_path / f"a.{suffix}")
    rgb = read_scan(tmp_path / f"a.{suffix}")
    assert (rgb[:, :32] == RGB[:, :32]).all()
    assert (rgb[:, 32:] == 255).all()


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_as_a_viewer_turns_them(tmp_path, suffix, orientation):
    image = Image.fromarray(RGB)
    image.getexif()[274] = orientation
    if suffix == "tif":
        tifffile.imwrite(tmp_path / "a.tif", RGB, extratags=[(274, "H", 1, orientation)])
    else:
        image.save(tmp_path / f"a.{suffix}", exif=image.getexif().tobytes(), quality=95)
    expected = np.asarray(ImageOps.exif_transpose(image))
    assert np.abs(read_scan(tmp_path / f"a.{suffix}").astype(int) - expected).mean() < 3


def large_jpeg(path, orientation=1):
    image = Image.fromarray(RGB).resize((1500, 1400))
    image.getexif()[274] = orientation
    image.save(path, exif=image.getexif().tobytes())
    return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("orientation", [1, 2, 6, 7])
def test_a_large_jpeg_is_the_same_picture_at_half_its_size(tmp_path, orientation):
    expected = large_jpeg(tmp_path / "a.jpg", orientation)
    with open_picture(tmp_path / "a.jpg") as picture:
        ((_, pyramid),) = picture.pyramids()
        assert (pyramid.size_px, [*pyramid.decoders]) == (expected.shape[1::-1], [0, 1])
        assert np.abs(pyramid.level(1).astype(int) - expected[::2, ::2]).mean() < 2
        assert (pyramid.level(0) == read_scan(tmp_path / "a.jpg")).all()


def test_a_truncated_jpeg_is_refused_at_half_its_size_too(tmp_path):
    large_jpeg(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:-2000])
    with open_picture(path) as picture, pytest.raises(UnreadableError, match="ends early"):
        next(picture.pyramids())[1].level(1)


def in_imagej(per_unit, unit):
    return as_stack("YX", GREY, {"unit": unit}, imagej=True, resolution=(per_unit, per_unit))


@pytest.mark.parametrize(
    ("name", "write", "tag"),
    [
        ("a.jpg", with_pillow("RGB", dpi=(400, 400)), Tag(400)),
        ("a.png", with_pillow("RGB", dpi=(300, 300)), Tag(300)),
        ("a.tif", as_tiff(RGB, resolution=(300, 300)), Tag(300)),
        ("a.tif", as_tiff(RGB, resolution=(100, 100), resolutionunit="centimeter"), Tag(254)),
        ("a.tif", as_tiff(RGB, resolution=(600, 600), software="VueScan"), Tag(600, True)),
        ("a.tif", in_imagej(10, "mm"), Tag(254, True)),
        ("a.tif", in_imagej(0.01, r"\u00B5m"), Tag(254, True)),
        ("a.tif", in_imagej(100, "Centimeters"), Tag(254, True)),
        ("a.tif", in_imagej(10, "pixel"), None),
        ("a.tif", in_imagej(72, "inch"), Tag(72)),
        ("a.tif", as_stack("YX", GREY, {"PhysicalSizeX": 100}, ome=True), Tag(254, True)),
        ("a.jpg", signed(300, "EPSON"), Tag(300, True)),
        ("a.jpg", signed(350, "SONY", exposure_s=0.01), None),
        *(("a.jpg", with_pillow("RGB", dpi=(dpi, dpi)), None) for dpi in (72, 96, 300)),
        ("a.png", with_pillow("RGB", dpi=(96, 96)), None),
        ("a.tif", as_tiff(RGB), None),
        ("a.jpg", with_pillow("RGB"), None),
    ],
)
def test_a_resolution_tag_counts_unless_it_is_a_default(tmp_path, name, write, tag):
    write(tmp_path / name)
    with open_picture(tmp_path / name) as picture:
        assert picture.tag == (tag and (pytest.approx(tag.dpi, rel=1e-3), tag.trusted))


@pytest.mark.parametrize(
    ("axes", "options", "metadata"),
    [
        ("TCYX", {"ome": True}, {"TimeIncrement": 30, "TimeIncrementUnit": "min"}),
        ("CTYX", {"ome": True}, {"TimeIncrement": 1800}),
        ("TYX", {"ome": True}, {"TimeIncrement": 1_800_000, "TimeIncrementUnit": "ms"}),
        ("TYX", {"imagej": True}, {"finterval": 0.5, "tunit": "Hours"}),
        ("TYX", {"imagej": True}, {"finterval": 30, "tunit": "minutes"}),
        ("TZYX", {"imagej": True}, {"finterval": 1800}),
        ("TZCYX", {"imagej": True}, {"finterval": 30, "tunit": "min"}),
    ],
)
def test_only_the_time_axis_gives_frames(tmp_path, axes, options, metadata):
    levels = [10, 20, 30, 40]
    shape = [{"T": 4, "C": 3, "Z": 2, "Y": 8, "X": 8}[axis] for axis in axes]
    samples = np.take(np.uint8(levels), np.indices(shape)[axes.index("T")])
    as_stack(axes, samples, metadata, **options)(tmp_path / "a.tif")
    assert [rgb.mean() for rgb in frames_of(tmp_path / "a.tif")] == levels
    with open_picture(tmp_path / "a.tif") as picture:
        assert picture.interval_hours == 0.5


def test_two_time_series_in_one_file_are_refused_not_joined(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as tiff:
        for _ in range(2):
            tiff.write(np.stack([GREY] * 2), metadata={"axes": "TYX"})
    with pytest.raises(UnreadableError, match="several time series"):
        frames_of(tmp_path / "a.tif")


def test_pages_cropped_to_different_sizes_are_all_frames(tmp_path):
    as_pages((RGB, {}), (RGB[:30, :30], {}), (RGB, {}))(tmp_path / "a.tif")
    assert [len(rgb) for rgb in frames_of(tmp_path / "a.tif")] == [48, 30, 48]


def test_pages_are_frames_and_a_preview_page_is_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(DEEP[..., 0])
        tiff.write(GREY[::4, ::4], subfiletype=1)
        tiff.write(DEEP[..., 0] // 32)
    bright, dim = frames_of(tmp_path / "a.tif")
    assert (bright.max(), dim.max()) == (252, 8)
    assert (read_scan(tmp_path / "a.tif", 1) == dim).all()


def test_a_film_whose_tags_are_not_utf_8_is_read(tmp_path):
    write_film(path := tmp_path / "a.mp4", [RGB])
    assert b"VideoHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(frames_of(path)) == 1


def test_film_frames_come_in_order(tmp_path):
    write_film(tmp_path / "a.mp4", [np.full_like(RGB, level) for level in (40, 120, 200)])
    levels = [rgb.mean() for rgb in frames_of(tmp_path / "a.mp4")]
    assert levels == pytest.approx([40, 120, 200], abs=3)


NOISE = np.random.default_rng(0).integers(0, 256, (4, 96, 96, 3), np.uint8)


@pytest.mark.parametrize("kept", [0.3, 0.6, 0.9])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        *((f"a.{s}", Image.fromarray(NOISE[0]).save) for s in ("jpg", "png", "bmp", "tif", "heic")),
        ("a.tif", lambda p: Image.fromarray(NOISE[0]).save(p, compression="tiff_lzw")),
        ("stack.tif", as_tiff(NOISE, photometric="rgb")),
        ("stack.tif", as_tiff(NOISE, photometric="rgb", compression="zlib")),
        ("stack.tif", as_tiff(NOISE, imagej=True)),
        ("a.mp4", lambda p: write_film(p, NOISE)),
        ("a.mp4", lambda p: write_film(p, NOISE, movflags="faststart")),
    ],
)
def test_a_truncated_file_is_refused_not_read_in_part(tmp_path, name, write, kept):
    path = tmp_path / name
    write(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UnreadableError, match="Copy it again"):
        frames_of(path)


def test_a_stack_cut_between_pages_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", NOISE, photometric="rgb", compression="zlib")
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        cut = tiff.pages[2].offset
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:cut])
    with pytest.raises(UnreadableError, match="ends early"):
        frames_of(tmp_path / "a.tif")


def png_claiming(width, height):
    content = io.BytesIO()
    Image.fromarray(RGB).save(content, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + content.getvalue()[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    return content.getvalue()[:12] + header + checksum + content.getvalue()[33:]


def test_the_size_limit_lies_above_an_a3_bed_and_is_checked_before_decoding(tmp_path):
    (tmp_path / "a3.png").write_bytes(png_claiming(14_031, 19_843))
    with open_picture(tmp_path / "a3.png") as picture:
        assert picture.tag is None
    (tmp_path / "huge.png").write_bytes(png_claiming(21_000, 20_000))
    tifffile.imwrite(tmp_path / "huge.tif", shape=(21_000, 20_000), dtype=np.uint8)
    for name in ("huge.png", "huge.tif"):
        with pytest.raises(UnreadableError, match="past the limit"), open_picture(tmp_path / name):
            pass


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    kind=st.sampled_from(["TIFF", "PNG", "JPEG", "BMP"]),
    damage=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_damaged_header_is_read_or_refused_with_a_message(tmp_path_factory, kind, damage):
    saved = io.BytesIO()
    Image.fromarray(RGB).save(saved, kind)
    content = bytearray(saved.getvalue())
    for place, value in damage:
        content[place % len(content)] = value
    path = tmp_path_factory.getbasetemp() / "damaged.tif"
    path.write_bytes(content)
    try:
        assert all(rgb.shape[2] == 3 and rgb.dtype == np.uint8 for rgb in frames_of(path))
    except UnreadableError as error:
        assert str(error).endswith(".")
