import contextlib

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from swarm_assets.spectra import read
from swarm_assets.spectra.read.recording import to_spectra
from swarm_assets.spectra.simulate import Variety, draw_culture
from swarm_assets.spectra.spectra import UnreadableSpectra

seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)
AXIS = 600.25 + 12.5 * np.arange(60)
VALUES = (1000 + 37.25 * np.arange(180).reshape(3, 60) % 411).astype(np.float32)
DIALECTS = [(",", "."), (", ", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ".")]


def parse_text(text, axis=None, laser_nm=None):
    return to_spectra(read.parse_text(text), axis, laser_nm)


def table(rows, separator=",", mark="."):
    def cell(value):
        return value if isinstance(value, str) else f"{value:.2f}".replace(".", mark)

    return "\n".join(separator.join(map(cell, row)) for row in rows) + "\n"


def columns(heading=("wavenumber", "a", "b", "c")):
    return [list(heading), *map(list, zip(AXIS, *VALUES, strict=True))]


def assert_read(text, axis=AXIS, values=VALUES):
    spectra = parse_text(text)
    np.testing.assert_allclose(spectra.wavenumbers, axis)
    np.testing.assert_allclose(spectra.intensities, values, rtol=1e-6)
    return spectra


@seeded
@example(
    seed=0,
    count=2,
    points=10,
    dialect=(" ", ","),
    layout="named rows",
    flags=(False,) * 4,
    newline="\n",
)
@given(
    seed=st.integers(0, 1000),
    count=st.integers(1, 12),
    points=st.integers(10, 70),
    dialect=st.sampled_from([*DIALECTS, (" ", ",")]),
    layout=st.sampled_from(["columns", "rows", "named rows", "stacked"]),
    flags=st.tuples(*[st.booleans()] * 4),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_layout_gives_back_what_was_written(
    seed, count, points, dialect, layout, flags, newline
):
    descending, headed, titled, spaced = flags
    rng = np.random.default_rng(seed)
    axis = (300 + np.cumsum(rng.uniform(0.5, 9, points))).round(2)
    values = rng.normal(200, 900, (count, points)).round(2)
    way = slice(None, None, -1 if descending else 1)
    if layout == "columns":
        rows = [["Shift", *(f"s{i}" for i in range(count))]] * headed
        rows += zip(axis[way], *values[:, way], strict=True)
    elif layout == "rows":
        rows = [axis[way], *values[:, way]]
    elif layout == "named rows":
        rows = [["id", *axis[way]], *([f"s{i}", *row[way]] for i, row in enumerate(values))]
    else:
        rows = [["#X", "#Y", "#Wave", "#Intensity"]] * (headed or count == 1)
        for x, row in enumerate(values):
            rows += [(x / 2, 7, *pair) for pair in zip(axis[way], row[way], strict=True)]
    text = "Run of 3 May, by hand\n\n" * titled + table(rows, *dialect)
    assert_read(text.replace("\n", newline * (1 + spaced)), axis, values)


@seeded
@given(
    base=st.sampled_from(
        [
            table(columns()),
            table([AXIS, *VALUES], ";", ","),
            "##TITLE=a\n##FIRSTX=500\n##LASTX=900\n##XYDATA=(X++(Y..Y))\n1A0J5T%UjB2C3D4\n##END=",
        ]
    ),
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 300), st.text('0159.,;-e \t\n"#=JS', max_size=6)),
        min_size=1,
        max_size=4,
    ),
)
def test_damaged_text_is_read_or_refused_but_never_crashes(base, edits):
    for place, length, insert in edits:
        at = int(place * len(base))
        base = base[:at] + insert + base[at + length :]
    with contextlib.suppress(UnreadableSpectra):
        spectra = parse_text(base)
        assert (np.diff(spectra.wavenumbers) > 0).all()
        assert spectra.intensities.shape[1] == len(spectra.wavenumbers)
        assert len(spectra.names) in (0, len(spectra))


