import datetime as dt
from collections import Counter

import openpyxl
import pytest

from swarm_assets.errors import UserError
from swarm_assets.sheets.conditions import Seen, read_conditions

PLATES = [("a 1.jpg", 0, 1), ("sub/b.TIF", 0, 1)]
EXPECTED = [
    {"strain": "wild type", "copper_mm": 0.5, "day": "2022-10-14"},
    {"strain": "ΔflgM", "copper_mm": 1500.0, "day": "2022-10-03"},
]
CLEAN = (
    "file,strain,copper_mM,day\na 1.jpg,wild type,0.5,2022-10-14\nsub/b.TIF,ΔflgM,1500,2022-10-03\n"
)
SEMICOLONS = CLEAN.replace(",", ";").replace("0.5", "0,5")


def conditions(folder, text, plates=PLATES, pattern=None):
    (folder / "Samples.CSV").write_text(text, encoding="utf-8", newline="")
    return read_conditions(folder, plates, pattern)


def rows_of(found):
    return [row for colonies in found.values.values() for row in colonies.values()]


def column(folder, heading, *texts):
    rows = "".join(f"{number}.jpg;{text}\n" for number, text in enumerate(texts))
    plates = [(f"{number}.jpg", 0, 1) for number in range(len(texts))]
    found = conditions(folder, f"file;{heading}\n{rows}", plates)
    return [next(iter(row.values()), None) for row in rows_of(found)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace("1500", "1.500"),
        SEMICOLONS.replace("1500", "1\u00a0500,0"),
        "sep=;\r\n" + SEMICOLONS.replace("\n", "\r\n"),
        "\ufeffCopper plates, autumn\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("\n", ",\r"),
        CLEAN.replace("file,strain,copper_mM", "File Name ,STRAIN,Copper (mM)"),
        CLEAN.replace("a 1.jpg", "A 1").replace("sub/b.TIF", "b"),
        CLEAN.replace("sub/b.TIF", r"C:\scans\sub\b.tif"),
        CLEAN.replace("0.5", "500 µM").replace("1500", "1.5M"),
        CLEAN.replace("0.5", "5E-1").replace("1500", "１５００"),
        CLEAN.replace("1500", '"1,500"'),
        CLEAN.replace("2022-10-14", "14/10/2022").replace("2022-10-03", "3/10/2022"),
        CLEAN.replace("2022-10-14", "10/14/22").replace("2022-10-03", "10/3/22"),
        CLEAN.replace("2022-10-14", "14 Oct 2022").replace("2022-10-03", "03.10.2022"),
        CLEAN.replace("2022-10-14", "44848").replace("2022-10-03", "20221003"),
    ],
)
def test_sheet_as_people_save_it_equals_a_clean_one(tmp_path, text):
    found = conditions(tmp_path, text)
    assert rows_of(found) == EXPECTED
    assert not found.notes


@pytest.mark.parametrize("micro", ["\u00b5", "\u03bc", "u"])
def test_a_column_in_micromolar_has_a_name_that_can_be_typed(tmp_path, micro):
    found = conditions(tmp_path, f"file,IPTG ({micro}M)\na 1,50\nb,0.1 mM\n")
    assert rows_of(found) == [{"iptg_um": 50}, {"iptg_um": 100}]


def test_workbook_with_notes_page_offset_table_and_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    page = book.create_sheet()
    page.append([])
    page.append([None, "file", "strain", "dose", "day"])
    page.append([None, "a 1", "wt", 1.125, dt.date(2022, 10, 3)])
    page.append([None, "b", None, "0,5", dt.datetime(2022, 10, 4)])
    page.merge_cells("C3:C4")
    book.save(tmp_path / "samples.xlsx")
    assert rows_of(read_conditions(tmp_path, PLATES, None)) == [
        {"strain": "wt", "dose": 1.125, "day": "2022-10-03"},
        {"strain": "wt", "dose": 0.5, "day": "2022-10-04"},
    ]


def test_text_in_a_workbook_may_have_a_point_for_thousands(tmp_path):
    book = openpyxl.Workbook()
    for row in (["file", "dose"], ["a 1", "12,5"], ["b", "1.500"]):
        book.active.append(row)
    book.save(tmp_path / "samples.xlsx")
    with pytest.raises(UserError, match=r"row 3, dose: “1\.500” may mean 1\.5 or 1500"):
        read_conditions(tmp_path, PLATES, None)


