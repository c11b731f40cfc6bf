"""Binary formats, each through its own library."""

import io
import logging
import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from swarm_assets.arrays import Array
from swarm_assets.spectra.read import headers
from swarm_assets.spectra.read.recording import NANOMETRES, PIXELS, SHIFT, Recording
from swarm_assets.spectra.spectra import UnreadableSpectra

_WDF_BLOCK_HEADER_BYTES = 16
_WDF_UNITS = {"RamanShift": SHIFT, "Nanometre": NANOMETRES}
_SPC_UNITS = {"XRAMANS": SHIFT, "XWAVEN": SHIFT, "XARB": "", "XNMETR": NANOMETRES, "XDIODE": PIXELS}
_OTHER_SPC_VERSIONS = {b"L": "big-endian", b"M": "old"}


def read_wdf(path: Path) -> Recording:
    from renishawWiRE import WDFReader

    class SpectraOnly(WDFReader):
        """Passes over the stage's positions and the photograph, on which sound files can fail."""

        _parse_orgin_list = _parse_wmap = _parse_img = lambda self: None

    _check_wdf_blocks(path)
    # Made in two steps, since the library leaves a damaged file open when it raises.
    with ExitStack() as opened:
        file = SpectraOnly.__new__(SpectraOnly)
        opened.callback(lambda: hasattr(file, "file_obj") and file.file_obj.close())
        WDFReader.__init__(file, path)
        values = file.spectra.reshape(file.count, file.point_per_spectrum)
        unit = _WDF_UNITS.get(name := file.xlist_unit.name, f"in the unit “{name}”")
        return Recording(
            file.xdata, values, unit, laser_nm=file.laser_length, instrument="Renishaw"
        )


def _check_wdf_blocks(path: Path) -> None:
    """The library never returns from a block of length 0, as in a file that is being copied."""
    position, size = 0, path.stat().st_size
    with path.open("rb") as file:
        while position + _WDF_BLOCK_HEADER_BYTES <= size:
            file.seek(position + 8)
            length = int.from_bytes(file.read(8), "little")
            if not length:
                raise ValueError(f"an empty block at byte {position}")
            position += length


def read_spc(path: Path) -> Recording:
    from spc_io import SpcRaw
    from spc_io.low_level.headers.spchdr import SpcHdr

    # It warns of padding. Its high-level class takes quadratic time over a map.
    logging.getLogger("spc_io").setLevel(logging.ERROR)
    content = bytearray(path.read_bytes())
    if version := _OTHER_SPC_VERSIONS.get(bytes(content[1:2])):
        raise UnreadableSpectra(
            f"it is in the {version} SPC format, which is not read. Export it as text."
        )
    # It looks for the log straight after the data, so it is shown a file without one.
    header = SpcHdr.from_buffer(content)
    log = content[header.flogoff :] if header.flogoff else b""
    if header.flogoff and not any(log):
        raise ValueError("its log is missing")
    header.flogoff, header.fnsub = 0, max(header.fnsub, 1)
    file = SpcRaw.from_bytes_io(io.BytesIO(content))
    if not header.ftflgs.TMULTI:
        # A single spectrum's scale is in the main header.
        file.subs[0].header.subexp = header.fexp
    unit = _SPC_UNITS.get(str(header.fxtype), f"of the type {header.fxtype}")
    if header.ftflgs.TALABS:
        unit = headers.unit_of(header.fcatxt.decode("latin-1")) or unit
    if header.ftflgs.TXYXYS:
        axis = common_axis([part.xarray for part in file.subs])
    elif header.ftflgs.TXVALS:
        axis = file.xarray
    else:
        axis = np.linspace(header.ffirst, header.flast, header.fnpts)
    laser = re.search(rb"(?im)(?:^|\0)laser[^\r\n]*?(\d{3,4}(?:\.\d+)?) ?nm", log)
    return Recording(
        np.asarray(axis, float),
        np.stack([part.yarray for part in file.subs]),
        unit,
        laser_nm=float(laser[1]) if laser else None,
        instrument=header.fsource.decode("latin-1").strip(),
    )


def read_opus(path: Path) -> Recording:
    from brukeropus import read_opus as open_opus

    file = open_opus(str(path))
    if not file.is_opus:
        raise ValueError("it has no OPUS header")
    blocks = [getattr(file, key) for key in file.all_data_keys]
    raman = [block for block in blocks if "raman" in block.label.lower()]
    if not raman:
        held = ", ".join(block.label for block in blocks) or "no spectrum"
        raise UnreadableSpectra(f"not Raman: it holds {held}.")
    settings = dict(file.params.items())
    return Recording(
        raman[0].x,
        raman[0].y,
        SHIFT,
        laser_nm=1e7 / settings["rlw"] if settings.get("rlw") else None,
        instrument=settings.get("ins", ""),
    )


def common_axis(axes: list[Array]) -> Array:
    if not all(np.array_equal(axis, axes[0]) for axis in axes):
        raise UnreadableSpectra("its spectra have different axes. Export each to its own file.")
    return axes[0]
