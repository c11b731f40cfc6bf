"""Which dish and which colony a row is about, and what is left unknown."""

import math

import numpy as np
import pytest
import tifffile
from PIL import Image

from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.options import settle_experiment
from swarm_assets.measuring.publish import publish
from swarm_assets.measuring.samples import load_samples, update_samples
from swarm_assets.measuring.stages import list_plates
from swarm_assets.measuring.stages.dishes import find_dishes
from swarm_assets.measuring.stages.features import measure_plates
from swarm_assets.measuring.stages.masks import segment_plates
from swarm_assets.measuring.stages.scans import list_inputs
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.numbering import UNSURE_POSITION
from swarm_assets.plates.simulate import Growth, Look, draw_bed, draw_plate
from swarm_assets.store.workers import Pool
from swarm_assets_tests.plates.drawing import colonies_at
from swarm_assets_tests.scanned import OPTIONS, query

LOOK = Look(dpi=90)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)
    return path.parent


def bed(*radii_cm, columns=2):
    growths = [radius and Growth(edges_cm=(radius,)) for radius in radii_cm]
    return draw_bed(growths, LOOK, columns=columns).image


def plates_of(folder, experiment):
    return list_plates(folder, load_experiment(folder, experiment))


def draw_colonies(folder, stored, discs_cm):
    """As a person would, each as (x, y, radius) from the middle of the dish."""
    plate, middle_px = stored.plate(), np.append(stored.dish.centre_px, 0)
    found = colonies_at(plate, middle_px + np.array(discs_cm) * stored.scale.px_per_cm)
    Corrections(folder).save(
        stored.correction_key, Correction().with_growth(plate, found), label=""
    )


def measure(folder, source, **options):
    """As the command does, without its history and its report."""
    experiment = settle_experiment(folder, source, **{"dish_mm": 90} | options)
    found = find_dishes(list_inputs(folder, experiment), pool := Pool(0))
    publish(measure_plates(segment_plates(found, pool), pool))
    update_samples(folder, experiment)


def conditions(folder):
    """Each colony's rounded radius, and its strain."""
    columns = "experiment, plate_id, colony, colonies.mean_radius_cm"
    rows = query(folder, f"SELECT {columns} FROM colonies JOIN plates USING (plate_id)")
    return sorted(
        (
            round(radius_cm),
            load_samples(folder, experiment).of_colony(plate_id, colony).get("strain"),
        )
        for experiment, plate_id, colony, radius_cm in rows
    )


def test_a_missing_dish_gives_its_name_to_no_other(folder):
    source = save(folder.scans / "bed" / "a.bmp", bed(1, None, 2, 3))
    rows = (f"a.bmp,{position},{name}" for position, name in enumerate("ABCD", start=1))
    (source / "samples.csv").write_text("\n".join(["file,position,strain", *rows]))
    measure(folder, source)
    assert all("found 3 dishes" in flags for (flags,) in query(folder, "SELECT flags FROM plates"))
    assert conditions(folder) == [(1, "A"), (2, "C"), (3, "D")]


def test_unsure_positions_take_no_condition_until_the_vessels_are_mended(folder):
    source = save(folder.scans / "row" / "a.bmp", bed(1, 2, 3, columns=3))
    (source / "samples.csv").write_text("file,position,strain\na.bmp,1,A\na.bmp,2,B\na.bmp,3,C")
    measure(folder, source, model="classical")
    first, second, _ = plates_of(folder, "row")
    store, plate = Corrections(folder), second.plate()
    store.change_marks(first.sha256, lambda marks: marks.deleting(first.dish), label="")
    store.save(
        second.correction_key, Correction().accepting(plate, second.segmentation()), label=""
    )

    measure(folder, source)
    assert conditions(folder) == [(2, None), (3, None)]
    assert all(UNSURE_POSITION in flags for (flags,) in query(folder, "SELECT flags FROM plates"))

    store.change_marks(first.sha256, lambda marks: marks.adding(first.dish), label="")
    measure(folder, source)
    assert conditions(folder) == [(1, "A"), (2, "B"), (3, "C")]
    assert query(folder, "SELECT DISTINCT status FROM plates") == [("ok",)]