def test_a_damaged_workbook_is_named(tmp_path):
    openpyxl.Workbook().save(path := tmp_path / "samples.xlsx")
    content = bytearray(path.read_bytes())
    content[content.index(b"xl/workbook.xml") + len("xl/workbook.xml")] = 0xFF
    path.write_bytes(content)
    with pytest.raises(UserError, match=r"samples\.xlsx: cannot be read"):
        read_conditions(tmp_path, PLATES, None)


def test_spellings_are_one_label_but_signs_and_digits_are_kept(tmp_path):
    texts = ["copA-gfp", "copA-gfp", "COPA GFP", "Cu+", "Cu-", "Cu", "v1.5", "v15"]
    assert column(tmp_path, "strain", *texts) == ["copA-gfp"] * 3 + texts[3:]
    pasted = ["copA–gfp", "5′UTR", "5’UTR", "Cu−"]
    typed = ["copA-gfp", "5'UTR", "5'UTR", "Cu-"]
    assert column(tmp_path, "strain", *pasted, *typed) == typed * 2


def test_numbered_strains_are_names_and_missing_doses_are_null(tmp_path):
    assert column(tmp_path, "strain", "7002", "1.10", "1.1") == ["7002", "1.10", "1.1"]
    assert column(tmp_path, "dose", "100 uM", "0.1 mM", "n/a", "0") == [0.1, 0.1, None, 0]


def test_dates_that_do_not_show_their_order_are_kept_as_typed(tmp_path):
    assert column(tmp_path, "day", "01/02/2024", "02/02/2024") == ["01/02/2024", "02/02/2024"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file;dose\na 1;1,500\n", r"row 2, dose: “1,500” may mean 1.5 or 1500"),
        ("file,cells\na 1,1.000\nb,10.000\n", "“1.000” may mean 1 or 1000"),
        ("file;dose\na 1;1 mM\nb;2 mg/ml\n", "cannot be turned into"),
        ("file;day\na 1;01/02/2024\nb;2024-02-01\n", "day or the month"),
        ("file,dose\na 1,0,5\n", "row 2: more cells than headings"),
        ("file,dose\na 1,1\nA 1.jpg,2\n", "row 2 and row 3 say different things"),
        ("file,dose,Dose\n", "two columns"),
        ("file,position\na 1,left\n", "whole number"),
        ("plate,dose\n", "no row has the heading file"),
        ("", "no row has the heading file"),
    ],
)
def test_ambiguous_or_faulty_sheet_names_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        conditions(tmp_path, text)


def test_name_shared_by_two_folders_is_not_guessed(tmp_path):
    with pytest.raises(UserError, match=r"may mean x/a\.jpg or y/a\.jpg"):
        conditions(tmp_path, "file,dose\na,1\n", [("x/a.jpg", 0, 1), ("y/a.jpg", 0, 1)])


def test_positions_match_dishes_and_what_is_unmatched_is_named(tmp_path):
    plates = [("bed.tif", 0, 1), ("bed.tif", 0, 2), ("bed.tif", 0, 3)]
    text = "file,position,strain\nbed,2,b\nbed,1,a\nbed,7,c\ngone.tif,,d\n"
    found = conditions(tmp_path, text, plates)
    assert rows_of(found) == [{"strain": "a"}, {"strain": "b"}, {}]
    assert [note.subject for note in found.notes] == [
        "Samples.CSV, row 5 (gone.tif)",
        "Samples.CSV, row 4 (bed.tif has no such position)",
        "bed.tif position 3",
    ]


@pytest.mark.parametrize(
    "pattern",
    [
        "low_res_{strain}_{copper}_Cu_{day}_*",
        "*_{Strain}_{copper}mM_cu_{day}_*.jpg",
        "low_res_{strain}_{copper}_mM_Cu_{day}_*",
    ],
)
def test_pattern_reads_mixed_spellings(tmp_path, pattern):
    names = [
        "low_res_copAGFP_10mM_Cu_20221015_01.jpg",
        "low_res_copAGFP_0.5mM_Cu_2022-10-15_02.JPG",
        "low_res_copAgfp_10_mM_CU_20221014_01.jpg",
        "stray.jpg",
    ]
    found = read_conditions(tmp_path, [(name, 0, 1) for name in names], pattern)
    assert rows_of(found) == [
        {"strain": "copAGFP", "copper": 10, "day": "2022-10-15"},
        {"strain": "copAGFP", "copper": 0.5, "day": "2022-10-15"},
        {"strain": "copAGFP", "copper": 10, "day": "2022-10-14"},
        {},
    ]
    assert found.columns[1].label == "copper (mM)"
    assert [note.subject for note in found.notes if note.problem] == ["stray.jpg"]


