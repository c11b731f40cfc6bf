"""The tables that measuring publishes. Measured columns are declared where they are computed."""

import re
from collections.abc import Iterable

from swarm_assets.plates.features import Features, Profile
from swarm_assets.plates.kinetics import Kinetics, Phase
from swarm_assets.plates.quantities import Declared, Quantity, Unit, declared_in
from swarm_assets.plates.rings import Ring
from swarm_assets.plates.sectors import Sector, SectorRing
from swarm_assets.store.database import Column, Table

_SQL_TYPES = {float: "DOUBLE", int: "INTEGER", bool: "BOOLEAN", str: "VARCHAR"}
_UNIT_WORDS = {
    Unit.NONE: {"px": ""},
    Unit.HOURS: {"px": ", in hours"},
    Unit.LENGTH: {"px": ", in pixels of the scan", "cm": ", in cm"},
    Unit.AREA: {"px": ", in square pixels of the scan", "cm": ", in cm²"},
    Unit.SPEED: {"px": ", in pixels an hour", "cm": ", in cm an hour"},
}


def _columns(quantities: Iterable[Declared]) -> list[Column]:
    """A length, an area or a speed comes twice: in pixels, and in cm."""
    return [
        Column(
            each.column("cm" if length_unit == "cm" else "px"),
            _SQL_TYPES[each.kind],
            f"{each.quantity.definition}{words}{'; null without a scale' * (length_unit == 'cm')}"
            f"{'. A lower bound at the rim' * each.quantity.bounded}.",
        )
        for each in quantities
        for length_unit, words in _UNIT_WORDS[each.quantity.unit].items()
    ]


def _scaled(name: str, definition: str, unit: Unit = Unit.LENGTH) -> list[Column]:
    return _columns([Declared(name, float, Quantity(definition, unit))])


def _point(name: str, meaning: str) -> list[Column]:
    return [
        Column(f"{name}_x_px", "DOUBLE", f"{meaning}, in pixels from the scan's left."),
        Column(f"{name}_y_px", "DOUBLE", f"{meaning}, in pixels from the scan's top."),
    ]


_OF_DISH = _columns(each for each in declared_in(Features) if each.quantity.of_dish)
_OF_COLONY = _columns(each for each in declared_in(Features) if not each.quantity.of_dish)
_INOCULUM = [
    *_point("inoculum", "Centre of the colony, about which it is traced"),
    *_scaled("inoculum_radius_px", "Radius of the inoculum spot, if one is seen"),
]
_EXPERIMENT = Column("experiment", "VARCHAR", "The experiment's id.")
_FILE = Column("file", "VARCHAR", "Path within the experiment's folder, with forward slashes.")
_PLATE = Column("plate_id", "VARCHAR", "The plate: experiment/file#frame.position.")
_POSITION = Column("position", "INTEGER", "The dish's place on the bed, from 1 in reading order.")
_SERIES = Column("series", "VARCHAR", "The film, or the name of a series; null for one picture.")
COLONY = Column("colony", "INTEGER", "The colony, from 1 in reading order of the centres.")

