import pandas as pd
import pytest
from click.testing import CliRunner

import lvoc
from lvoc_app.cli.main import main


@pytest.fixture
def trials(tmp_path):
    table = lvoc.simulate("wsls", 2, seed=0)
    table["participant"] = table["participant"].cat.rename_categories(["007", "=1+1"])
    table.to_csv(tmp_path / "trials.csv", index=False)
    return tmp_path / "trials.csv"


def fit(*arguments):
    return CliRunner().invoke(main, ["fit", *map(str, arguments)])


def test_writes_the_librarys_fits_and_compares_them(trials):
    output = trials.with_name("fits.csv")
    result = fit(trials, "--model", "wsls", "--model", "sr", "--seed", 1, "-o", output)
    assert "Totals over 2 participants" in result.stderr
    assert "simulated" in result.stderr
    found = pd.read_csv(output)
    assert found["participant"].tolist() == ["007", "007", "'=1+1", "'=1+1"]
    expected = lvoc.fit(lvoc.read_trials(trials), ["wsls", "sr"], seed=1)
    assert list(found) == list(expected)
    pd.testing.assert_series_equal(found["bic"], expected["bic"])
    best = lvoc.compare(expected).iloc[0]
    row = f"{best.model} {best.log_evidence:,.0f} {best.wins} {best.frequency:.0%} "
    assert row in " ".join(result.stderr.split())


def test_the_trials_are_never_replaced(trials):
    before = trials.read_bytes()
    assert "own input" in fit(trials, "-o", trials).stderr
    assert trials.read_bytes() == before


def test_a_bad_table_leaves_earlier_fits_alone(trials):
    trials.write_text("participant,trial\na,1\n")
    (output := trials.with_name("fits.csv")).write_text("earlier")
    assert "there is no column group" in fit(trials, "-o", output, "--force").stderr
    assert output.read_text() == "earlier"
    assert len(list(trials.parent.iterdir())) == 2


def test_a_studys_plan_marks_whom_it_excludes(tmp_path):
    trials = lvoc.simulate(n=2, seed=0, lapse=[0, 0.9])
    trials.to_csv(tmp_path / "trials.csv", index=False)
    (tmp_path / "study.toml").write_text("[plan]\nmax_other_key_rate = 0.2")
    files = [tmp_path / "trials.csv", "--study", tmp_path / "study.toml", "-o", tmp_path / "f.csv"]
    CliRunner().invoke(main, map(str, ["fit", *files, "--model", "wsls"]), catch_exceptions=False)
    assert pd.read_csv(tmp_path / "f.csv")["exclusion"].fillna("").tolist() == ["", "rule"]
