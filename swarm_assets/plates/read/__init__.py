"""Picture files as 8-bit RGB frames, turned as a viewer shows them, one frame at a time."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from swarm_assets.arrays import ByteArray
from swarm_assets.plates.read.picture import Picture, UnreadableError

__all__ = [
    "SUFFIXES",
    "UNREAD",
    "Picture",
    "UnreadableError",
    "open_picture",
    "read_frames",
    "read_scan",
]

FILM_FORMATS = {".mp4": "mov", ".m4v": "mov", ".mov": "mov", ".avi": "avi"}
SUFFIXES = {
    *(".tif", ".tiff", ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".heic", ".heif"),
    *FILM_FORMATS,
}
# What to do about each kind of file that looks like a picture and is not read.
UNREAD = {
    f".{suffix}": advice
    for suffixes, advice in {
        "arw cr2 cr3 crw dng nef nrw orf pef raf raw rw2 srw": (
            "camera raw files are not read. Export it as TIFF or JPEG."
        ),
        "pdf": "PDF is not read. If it is a scan, export it as TIFF or PNG.",
        "czi gel ims lif lsm nd2 oib oir scn vsi zvi": (
            "this instrument's format is not read. Open it in Fiji and save it as TIFF."
        ),
        "3gp m2ts mkv mpeg mpg mts webm wmv": "this kind of film is not read. Convert it to MP4.",
        "avif gif j2k jp2 jxl pcx pgm pict ppm psd tga xcf": (
            "this format is not read. Save it as TIFF or PNG."
        ),
    }.items()
    for suffix in suffixes.split()
}
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def open_picture(path: Path | str) -> Iterator[Picture]:
    """A file whose header is within the size limits. Nothing is decoded yet."""
    path = Path(path)
    with path.open("rb") as file:
        start = file.read(4)
        if not start:
            raise UnreadableError("the file is empty. Copy it again.")
        file.seek(0)
        if start in _TIFF_STARTS:
            from swarm_assets.plates.read.tiff import open_tiff

            opening = open_tiff(file)
        elif path.suffix.lower() in FILM_FORMATS:
            from swarm_assets.plates.read.film import open_film

            opening = open_film(file, FILM_FORMATS[path.suffix.lower()])
        else:
            from swarm_assets.plates.read.still import open_still

            opening = open_still(file)
        with opening as picture:
            yield picture


def read_frames(path: Path | str, wanted: Container[int]) -> Iterator[tuple[int, ByteArray]]:
    with open_picture(path) as picture:
        yield from picture.frames(wanted)


def read_scan(path: Path | str, frame: int = 0) -> ByteArray:
    """One frame, shaped (height, width, 3)."""
    for _, rgb in read_frames(path, {frame}):
        return rgb
    raise UnreadableError(f"it has no frame {frame}.")