PLATES = Table(
    "plates",
    "One row for each dish in each frame. What describes one colony is null if it has several.",
    [
        _PLATE,
        _EXPERIMENT,
        _FILE,
        Column("frame", "INTEGER", "Page or frame of the file, in stored order from 0."),
        _POSITION,
        _SERIES,
        Column("step", "INTEGER", "The frame's place in its series in time order, from 0."),
        Column("hours", "DOUBLE", "Time of the frame, in hours; null unless it was given."),
        Column("status", "VARCHAR", "ok; review, if it has any flag; failed, with no numbers."),
        Column("flags", "VARCHAR", "Reasons to look at the plate, joined by '; '; null if none."),
        Column("excluded", "VARCHAR", "A person's reason to leave the plate out; null if kept."),
        Column("vessel", "VARCHAR", "round, square, well, or none if no rim is in the picture."),
        Column("colony_count", "INTEGER", "Colonies on the dish; null for ordinary plating."),
        *_OF_DISH,
        *_OF_COLONY,
        *_point("dish", "Centre of the dish"),
        Column("dish_outer_radius_px", "DOUBLE", "Radius, or half the long side, of the wall."),
        *_point("agar", "Centre of the agar seen clear of the wall"),
        Column("agar_radius_px", "DOUBLE", "Radius of the agar clear of the wall, in pixels."),
        *_INOCULUM,
        Column("px_per_cm", "DOUBLE", "Scale, in pixels per cm; null if it is not known."),
        Column("scale_source", "VARCHAR", "dish_mm, dpi, px_per_mm, ruler, file_tag or null."),
        Column("model", "VARCHAR", "The model and version that segmented the plate."),
        Column("doubt", "DOUBLE", "How unsure the model is, from 0 to 1."),
        Column("corrected", "BOOLEAN", "Whether a person changed the dish, centre or any line."),
        Column("accepted", "BOOLEAN", "Whether a person looked at the plate and accepted it."),
        Column("overlay", "VARCHAR", "Picture for checking by eye; a path in the data folder."),
        Column(
            "thumbnail", "VARCHAR", "Small picture with the outline; a path in the data folder."
        ),
        Column("result_key", "VARCHAR", "Hash of all that the plate's rows were computed from."),
    ],
)
COLONIES = Table(
    "colonies",
    "One row for each colony of each plate.",
    [
        _PLATE,
        COLONY,
        *_scaled("area_px", "Area of the colony, as colony_area in plates", Unit.AREA),
        *_OF_COLONY,
        *_INOCULUM,
        Column("touches_neighbour", "BOOLEAN", "Whether it has met another colony."),
        *(column for column in _OF_DISH if column.name == "reached_rim"),
    ],
)
RINGS = Table(
    "rings",
    "One row for each ring: the band between two neighbouring boundaries.",
    [_PLATE, COLONY, *_columns(declared_in(Ring))],
)
TRACES = Table(
    "traces",
    "One row for each degree at which a line was found.",
    [
        _PLATE,
        COLONY,
        Column("trace", "VARCHAR", "inoculum, boundary_1, boundary_2, …, or colony_edge."),
        Column("angle_deg", "INTEGER", "Degrees about the inoculum; 0 is +x and 90 is +y."),
        *_scaled("radius_px", "Distance from the inoculum"),
    ],
)
PROFILES = Table(
    "profiles",
    "The radial intensity profile: one row for each band about the inoculum.",
    [_PLATE, COLONY, *_columns(declared_in(Profile))],
)
SECTORS = Table(
    "sectors",
    "The colony by direction: one row for each of eight sectors about the inoculum.",
    [_PLATE, COLONY, *_columns(declared_in(Sector))],
)
SECTOR_RINGS = Table(
    "sector_rings",
    "One row for each ring in each sector.",
    [_PLATE, COLONY, *_columns([declared_in(Sector)[0], *declared_in(SectorRing)])],
)
KINETICS = Table(
    "kinetics",
    "One row for each colony of each dish of a series. What the frames cannot tell is null.",
    [
        _EXPERIMENT,
        _SERIES,
        _POSITION,
        COLONY,
        Column("plate_id", "VARCHAR", "The dish in its last frame, for joining to samples."),
        Column("frames", "INTEGER", "Frames in which it was measured."),
        *_columns(declared_in(Kinetics)),
        Column("notes", "VARCHAR", "Why values are null, joined by '; '."),
        Column("kymograph", "VARCHAR", "Picture of frames (down) by radius; in the data folder."),
    ],
)
PHASES = Table(
    "phases",
    "One row for each phase of a colony's growth.",
    [_EXPERIMENT, _SERIES, _POSITION, COLONY, *_columns(declared_in(Phase))],
)
SCANS = Table(
    "scans",
    "One row for each picture file that was read.",
    [
        _EXPERIMENT,
        _FILE,
        Column("sha256", "VARCHAR", "SHA-256 of the file's content."),
        Column("size_bytes", "BIGINT", "Size of the file, in bytes."),
        Column("modified_ns", "BIGINT", "When it was last changed, in nanoseconds since 1970."),
        Column("frames", "INTEGER", "Frames in the file; 0 if it was rejected."),
        Column("tag_dpi", "DOUBLE", "The file's resolution tag, in dots per inch, true or not."),
    ],
)
REJECTED_FILES = Table(
    "rejected_files",
    "One row for each picture file that gave no plate.",
    [_EXPERIMENT, _FILE, Column("reason", "VARCHAR", "The cause, and the way out.")],
)

BY_PLATE = (PLATES, COLONIES, RINGS, TRACES, PROFILES, SECTORS, SECTOR_RINGS)
BY_EXPERIMENT = (KINETICS, PHASES, SCANS, REJECTED_FILES)


def in_pixels(name: str) -> str:
    """The column that one in cm is worked out from; any other's own name."""
    return re.sub(r"(?<!_per)_cm2?", "_px", name)
