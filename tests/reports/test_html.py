import numpy as np
import pandas as pd
import pytest

from lvoc.figures.style import new_figure
from lvoc.reports.html import EARLIER_PAGE, MOST_ROWS_SHOWN, Page, cell_text


def test_text_stays_text_in_the_page_and_in_a_spreadsheet(tmp_path):
    page, script = Page("<script>"), "<script>alert(1)</script>"
    page.text(script, lead=script)
    page.table("t", pd.DataFrame({script: [script, "=1+1"], "x": [-1.5, 2]}), script)
    assert "<script" not in page.write(tmp_path).read_text("utf-8")
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == [f"{script},-1.5", "'=1+1,2.0"]


def test_a_long_table_is_cut_on_the_page_and_whole_in_its_file(tmp_path):
    page = Page("Title", simulated=True)
    page.table("long", pd.DataFrame({"x": np.arange(MOST_ROWS_SHOWN + 7) / 7}))
    html = page.write(tmp_path).read_text("utf-8")
    assert "7 more rows" in html
    assert "Simulated data" in html
    saved = pd.read_csv(tmp_path / "long.csv")
    assert saved.iloc[-1].tolist() == [
        pytest.approx((MOST_ROWS_SHOWN + 6) / 7, rel=1e-14),
        "simulated",
    ]


def test_a_new_report_removes_only_the_earlier_ones_files(tmp_path):
    first = Page("First")
    first.figure("old", new_figure(), "A figure.")
    first.attach("stale", pd.DataFrame({"x": [1]}))
    first.attach("input", pd.DataFrame({"x": [1]}))
    first.write(tmp_path)
    (tmp_path / "mine.csv").touch()
    Page("Second").write(tmp_path, spare=[tmp_path / "input.csv"])
    assert {path.name for path in tmp_path.iterdir()} == {"input.csv", "mine.csv", "report.html"}


def test_kept_results_outlive_quick_reports_with_their_page_until_they_are_replaced(tmp_path):
    def write(title, *tables, keep=()):
        page = Page(title)
        for name in tables:
            page.attach(name, pd.DataFrame({"x": [1]}))
        page.write(tmp_path, keep=keep)
        return {path.name for path in tmp_path.iterdir()} - {"report.html"}

    write("Full", "fast", "slow", "stale")
    for _ in range(2):
        assert write("Quick", "fast", keep=["slow*"]) == {"fast.csv", "slow.csv", EARLIER_PAGE}
        assert "<h1>Full" in (tmp_path / EARLIER_PAGE).read_text("utf-8")
    assert write("Full again", "fast", "slow") == {"fast.csv", "slow.csv"}


@pytest.mark.parametrize(
    ("value", "text"),
    [(-0.01234, "−0.0123"), (1234.5678, "1,235"), (7, "7"), (np.True_, "yes"), (np.nan, "")],
)
def test_cells_read_as_print(value, text):
    assert cell_text(value) == text
