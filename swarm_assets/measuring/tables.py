"""The tables that measuring publishes."""

from swarm_assets.store.database import Column, Table


def _length(name: str, meaning: str, sql_type: str = "DOUBLE") -> list[Column]:
    return [
        Column(f"{name}_px", sql_type, f"{meaning}, in pixels of the scan."),
        Column(f"{name}_cm", sql_type, f"{meaning}, in cm; null without a scale."),
    ]


def _area(name: str, meaning: str) -> list[Column]:
    return [
        Column(f"{name}_px", "DOUBLE", f"{meaning}, in square pixels of the scan."),
        Column(f"{name}_cm2", "DOUBLE", f"{meaning}, in cm²; null without a scale."),
    ]


def _speed(name: str, meaning: str) -> list[Column]:
    return [
        Column(f"{name}_px_per_h", "DOUBLE", f"{meaning}, in pixels an hour."),
        Column(f"{name}_cm_per_h", "DOUBLE", f"{meaning}, in cm an hour; null without a scale."),
    ]


def _point(name: str, meaning: str) -> list[Column]:
    return [
        Column(f"{name}_x_px", "DOUBLE", f"{meaning}, in pixels from the scan's left."),
        Column(f"{name}_y_px", "DOUBLE", f"{meaning}, in pixels from the scan's top."),
    ]


_EXPERIMENT = Column("experiment", "VARCHAR", "The experiment's id.")
_FILE = Column("file", "VARCHAR", "Path within the experiment's folder, with forward slashes.")
_PLATE = Column("plate_id", "VARCHAR", "The plate: experiment/file#frame.position.")
_POSITION = Column("position", "INTEGER", "The dish's place on the bed, from 1 in reading order.")
_SERIES = Column("series", "VARCHAR", "The film, or the name of a series; null for one picture.")
_RING = Column("ring", "INTEGER", "Ring number, from 1 next to the inoculum spot.")
_DIRECTION = Column("direction_deg", "DOUBLE", "Middle of the 45° sector; 0 is +x and 90 is +y.")
_ANGLES = Column("angles_used", "INTEGER", "Degrees at which both of the ring's boundaries exist.")