AS_SAVED = {
    "index column": table(
        [["", "wavenumber", *"abc"], *([str(i), *r] for i, r in enumerate(columns()[1:]))]
    ),
    "numbered headings": table(columns(["", "0", "1", "2"])),
    "empty columns": table(columns(["Raman shift", "a", "b", "c"])).replace("\n", ",,\n"),
    "footer": table(columns()) + ",,,\nExported by the lab\n",
    "quoted decimal commas": table(
        [[f'"{cell}"' for cell in line.split(";")] for line in table(columns(), ";", ",").split()]
    ),
    "thousands": table(
        [columns()[0], *([f"{v:,.2f}" for v in row] for row in columns()[1:])], "\t"
    ),
    "unsorted": table([columns()[0], *columns()[31:], *columns()[1:31]]),
    "heading again": table([*columns()[:20], columns()[0], *columns()[20:]]),
    "axis repeated": table(
        [["x", "a", "x", "b", "x", "c"], *([x, a, x, b, x, c] for x, a, b, c in columns()[1:])]
    ),
    "horiba map": table(
        [["", "", *AXIS], *([9.5 * i, 2.0, *row] for i, row in enumerate(VALUES))], "\t"
    ),
    "label last": table([[*AXIS, "label"], *([*row, "E. coli"] for row in VALUES)]),
    "tidy": table(
        [
            ["id", "wavenumber", "y"],
            *(
                [n, *p]
                for n, r in zip("abc", VALUES, strict=True)
                for p in zip(AXIS, r, strict=True)
            ),
        ]
    ),
    "axes in pairs": table(
        [
            ["X1", "Y1", "X2", "Y2", "X3", "Y3"],
            *([x, a, x, b, x, c] for x, a, b, c in columns()[1:]),
        ]
    ),
    "with SD and baseline": table(
        [["Raman shift", *"abc", "SD", "Baseline"], *([*r, r[1] / 9, r[0]] for r in columns()[1:])]
    ),
    "empty named columns": table(columns(["Raman shift", *"abc", "Dark"]))
    .replace("5\n", "5,\n")
    .replace("0\n", "0,\n"),
    "long header": "#Setting=\tOff\n" * 40
    + table([["", *AXIS], *([i, *r] for i, r in enumerate(VALUES))], "\t"),
    "ragged last columns": table(
        [
            [*AXIS, "label", "note"],
            [*VALUES[0], "a", ""],
            [*VALUES[1], "b", ""],
            [*VALUES[2], "c", "odd"],
        ]
    ),
    "witec": "//Exported ASCII-File\n[Header]\nXAxisUnit = rel. 1/cm\n[Data]\n"
    + table([["X-Axis", *"abc"], *columns(["rel. 1/cm", *["CCD cts"] * 3])]),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(form):
    assert_read(AS_SAVED[form])


def test_a_table_s_other_columns_describe_its_rows():
    rows = [
        ["id", *AXIS, "class"],
        *([str(7 * i), *row, "ab"[i % 2]] for i, row in enumerate(VALUES)),
    ]
    assert assert_read(table(rows)).columns == {"id": ["0", "7", "14"], "class": ["a", "b", "a"]}


@pytest.mark.parametrize("end", [1, -1])
def test_a_short_first_or_last_row_is_kept(end):
    rows, expected = columns(), VALUES.copy()
    rows[end], expected[2, min(end, 0)] = rows[end][:3], np.nan
    assert_read(table(rows), values=expected)


@pytest.mark.parametrize("heading", ["Wavelength (nm)", ""])
def test_nanometres_are_converted_only_with_a_laser(heading):
    shifts = np.linspace(300, 3000, 60)
    rows = [
        [heading, "counts"],
        *([f"{1e7 / (1e7 / 785 - s):.5f}", v] for s, v in zip(shifts, VALUES[0], strict=True)),
    ]
    with pytest.raises(UnreadableSpectra, match="nanometres"):
        parse_text(table(rows))
    for text, laser_nm in ((table(rows), 785), ("Laser wavelength,785\n" + table(rows), None)):
        np.testing.assert_allclose(parse_text(text, None, laser_nm).wavenumbers, shifts, atol=0.01)


@pytest.mark.parametrize("layout", ["rows", "columns", "class last", "class first", "numbered"])
@pytest.mark.parametrize("given", ["ends", "all"])
def test_bare_numbers_take_the_axis_that_is_given(layout, given):
    axis = np.linspace(600, 1800, 250)
    values = draw_culture(0, 0, 20, axis, Variety(noise=0.01)).round(2)
    classes = np.arange(20) % 2
    rows = {
        "rows": values,
        "columns": values.T,
        "class last": np.column_stack([values, classes]),
        "class first": np.column_stack([classes, values]),
        "numbered": [[*range(250), "label"], *np.column_stack([values, classes])],
    }[layout]
    with pytest.raises(UnreadableSpectra, match="--axis"):
        parse_text(table(rows))
    spectra = parse_text(table(rows), axis[[0, -1]] if given == "ends" else axis)
    np.testing.assert_allclose(spectra.wavenumbers, axis)
    np.testing.assert_allclose(spectra.intensities, values, rtol=1e-6)
    assert len(set(spectra.columns.get("label", ()))) == 2 * (layout not in ("rows", "columns"))


@pytest.mark.parametrize("separator", "\t;,")
def test_a_header_keeps_its_laser_when_a_spreadsheet_saves_it_again(separator):
    assert assert_read(table([["#Laser=", "532"], *columns()], separator)).laser_nm == 532


def test_a_gap_stays_a_gap():
    rows = columns()
    rows[5][2] = "NA"
    expected = VALUES.copy()
    expected[1, 4] = np.nan
    assert_read(table(rows), values=expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(columns(["Wavelength (nm)", *"abc"])), "nanometres"),
        ("XAxisUnit = nm\n" + table(columns()[1:]), "nanometres"),
        (table([[str(i), v] for i, v in enumerate(VALUES[0])]), "count of points"),
        (table([[x + 17000, v] for x, v in zip(AXIS, VALUES[0], strict=True)]), "not Raman"),
        (table([*columns()[:9], [700.0, "oops", 1, 2], *columns()[9:]]), "line 10 has “oops”"),
        (table([*columns()[:9], [700.0, 1, 2, 3, 4], *columns()[9:]]), "line 10 has 5 cells"),
        (table([[str(600 + i), f"{990 + i:,}"] for i in range(20)], "\t"), "decimal comma or a"),
        (table([*columns(), [1350.25, "oops", 1, 2]]), "line 62 has “oops”"),
        (
            table([[str(i), 800 + i / 2, x, a] for i, (x, a, *_) in enumerate(columns()[1:])]),
            "several columns",
        ),
        (table([columns()[0], ["about 590", 1, 2, 3], *columns()[1:]]), "line 2 has “about 590”"),
        (table(columns()[:5]), "too few"),
        ("Notes on the run\nNothing to add\n", "no table"),
    ],
)
def test_what_cannot_be_trusted_is_refused_with_the_cause(text, cause):
    with pytest.raises(UnreadableSpectra, match=cause):
        parse_text(text)


