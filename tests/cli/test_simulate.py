import pandas as pd
import pytest
from click.testing import CliRunner

import lvoc
from lvoc_app.cli.main import main


def simulate(*arguments):
    return CliRunner().invoke(main, ["simulate", *map(str, arguments)])


@pytest.mark.parametrize("name", ["trials.csv", "trials.parquet"])
def test_the_file_reads_back_as_the_librarys_table(tmp_path, name):
    options = ["-n", 4, "--preset", "published", "--set", "lapse=0.2", "--seed", 1]
    assert simulate(*options, "-o", tmp_path / name).exit_code == 0
    expected = lvoc.simulate(n=4, seed=1, preset="published", lapse=0.2)
    found = lvoc.read_trials(tmp_path / name)[list(expected)]
    pd.testing.assert_frame_equal(found, expected, check_categorical=False)


def test_a_studys_deadline_travels_with_the_file(tmp_path):
    (study := tmp_path / "study.toml").write_text("[design]\ndeadline_ms = 1200\ngroups = [10]\n")
    assert simulate("-n", 1, "--seed", 2, "--study", study, "-o", tmp_path / "t.csv").exit_code == 0
    expected = lvoc.simulate(n=1, seed=2, design=lvoc.Design(deadline_ms=1200, groups=(10,)))
    found = lvoc.read_trials(tmp_path / "t.csv")
    assert lvoc.log_likelihood(found, seed=0) == lvoc.log_likelihood(expected, seed=0)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [("lapse", "NAME=NUMBER"), ("seed=3", "no parameter 'seed'"), ("lapse=2", "from 0 to 1")],
)
def test_a_bad_parameter_is_named_and_nothing_is_written(tmp_path, assignment, message):
    result = simulate("--set", assignment, "-o", tmp_path / "trials.csv")
    assert result.exit_code != 0
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    result = simulate("-o", tmp_path / "trials.xlsx")
    assert result.exit_code != 0
    assert "must end in .csv or .parquet" in result.stderr


@pytest.mark.parametrize(
    ("spread", "expected"), [("usual", True), ("0.2", 0.2), ("threshold=0.3", {"threshold": 0.3})]
)
def test_a_spread_in_a_design_of_ones_own_reads_back(tmp_path, spread, expected):
    study, output = tmp_path / "study.toml", tmp_path / "trials.csv"
    CliRunner().invoke(main, ["study", "--example", "cued", "-o", str(study)])
    options = ["-n", 3, "--seed", 1, "--study", study, "--spread", spread, "-o", output]
    assert simulate(*options).exit_code == 0
    trials = lvoc.simulate(n=3, seed=1, design=lvoc.example_design("cued"), spread=expected)
    assert pd.read_csv(output)["threshold_true"].nunique() == 3
    assert lvoc.log_likelihood(output, seed=0) == lvoc.log_likelihood(trials, seed=0)
