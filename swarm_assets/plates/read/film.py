"""MP4, MOV and AVI. The playback rate says nothing about the time between scans, and is ignored."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import av
import numpy as np

from swarm_assets.plates.read.picture import (
    Frames,
    Picture,
    UnreadableError,
    check_length,
    check_size,
    decoding,
)


@contextmanager
def open_film(file: BinaryIO, container_format: str) -> Iterator[Picture]:
    try:
        film = av.open(file, "r", format=container_format, metadata_errors="ignore")
    except (av.FFmpegError, OSError) as error:
        raise UnreadableError("the film ends early or is damaged. Copy it again.") from error

    def decode(wanted: Container[int]) -> Frames:
        for index, frame in enumerate(film.decode(stream)):
            check_size(frame.width, frame.height, index + 1)
            if index in wanted:
                rgb = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                yield index, np.ascontiguousarray(rgb, np.uint8)

    with film:
        if not film.streams.video:
            raise UnreadableError("it holds no pictures.")
        stream = film.streams.video[0]
        with decoding():
            check_size(stream.width, stream.height, stream.frames)
            check_length(file, max((e.pos + e.size for e in stream.index_entries), default=0))
            stream.codec_context.thread_count = 1
        yield Picture(None, decode)