def test_real_copper_names_give_two_strains_four_doses_and_two_days(shared_data):
    source = shared_data / "plates" / "copper"
    plates = [(path.name, 0, 1) for path in source.glob("*.jpg")]
    found = read_conditions(source, plates, "*_{strain}_{copper}_Cu_{day}_*")
    assert Counter(tuple(row.values()) for row in rows_of(found)) == {
        (strain, copper_mm, day): 3
        for strain in ("copAGFP", "copAflgM")
        for copper_mm in (0, 10, 25, 50)
        for day in ("2022-10-14", "2022-10-15")
        if (copper_mm, day) != (25, "2022-10-14")
    }


def test_workbook_with_a_stray_cell_in_its_last_row_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["D1048576"] = "file", " "
    book.save(tmp_path / "samples.xlsx")
    with pytest.raises(UserError, match="reaches to row 1048576"):
        read_conditions(tmp_path, PLATES, None)


def test_name_that_splits_two_ways_is_named_not_guessed(tmp_path):
    plates = [("wild_type_10mM.jpg", 0, 1)]
    assert read_conditions(tmp_path, plates, "{strain}_{dose}").notes
    found = read_conditions(tmp_path, plates, "{strain}_{dose}mM")
    assert rows_of(found)[0] == {"strain": "wild_type", "dose": 10}


def test_a_letter_after_a_strains_number_is_no_unit(tmp_path):
    plates = [(f"PAO1_{letter}_37_C_scan_1.jpg", 0, 1) for letter in "ABCD"]
    found = read_conditions(tmp_path, plates, "{strain}_{culture}_{heat}_*")
    assert rows_of(found) == [{"strain": "PAO1", "culture": each, "heat": 37} for each in "ABCD"]


def test_sheet_overrides_pattern_and_folders_can_be_columns(tmp_path):
    plates = [("wt/5.jpg", 0, 1), ("mut/6.jpg", 0, 1)]
    found = conditions(tmp_path, "file,dose\nwt/5,\nmut/6,60\n", plates, "{strain}/{dose}")
    assert rows_of(found) == [
        {"strain": "wt", "dose": 5},
        {"strain": "mut", "dose": 60},
    ]


@pytest.mark.parametrize("pattern", ["plain", "{a", "{a}{b}", "{a}_{A}", "{}_x"])
def test_faulty_pattern_is_refused(tmp_path, pattern):
    with pytest.raises(UserError, match="The pattern"):
        read_conditions(tmp_path, PLATES, pattern)


@pytest.mark.parametrize(
    ("heading", "texts", "values"),
    [
        ("IPTG", ["+", "-", "–", "n/a"], ["+", "-", "-", None]),
        ("medium", ["LB", "NA", "-"], ["LB", "NA", None]),
        ("dose", ["1", "NA", "-"], [1, None, None]),
        ("day", ["Mon", "NA"], ["Mon", None]),
        ("mutant", ["1.1", "1.10"], ["1.1", "1.10"]),
        ("Well no.", ["1E5", "10E4"], ["1E5", "10E4"]),
        ("clone", ["1.2.10", "1.02.2010"], ["1.2.10", "1.02.2010"]),
        ("KO name", ["1.1", "1.10"], ["1.1", "1.10"]),
        ("cells per well", ["1E5", "10E4"], [1e5, 1e5]),
        ("copper", ["0.5", "0.50", "10", "10.0"], [0.5, 0.5, 10, 10]),
    ],
)
def test_a_cell_means_what_it_does_among_its_neighbours(tmp_path, heading, texts, values):
    assert column(tmp_path, heading, *texts) == values


