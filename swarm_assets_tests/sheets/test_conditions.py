import datetime as dt
from collections import Counter

import openpyxl
import pytest

from swarm_assets.errors import UserError
from swarm_assets.sheets.conditions import read_conditions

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


def column(folder, heading, *texts):
    rows = "".join(f"{number}.jpg;{text}\n" for number, text in enumerate(texts))
    plates = [(f"{number}.jpg", 0, 1) for number in range(len(texts))]
    found = conditions(folder, f"file;{heading}\n{rows}", plates)
    return [next(iter(row.values()), None) for row in found.values.values()]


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
    assert list(found.values.values()) == EXPECTED
    assert not found.notes


@pytest.mark.parametrize("micro", ["\u00b5", "\u03bc", "u"])
def test_a_column_in_micromolar_has_a_name_that_can_be_typed(tmp_path, micro):
    found = conditions(tmp_path, f"file,IPTG ({micro}M)\na 1,50\nb,0.1 mM\n")
    assert list(found.values.values()) == [{"iptg_um": 50}, {"iptg_um": 100}]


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
    assert list(read_conditions(tmp_path, PLATES, None).values.values()) == [
        {"strain": "wt", "dose": 1.125, "day": "2022-10-03"},
        {"strain": "wt", "dose": 0.5, "day": "2022-10-04"},
    ]


def test_spellings_are_one_label_but_signs_and_digits_are_kept(tmp_path):
    texts = ["copA-gfp", "copA-gfp", "COPA GFP", "Cu+", "Cu-", "Cu", "v1.5", "v15"]
    assert column(tmp_path, "strain", *texts) == ["copA-gfp"] * 3 + texts[3:]


def test_numbered_strains_are_names_and_missing_doses_are_null(tmp_path):
    assert column(tmp_path, "strain", "7002", "1.10", "1.1") == ["7002", "1.10", "1.1"]
    assert column(tmp_path, "dose", "100 uM", "0.1 mM", "n/a", "0") == [0.1, 0.1, None, 0]


def test_dates_that_do_not_show_their_order_are_kept_as_typed(tmp_path):
    assert column(tmp_path, "day", "01/02/2024", "02/02/2024") == ["01/02/2024", "02/02/2024"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file;dose\na 1;1,500\n", r"row 2, dose: “1,500” may mean 1.5 or 1500"),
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
    assert list(found.values.values()) == [{"strain": "a"}, {"strain": "b"}, {}]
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
    assert list(found.values.values()) == [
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
    assert Counter(tuple(row.values()) for row in found.values.values()) == {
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
    assert found.values[plates[0]] == {"strain": "wild_type", "dose": 10}


def test_sheet_overrides_pattern_and_folders_can_be_columns(tmp_path):
    plates = [("wt/5.jpg", 0, 1), ("mut/6.jpg", 0, 1)]
    found = conditions(tmp_path, "file,dose\nwt/5,\nmut/6,60\n", plates, "{strain}/{dose}")
    assert list(found.values.values()) == [
        {"strain": "wt", "dose": 5},
        {"strain": "mut", "dose": 60},
    ]


@pytest.mark.parametrize("pattern", ["plain", "{a", "{a}{b}", "{a}_{A}", "{}_x"])
def test_faulty_pattern_is_refused(tmp_path, pattern):
    with pytest.raises(UserError, match="The pattern"):
        read_conditions(tmp_path, PLATES, pattern)
