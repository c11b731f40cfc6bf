"""What each further picture costs `swarm measure`, from its file to its rows and overlays."""

import io
import itertools
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from benchmarks.pipeline import drawn_plates, encoded, save_scans
from benchmarks.timing import Step, swarm
from swarm_assets.arrays import ByteArray
from swarm_assets.plates.simulate import draw_scene
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder

# Training never draws these seeds.
FRESH = 3 * 10**6


def as_phone_picture(square: ByteArray) -> ByteArray:
    """12 megapixels, with the grain of a sensor, on which a decoder's time depends."""
    large = cv2.resize(square, (3000, 3000), interpolation=cv2.INTER_CUBIC)
    wide = cv2.copyMakeBorder(large, 0, 0, 500, 500, cv2.BORDER_REPLICATE)
    grain = 2 * np.random.default_rng(0).standard_normal((3000, 4000, 1), np.float32)
    return (wide + grain).clip(0, 255).round().astype(np.uint8)


def as_heic(picture: ByteArray) -> bytes:
    """In tiles, and about as large as a phone's."""
    content, heif = io.BytesIO(), pillow_heif.from_pillow(Image.fromarray(picture))
    heif.save(content, quality=50, tile_size=512, enc_params={"preset": "ultrafast"})
    return content.getvalue()


def heic_decoder_s(content: bytes) -> float:
    start = time.process_time()
    np.asarray(pillow_heif.open_heif(io.BytesIO(content)))
    return time.process_time() - start


def unet_pass_s() -> float:
    import torch

    from swarm_assets.models.paper.ring_unet import RingUnet

    torch.set_num_threads(1)
    network = RingUnet("vgg11").eval()
    with torch.inference_mode():
        start = time.process_time()
        network(torch.rand(1, 1, 1024, 1024))
    return time.process_time() - start


def scenes(count: int, vessels: int, **stated: object) -> list[ByteArray]:
    drawn = (draw_scene(FRESH + number, 1024, **stated) for number in itertools.count())
    fitting = (scene.image for scene in drawn if len(scene.vessels) == vessels)
    return [cv2.resize(image, (1500, 1500)) for image in itertools.islice(fitting, count)]


def further_pictures(scratch: Path, quick: bool) -> Iterator[Step]:
    plates = drawn_plates(1500)[: 2 if quick else None]
    tiffs = [encoded(plate, ".tif") for plate in plates]
    runs = itertools.count()

    def run_s(pictures: list[bytes], suffix: str, count: int, vessels: int = 1) -> float:
        place = scratch / str(next(runs))
        source = save_scans(place / "scans", tiffs[:1], range(1), ".tif")
        save_scans(source, pictures, range(1, count + 1), suffix)
        cost = swarm("measure", source, "--workers", 1, "--data", place / "data")
        found = len(select(DataFolder(place / "data"), "plates", "plate_id")) - 1
        if found != count * vessels:
            print(f"Only {found} of {count * vessels} vessels were timed below.", file=sys.stderr)
        shutil.rmtree(place)
        return cost.cpu_s

    start_s = statistics.median(run_s([], "", 0) for _ in range(1 if quick else 3))

    def each_s(pictures: list[bytes], suffix: str, count: int, vessels: int = 1) -> float:
        count = -(-count // 8) if quick else count
        return (run_s(pictures, suffix, count, vessels) - start_s) / count

    tiff_s, unet_s = each_s(tiffs, ".tif", 100), unet_pass_s()

    def step(work: str, *cpu_s: float) -> Step:
        return Step(work, cpu_s, "; ".join(f"{each / tiff_s:.2f}" for each in cpu_s) + " TIFFs")

    yield Step("A 1500² TIFF", (tiff_s,), f"1/{unet_s / tiff_s:.0f} of a VGG-11 U-Net pass")
    phone = [as_phone_picture(plate) for plate in plates]
    yield step("A 12-megapixel JPEG", each_s([encoded(each) for each in phone], ".jpg", 80))
    heics = [as_heic(each) for each in phone[:2]]
    decoder_s = statistics.median(map(heic_decoder_s, 2 * heics))
    yield step("The same as HEIC; its decoder alone", each_s(heics, ".heic", 20), decoder_s)
    for work, vessels, count, stated in (
        ("Six colonies", 1, 24, {"layout": "close", "colony_count": 6}),
        ("24 wells", 24, 4, {"layout": "wells"}),
    ):
        pictures = scenes(1 if quick else 2, vessels, culture="round", **stated)
        sizes = (pictures, map(as_phone_picture, pictures))
        costs_s = (each_s([*map(encoded, each)], ".jpg", count, vessels) for each in sizes)
        yield step(f"{work}, 1500²; 12 megapixels", *costs_s)
