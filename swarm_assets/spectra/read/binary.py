"""Binary formats, each through its own library."""

import io
import logging
import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from swarm_assets.arrays import Array
from swarm_assets.spectra.names import AXIS_FILE
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra, not_raman, on_ascending_axis

_WDF_BLOCK_HEADER_BYTES = 16
_SPC_SHIFT_AXES = ("XRAMANS", "XWAVEN", "XARB")


def read_wdf(path: Path) -> Spectra:
    from renishawWiRE import WDFReader

    class SpectraOnly(WDFReader):
        """Passes over the stage's positions and the photograph, on which sound files can fail."""

        _parse_orgin_list = _parse_wmap = _parse_img = lambda self: None

    _check_wdf_blocks(path)
    with closing(SpectraOnly(path)) as file:
        values = file.spectra.reshape(file.count, file.point_per_spectrum)
        spectra = on_ascending_axis(
            file.xdata, values, laser_nm=file.laser_length, instrument="Renishaw"
        )
    if (unit := file.xlist_unit.name) == "RamanShift":
        return spectra
    return replace(spectra, axis_fault=str(not_raman(f"in the unit “{unit}”")))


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


def read_spc(path: Path) -> Spectra:
    from spc_io import SpcRaw
    from spc_io.low_level.headers.spchdr import SpcHdr

    # It warns of padding. Its high-level class takes quadratic time over a map.
    logging.getLogger("spc_io").setLevel(logging.ERROR)
    content = bytearray(path.read_bytes())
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
    if (unit := str(header.fxtype)) not in _SPC_SHIFT_AXES:
        raise not_raman("in nanometres" if unit == "XNMETR" else f"of the type {unit}")
    if header.ftflgs.TXYXYS:
        axis = _common_axis([part.xarray for part in file.subs])
    elif header.ftflgs.TXVALS:
        axis = file.xarray
    else:
        axis = np.linspace(header.ffirst, header.flast, header.fnpts)
    laser = re.search(rb"(?im)(?:^|\0)laser[^\r\n]*?(\d{3,4}(?:\.\d+)?) ?nm", log)
    return on_ascending_axis(
        axis,
        np.stack([part.yarray for part in file.subs]),
        laser_nm=float(laser[1]) if laser else None,
        instrument=header.fsource.decode("latin-1").strip(),
    )


def read_opus(path: Path) -> Spectra:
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
    return on_ascending_axis(
        raman[0].x,
        raman[0].y,
        laser_nm=1e7 / settings["rlw"] if settings.get("rlw") else None,
        instrument=settings.get("ins", ""),
    )


def read_witec_mat(path: Path) -> Spectra:
    from scipy.io import loadmat

    with path.open("rb") as file:
        variables = loadmat(file, simplify_cells=True).values()
    scans = [v for v in variables if isinstance(v, dict) and {"data", "axisscale"} <= v.keys()]
    if not scans:
        raise UnreadableSpectra("it is no WITec export: no struct has `data` and `axisscale`.")
    axes = []
    for scan in scans:
        axis, unit = scan["axisscale"][-1][:2]
        if not re.search(r"1/cm|cm.?-1", str(unit)):
            raise not_raman("in nanometres" if str(unit) == "nm" else f"in the unit “{unit}”")
        axes.append(axis)
    values = np.vstack([scan["data"].reshape(-1, scan["data"].shape[-1]) for scan in scans])
    return on_ascending_axis(_common_axis(axes), values, instrument="WITec")


def read_npy(path: Path) -> Spectra:
    """An array of (spectrum, point), whose columns follow the axis file beside it."""
    if not path.with_name(AXIS_FILE).exists():
        raise UnreadableSpectra(f"it has no axis. Put {AXIS_FILE} beside it.")
    axis = np.load(path.with_name(AXIS_FILE)).ravel()
    spectra = on_ascending_axis(axis, np.load(path, mmap_mode="r").astype(np.float32))
    return replace(spectra, bare_order=1 if axis[0] < axis[-1] else -1)


def _common_axis(axes: list[Array]) -> Array:
    if not all(np.array_equal(axis, axes[0]) for axis in axes):
        raise UnreadableSpectra("its spectra have different axes. Export each to its own file.")
    return axes[0]
