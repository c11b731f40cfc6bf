from swarm_assets.measuring.experiments import register_experiment
from swarm_assets.measuring.samples import update_samples
from swarm_assets.measuring.starter_sheet import write_starter_sheet
from swarm_assets.measuring.tables import COLONIES, PLATES
from swarm_assets.store.database import publishing
from swarm_assets_tests.scanned import query

KEYS = ("file", "frame", "series", "colony_count")
PAGES_FILM_AND_SPOTS = [
    ("pages.tif", 0, None, 1),
    ("pages.tif", 1, None, 1),
    ("film.mp4", 0, "film.mp4", 0),
    ("film.mp4", 1, "film.mp4", 1),
    ("spots.jpg", 0, None, 2),
]


def test_each_page_film_and_colony_has_a_row_that_reaches_it(folder):
    (folder.scans / "lab").mkdir()
    experiment = register_experiment(folder, folder.scans / "lab")
    named = {"experiment": "lab", "position": 1}
    plates = [
        named | dict(zip(KEYS, plate, strict=True)) | {"plate_id": f"{plate[0]}#{plate[1]}"}
        for plate in PAGES_FILM_AND_SPOTS
    ]
    with publishing(folder) as database:
        database.replace(PLATES, plates, experiment="lab")
        # A person has renumbered the second.
        database.replace(COLONIES, [{"plate_id": "spots.jpg#0", "colony": n} for n in (1, 3)])
    path = write_starter_sheet(folder, experiment, None)
    header, *rows = path.read_text("utf-8-sig").splitlines()
    assert header == "file,frame,colony,strain,condition,day"
    filled = [row.removesuffix(",,") + strain for row, strain in zip(rows, "ABCDE", strict=True)]
    path.write_text("\n".join([header, *filled]))
    update_samples(folder, experiment)
    assert query(folder, "SELECT plate_id, colony, strain FROM samples ORDER BY ALL") == [
        ("film.mp4#0", 1, "A"),
        ("film.mp4#1", 1, "A"),
        ("pages.tif#0", 1, "B"),
        ("pages.tif#1", 1, "C"),
        ("spots.jpg#0", 1, "D"),
        ("spots.jpg#0", 3, "E"),
    ]
