"""MP4, MOV and AVI. The playback rate says nothing about the time between scans, and is ignored."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import av
import numpy as np

from swarm_assets.plates.read.picture import (
    Frames,
    Picture,
    UnreadableError,
    check_length,
    check_size,
    decoding,
    with_square_pixels,
)
from swarm_assets.plates.read.resolution import pixel_aspect

# Before 19, which needs Python 3.12, a title that is not UTF-8 is an error unless this is given.
_ANY_TITLE: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)


@contextmanager
def open_film(file: BinaryIO, container_format: str) -> Iterator[Picture]:
    try:
        film = av.open(file, "r", format=container_format, **_ANY_TITLE)
    except (av.FFmpegError, OSError) as error:
        raise UnreadableError("the film ends early or is damaged. Copy it again.") from error

    def decode(wanted: Container[int]) -> Frames:
        for index, frame in enumerate(film.decode(stream)):
            check_size(frame.width, frame.height, index + 1)
            if index in wanted:
                rgb = np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
                rgb = np.rot90(with_square_pixels(rgb, aspect), round(frame.rotation / 90))
                yield index, np.ascontiguousarray(rgb)

    with film:
        if not film.streams.video:
            raise UnreadableError("it holds no pictures.")
        stream = film.streams.video[0]
        with decoding():
            codec = stream.codec_context
            check_size(codec.width, codec.height, stream.frames)
            check_length(file, max((e.pos + e.size for e in stream.index_entries), default=0))
            codec.thread_count = 1
            aspect = pixel_aspect(1, float(stream.sample_aspect_ratio or 1))
        yield Picture(None, decode)
