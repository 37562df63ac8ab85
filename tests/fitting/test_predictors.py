"""A table of people, as people really save one."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lvoc import InputError
from lvoc.fitting.predictors import people_table

TRIALS = pd.DataFrame({"participant": ["007", "7", "Zoë", "p4"], "group": [0, 20, 50, 0]})
CLEAN = "participant,anxiety,drug\n007,40.5,None\n7,-1.25,b\nZoë,,None\np4,1200,b\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, predictors=("anxiety", "drug", "group")):
        (file := tmp_path / "people.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return people_table(TRIALS, file, predictors)

    return read


def test_numbers_labels_and_the_trials_own_columns_are_joined_by_id(read):
    table = read(CLEAN)
    np.testing.assert_array_equal(table["anxiety"], [40.5, -1.25, np.nan, 1200])
    assert table["drug"].tolist() == ["None", "b", "None", "b"]
    assert table["drug"].cat.categories.tolist() == ["b", "None"]
    assert table["group"].tolist() == [0, 20, 50, 0]


@pytest.mark.parametrize(
    "content",
    [
        GERMAN.encode("cp1252"),
        "Participant data for the first wave\n\n" + GERMAN,
        "Participant,,\n,,\n" + CLEAN + ",,\n",
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("participant,anxiety", " Participant ,ANXIETY").replace("p4", "P4 "),
        CLEAN.replace("1200", '"1,200"').replace(",,", ",NA,"),
        CLEAN + "p9,3,b\n",
    ],
    ids=["decimal commas", "title", "padded title", "utf-16", "case", "thousands", "a stranger"],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    pd.testing.assert_frame_equal(read(content), read(CLEAN))


def test_a_workbook_reads_as_the_clean_file(read, tmp_path):
    book = openpyxl.Workbook()
    rows = [["007", 40.5, "None"], [7, -1.25, "b"], ["Zoë", None, "None"], ["p4", 1200, "b"]]
    for row in [["Scores"], [], ["participant", "anxiety", "drug"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "people.xlsx")
    pd.testing.assert_frame_equal(read((tmp_path / "people.xlsx").read_bytes()), read(CLEAN))


def test_a_category_of_numbers_stays_labels_in_its_own_order():
    people = TRIALS.assign(dose=pd.Categorical([10, 2, 2, 10], [10, 2]))[::-1]
    dose = people_table(TRIALS, people, ["dose"])["dose"]
    assert (dose.tolist(), dose.cat.categories.tolist()) == ([10, 2, 2, 10], [10, 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("anxiety", "stai"), "no column anxiety.*'stai'"),
        (CLEAN.replace("participant", "id"), "no column participant"),
        (CLEAN.replace("1200", "none"), "row 5: anxiety is 'none', not a number"),
        (CLEAN.replace("p4", "zoë"), "row 5: Zoë is in the table twice"),
        (CLEAN.replace("1200,b", "1200,B"), "several ways: b, B"),
        ("participant;anxiety;drug\n7;12,500;a\np4;3;b\n", "row 2: .* could mean 12.5 or 12500"),
        ("participant,anxiety,drug\nx,1,a\n", "none of the trials' participants"),
    ],
)
def test_a_mistake_is_named_with_its_file(read, content, message):
    with pytest.raises(InputError, match=f"people.csv: .*{message}"):
        read(content)


def test_a_predictor_that_nobody_has_is_not_called_constant(read):
    with pytest.raises(InputError, match="none of these participants has a value of anxiety"):
        read("participant,anxiety,drug\n7,,a\np4,NA,b\n")


def test_a_predictor_that_the_trials_lack_asks_for_a_table():
    with pytest.raises(InputError, match="give a table of people"):
        people_table(TRIALS, None, ["anxiety"])