def jcamp(body, form="(X++(Y..Y))", last="690"):
    head = f"##TITLE=t\n##XUNITS=1/CM\n##FIRSTX=600\n##LASTX={last}\n##YFACTOR=0.5\n##NPOINTS=10"
    return f"{head}\n##XYDATA={form}\n{body}\n##END=\n"


@pytest.mark.parametrize(
    "body",
    [
        "600 10 25 40 40 40\n650 -5 -5 -5 20 19",
        "600+10+25+40+40+40-5-5-5+20+19",
        "600A0B5D0U\n650eUB0A9",
        "600A0J5T%T\n640D0m5%TK5j\n690A9",
        "600A0J5D0D0D0e%TB0j",
    ],
    ids=["plain", "packed", "squeezed", "differences with checks", "mixed"],
)
def test_jcamp_forms_decode_to_the_same_values(body):
    expected = np.array([[10, 25, 40, 40, 40, -5, -5, -5, 20, 19]]) / 2
    assert_read(jcamp(body), np.arange(600, 700, 10), expected)


def test_jcamp_with_decimal_commas():
    body = "\n".join(f"{600 + 10 * i},5, {i},25" for i in range(10))
    text = jcamp(body, "(XY..XY)", last="690,5")
    assert_read(text, np.arange(600, 700, 10) + 0.5, [(np.arange(10) + 0.25) / 2])


@pytest.mark.parametrize("body", ["600A0J5T%T\n640D1m5%TK5j", "600 1 2 3 4 5 6 7 8 9"])
def test_jcamp_that_fails_its_own_checks_is_refused(body):
    with pytest.raises(UnreadableSpectra, match=r"check value|states 10 points"):
        parse_text(jcamp(body))
