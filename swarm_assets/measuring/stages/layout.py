"""Numbering dishes by their place in the layout, checked against the sheet and other pictures."""

from collections.abc import Iterator

from swarm_assets.measuring.series import Track, arrange
from swarm_assets.measuring.stages.scans import Inputs
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.views import Located
from swarm_assets.plates.numbering import Bed, number_beds
from swarm_assets.plates.tracking import by_position, whole_bed


def numbered_tracks(
    inputs: Inputs, located: dict[str, Located], doubts: dict[str, str]
) -> Iterator[Track]:
    """Each dish through its series, under its place in the layout. `doubts` flag whole files."""
    scans, expected = {scan.file: scan for scan in inputs.listing.scans}, inputs.expected
    groups, beds = [], []
    for name, moments in arrange(inputs.experiment, inputs.timeline, located):
        moments = [moment for moment in moments if located[moment.file].frames]
        frames = [located[moment.file].frames[moment.frame] for moment in moments]
        files = {moment.file for moment in moments}
        dishes, indices = whole_bed([[found.dish for found in frame] for frame in frames])
        groups.append((name, moments, frames, files, indices))
        beds.append(Bed(dishes, expected.positions(files), expected.names_all(files)))

    for group, bed, placing in zip(groups, beds, number_beds(beds), strict=True):
        name, moments, frames, files, indices = group
        positions = [[placing.positions[index] for index in frame] for frame in indices]
        flags = (placing.flag,) if placing.flag else ()
        # Accepting an outline does not say that the dish has the right row of the sheet.
        lasting = bool(bed.named) and not placing.sure
        of_files = tuple(doubts[file] for file in files if file in doubts)
        for position, track in by_position(frames, positions).items():
            named = tuple(sorted(expected.colonies(files, position)))
            yield [
                StoredPlate(
                    inputs.caches,
                    inputs.model,
                    inputs.experiment.id,
                    scans[moments[index].file],
                    moments[index].frame,
                    position,
                    found,
                    located[moments[index].file].tag,
                    name,
                    moments[index].hours,
                    moments[index].step,
                    expected_colonies=inputs.experiment.colonies,
                    named_colonies=named,
                    flags=of_files if lasting else flags + of_files,
                    lasting_flags=flags if lasting else (),
                )
                for index, found in track.items()
            ]