def test_two_spellings_of_a_number_are_never_merged_in_silence(tmp_path):
    with pytest.raises(UserError, match=r"“1\.10” and “1\.1” may be one number or two names"):
        column(tmp_path, "KO", "1.1", "1.10")
    (note,) = conditions(tmp_path, "file,dose\na 1,1.1\nb,1.10\n").notes
    assert note.subject == "“1.10” as “1.1”"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("file,cells\na 1,1.000\nb,1.000.000\n", [1e3, 1e6]),
        ("file,cells\na 1,1.000\nb,0.125\n", [1, 0.125]),
        ("file\tcells\na 1\t1.000\nb\t0,5\n", [1e3, 0.5]),
    ],
)
def test_a_point_is_a_thousands_mark_where_the_column_shows_it(tmp_path, text, values):
    assert [row["cells"] for row in rows_of(conditions(tmp_path, text))] == values


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_text_is_read_as_excel_saves_it(tmp_path, encoding):
    (tmp_path / "samples.tsv").write_bytes("file\tdose (µM)\r\nb\t2\r\n".encode(encoding))
    assert rows_of(read_conditions(tmp_path, PLATES, None)) == [{}, {"dose_um": 2}]


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    old, page = book.active, book.create_sheet("new")
    for each, agar in ((old, 0.02), (page, 0.015)):
        each.append(["file", "agar", "NaCl", "clone"])
        each.append(["b", agar, 0.5, 1.1])
    page["B2"].number_format, page["C2"].number_format = "0.0%", '0.0"%"'
    page["D2"].number_format = "0.00"
    book.save(tmp_path / "samples.xlsx")
    with pytest.raises(UserError, match="“Sheet” and “new” have the same columns"):
        read_conditions(tmp_path, PLATES, None)
    old.sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "samples.xlsx")
    found = read_conditions(tmp_path, PLATES, None)
    assert rows_of(found)[1] == {"agar": 1.5, "nacl": 0.5, "clone": "1.10"}


DISH = ("bed.tif", 0, 2)
SPOTS = (
    "file,position,colony,strain,day,agar\nbed,,,,Mon,\nbed,2,,,,soft\nbed,2,1,wt\nbed,2,2,mut\n"
)


@pytest.mark.parametrize(
    ("seen", "values"),
    [
        (
            Seen(several={DISH}),
            {
                1: {"strain": "wt", "day": "Mon", "agar": "soft"},
                2: {"strain": "mut", "day": "Mon", "agar": "soft"},
            },
        ),
        (Seen(unsure_colonies={DISH}), {None: {"day": "Mon", "agar": "soft"}}),
        (Seen(unsure_position={DISH}), {None: {"day": "Mon"}}),
    ],
)
def test_colonies_get_their_rows_unless_a_number_is_in_doubt(tmp_path, seen, values):
    (tmp_path / "samples.csv").write_text(SPOTS)
    found = read_conditions(tmp_path, [DISH], None, seen)
    assert found.values == {DISH: values}
    assert [note.subject for note in found.notes] == ["bed.tif position 2"] * (None in values)


def test_a_colony_column_with_one_row_a_dish_is_the_colony_that_was_picked(tmp_path):
    (tmp_path / "samples.csv").write_text("file,colony,strain\na 1,3,wt\nb,1,mut\n")
    found = read_conditions(tmp_path, PLATES, None, Seen(several={PLATES[1]}))
    assert rows_of(found) == [{"colony_label": "3", "strain": "wt"}, {}]


def test_a_sheet_under_another_name_or_in_a_subfolder_is_named(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("Samples.xls", "sub/samples.csv"):
        (tmp_path / name).touch()
    notes = read_conditions(tmp_path, PLATES, None).notes
    assert [note.subject for note in notes] == ["Samples.xls", "sub/samples.csv"]


def test_a_pattern_and_a_heading_with_its_unit_are_one_column(tmp_path):
    plates = [("wt_5mM.webp", 0, 1), ("wt_6mM.webp", 0, 1)]
    found = conditions(tmp_path, "file,Copper (µM)\nwt_6mM,600\n", plates, "*_{copper}.webp")
    assert rows_of(found) == [{"copper_um": 5000}, {"copper_um": 600}]


def test_pages_that_are_counted_from_1_do_not_get_their_neighbours_rows(tmp_path):
    pages = [("stack.tif", frame, 1) for frame in range(2)]
    with pytest.raises(UserError, match=r"row 3: stack\.tif has no frame 2\. Frames count from 0"):
        conditions(tmp_path, "file,frame,strain\nstack,1,a\nstack,2,b\n", pages)
    found = conditions(tmp_path, "file,frame,strain\nstack,0,a\nstack,1,b\nstack,2,c\n", pages)
    assert rows_of(found) == [{"strain": "a"}, {"strain": "b"}]