def test_colonies_have_rows_of_their_own_and_plating_has_no_numbers(folder, swarm):
    bare = Growth(edges_cm=(), spot_radius_cm=0)
    source = save(folder.scans / "lab" / "two.bmp", draw_plate(bare, LOOK).image)
    save(source / "plating.bmp", draw_plate(bare, Look(ordinary_colonies=80)).image)
    measure(folder, source)
    of_dish = "SELECT colony_count, colony_area_cm2, diameter_cm FROM plates ORDER BY file"
    assert query(folder, of_dish) == [(None, None, None), (0, 0, 0)]
    assert query(folder, "FROM colonies") == []

    (source / "plating.bmp").unlink()
    draw_colonies(folder, plates_of(folder, "lab")[1], [(-2, 0, 1), (1.5, 0, 1.6)])
    swarm(folder, "measure", source, "--colonies", "3")
    assert query(folder, "SELECT flags FROM plates")[0][0].startswith(
        "colonies found: 2, expected: 3"
    )
    assert query(folder, of_dish)[0] == (2, pytest.approx(math.pi * 3.56, rel=0.02), None)
    edges = """SELECT colony, diameter_cm, avg(radius_cm) FROM colonies
        JOIN traces USING (plate_id, colony) WHERE trace = 'colony_edge' GROUP BY ALL ORDER BY 1"""
    assert np.array(query(folder, edges)) == pytest.approx(
        np.array([(1, 2, 1), (2, 3.2, 1.6)]), 0.02
    )

    for names, attached in (("ABC", [None, None]), ("AB", ["A", "B"])):
        rows = (f"two.bmp,{colony},{name}" for colony, name in enumerate(names, start=1))
        (source / "samples.csv").write_text("\n".join(["file,colony,strain", *rows]))
        measure(folder, source)
        assert [strain for _, strain in conditions(folder)] == attached


def test_each_colony_of_a_series_has_its_own_kinetics(folder):
    hours, source = range(5), folder.scans / "lapse"
    for hour in hours:
        save(source / f"t{hour}.bmp", draw_bed([Growth(edges_cm=())], LOOK, frame=hour).image)
    measure(folder, source, pattern="t{hours}", model="classical")
    for hour, stored in zip(hours, plates_of(folder, "lapse"), strict=True):
        draw_colonies(folder, stored, [(-1.8, 0, 0.3 + 0.1 * hour), (1.8, 0, 0.3 + 0.3 * hour)])
    measure(folder, source)
    rows = query(folder, "SELECT colony, speed_cm_per_h, kymograph FROM kinetics ORDER BY 1")
    assert [row[:2] for row in rows] == [(1, pytest.approx(0.1, 0.1)), (2, pytest.approx(0.3, 0.1))]
    assert len({(folder.root / row[2]).read_bytes() for row in rows}) == 2


def test_a_stack_of_different_plates_is_no_series(folder, swarm):
    radii_cm, offsets_cm = (2.6, 1.5, 3.2), ((0.3, 0), (-0.3, 0.2), (0, -0.3))
    pages = [
        draw_plate(Growth(edges_cm=(radius,), offset_cm=offset), LOOK, seed=seed).image
        for seed, (radius, offset) in enumerate(zip(radii_cm, offsets_cm, strict=True))
    ]
    (source := folder.scans / "stack").mkdir()
    tifffile.imwrite(source / "plates.tif", np.stack(pages), photometric="rgb")
    assert "show different dishes" in swarm(folder, "measure", source, *OPTIONS).output
    rows = query(folder, "SELECT series, mean_radius_cm, overlay FROM plates ORDER BY frame")
    assert [row[:2] for row in rows] == [(None, pytest.approx(r, rel=0.03)) for r in radii_cm]
    assert len({row[2] for row in rows}) == 3
    measure(folder, source, latest_first=False)
    assert query(folder, "SELECT DISTINCT series FROM plates") == [("plates.tif",)]
