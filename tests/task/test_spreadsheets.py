import pandas as pd
import pytest

from lvoc.task.spreadsheets import as_text_in_spreadsheets, without_apostrophe


@pytest.mark.parametrize(
    ("typed", "saved"), [("=1+1", "'=1+1"), ("a;=1", "a;'=1"), ("007", "007"), ("a-b", "a-b")]
)
def test_a_formula_is_saved_as_text_and_reads_back(typed, saved):
    assert as_text_in_spreadsheets(pd.DataFrame({"id": [typed]}))["id"].tolist() == [saved]
    assert without_apostrophe(saved) == typed


def test_nul_never_reaches_a_csv_file():
    table = pd.DataFrame({"text": ["a\0b", None], "kind": pd.Categorical(["\0", "x"])})
    written = as_text_in_spreadsheets(table).to_csv(index=False, lineterminator="\n")
    assert written == "text,kind\na\ufffdb,\ufffd\n,x\n"