PLATES = Table(
    "plates",
    "One row for each dish in each frame.",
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
        *_area("colony_area", "Area of the colony (a lower bound if it reached the rim)"),
        Column("coverage", "DOUBLE", "Share of the visible agar that is colony, from 0 to 1."),
        Column("reached_rim", "BOOLEAN", "Whether the colony touches the end of the visible agar."),
        Column("ring_count", "INTEGER", "Rings found, complete or not."),
        Column("complete_ring_count", "INTEGER", "Rings that go all the way round, off the rim."),
        *_length("max_ring_width", "Largest mean width among the complete rings, if any"),
        Column(
            "boundary_count", "INTEGER", "Commonest count of lines along a ray, with the spot's."
        ),
        *_length("paper_max_ring_width", "Widest ring by the paper's omitted-columns rule"),
        Column("paper_angles_used", "INTEGER", "Degrees that the paper's rule keeps, of 360."),
        *_length("mean_radius", "Mean distance from the inoculum to the colony's edge"),
        *_length("max_radius", "Greatest distance from the inoculum to the colony's edge"),
        *_length("equivalent_radius", "Radius of a disc with the colony's area"),
        *_length("perimeter", "Length of the colony's outline"),
        Column("circularity", "DOUBLE", "4π × area / perimeter²: 1 for a disc, less if lobed."),
        *_length("feret_min", "Narrowest calliper width of the colony"),
        *_length("feret_max", "Widest calliper width of the colony"),
        Column("lopsidedness", "DOUBLE", "Inoculum to centroid, over the equivalent radius."),
        Column("lopsided_direction_deg", "DOUBLE", "Towards the centroid; 0 is +x and 90 is +y."),
        *_point("dish", "Centre of the dish"),
        Column("dish_outer_radius_px", "DOUBLE", "Radius of the dish's outer wall, in pixels."),
        *_point("agar", "Centre of the agar seen clear of the wall"),
        Column("agar_radius_px", "DOUBLE", "Radius of the agar clear of the wall, in pixels."),
        *_area("agar_area", "Area of the agar that is in the picture"),
        *_point("inoculum", "Centre of the inoculum"),
        *_length("inoculum_radius", "Radius of the inoculum spot (0 if none is seen)"),
        Column("px_per_cm", "DOUBLE", "Scale, in pixels per cm; null if it is not known."),
        Column("scale_source", "VARCHAR", "dish_mm or dpi (as stated), file_tag, or null."),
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
RINGS = Table(
    "rings",
    "One row for each ring: the band between two neighbouring boundaries.",
    [
        _PLATE,
        _RING,
        *_length("mean_width", "Mean width over the angles used"),
        *_length("sd_width", "Standard deviation of the width over the angles used"),
        *_length("mean_radius", "Mean radius of the ring's outer boundary"),
        _ANGLES,
        Column("complete", "BOOLEAN", "Whether it goes all the way round without meeting the rim."),
        *_length("paper_mean_width", "Mean width at the angles with the usual boundary count"),
        *_length("paper_sd_width", "Standard deviation of the width at those angles"),
    ],
)
TRACES = Table(
    "traces",
    "One row for each degree at which a line was found.",
    [
        _PLATE,
        Column("trace", "VARCHAR", "inoculum, boundary_1, boundary_2, …, or colony_edge."),
        Column("angle_deg", "INTEGER", "Degrees about the inoculum; 0 is +x and 90 is +y."),
        *_length("radius", "Distance from the inoculum"),
    ],
)
PROFILES = Table(
    "profiles",
    "The radial intensity profile: one row for each band about the inoculum.",
    [
        _PLATE,
        *_length("radius", "Middle of the band"),
        Column("mean_intensity", "DOUBLE", "Mean grey level of the band, from 0 (black) to 1."),
        Column("sd_intensity", "DOUBLE", "Standard deviation of the grey level in the band."),
        Column("colony_share", "DOUBLE", "Share of the band's agar that is colony, from 0 to 1."),
    ],
)
SECTORS = Table(
    "sectors",
    "The colony by direction: one row for each of eight sectors about the inoculum.",
    [
        _PLATE,
        _DIRECTION,
        *_length("mean_radius", "Mean distance to the colony's edge in the sector"),
        *_area("area", "Area of the colony in the sector"),
        Column("reached_rim", "BOOLEAN", "Whether the colony touches the rim in the sector."),
    ],
)
SECTOR_RINGS = Table(
    "sector_rings",
    "One row for each ring in each sector.",
    [
        _PLATE,
        _DIRECTION,
        _RING,
        *_length("mean_width", "Mean width of the ring in the sector"),
        *_length("mean_radius", "Mean radius of its outer boundary in the sector"),
        _ANGLES,
    ],
)
KINETICS = Table(
    "kinetics",
    "One row for each dish of a series. What the frames cannot tell is null.",
    [
        _EXPERIMENT,
        _SERIES,
        _POSITION,
        Column("plate_id", "VARCHAR", "The dish in its last frame, for joining to samples."),
        Column("frames", "INTEGER", "Frames in which the dish was measured."),
        Column("lag_h", "DOUBLE", "Time at which the front first leaves the spot, in hours."),
        *_speed("speed", "Mean speed of the front from the end of the lag until the rim"),
        *_speed("swarming_speed", "Speed of the front while it moves"),
        Column("period_h", "DOUBLE", "One swarming and one consolidation phase, in hours."),
        Column("swarming_h", "DOUBLE", "Length of a swarming phase, in hours."),
        Column("consolidation_h", "DOUBLE", "Length of a consolidation phase, in hours."),
        Column("cycles", "INTEGER", "Cycles of swarming and consolidation seen."),
        Column("time_to_rim_h", "DOUBLE", "Time at which the colony reaches the rim, in hours."),
        Column("time_to_cover_h", "DOUBLE", "Time at which it has covered the agar, in hours."),
        Column("frames_fitted", "INTEGER", "Frames used for the speed, which ends at the rim."),
        Column("notes", "VARCHAR", "Why values are null, joined by '; '."),
        Column("kymograph", "VARCHAR", "Picture of frames (down) by radius; in the data folder."),
    ],
)
PHASES = Table(
    "phases",
    "One row for each phase of a dish's growth.",
    [
        _EXPERIMENT,
        _SERIES,
        _POSITION,
        Column("kind", "VARCHAR", "lag, swarming or consolidation."),
        Column("start_h", "DOUBLE", "Start of the phase, in hours."),
        Column("end_h", "DOUBLE", "End of the phase, in hours."),
        *_length("start_radius", "Radius of the front at the start"),
        *_length("end_radius", "Radius of the front at the end"),
    ],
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

BY_PLATE = (PLATES, RINGS, TRACES, PROFILES, SECTORS, SECTOR_RINGS)
BY_EXPERIMENT = (KINETICS, PHASES, SCANS, REJECTED_FILES)
