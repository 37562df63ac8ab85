import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lvoc
from lvoc_app.cli.main import main

SHORT = lvoc.Design(mapping_trials=48, transfer_trials=40)


def test_the_command_finds_an_effect_in_a_file_as_a_spreadsheet_saves_it(tmp_path):
    ages = np.arange(20, 68, 4)
    trials = lvoc.simulate("wsls", 12, 0, design=SHORT, nondecision=0.2 + 0.005 * ages)
    trials.to_csv(tmp_path / "trials.csv", index=False)
    people = {"Participant": trials["participant"].unique(), "age": ages, "site": ["None", "b"] * 6}
    pd.DataFrame(people).to_csv(tmp_path / "people.csv", index=False, sep=";", encoding="utf-8-sig")
    files = [tmp_path / "trials.csv", "--people", tmp_path / "people.csv", "-o", tmp_path / "out"]
    fixed = [
        "--fix",
        "drift_controlled=1.06",
        "--fix",
        "drift_automatic=2.41",
        "--fix",
        "lapse=.01",
    ]
    options = ["--model", "wsls", "--predictor", "age", "--predictor", "site", "--seed", 0]
    arguments = ["population", *files, *fixed, *options, "--prior", "threshold=1,4"]
    result = CliRunner().invoke(main, map(str, arguments), catch_exceptions=False)
    assert "simulated" in result.stdout
    assert "wsls in 12 people" in result.stdout
    assert "from site b to site None" in result.stdout
    summary = pd.read_csv(tmp_path / "out" / "population.csv", index_col="name")
    assert summary.loc["nondecision:age", "mean"] == pytest.approx(0.005, abs=0.001)
    assert summary["parameter"].unique().tolist() == ["threshold", "nondecision"]
    assert "Simulated data" in (tmp_path / "out" / "population_effects.svg").read_text()
    lvoc.check_fits(tmp_path / "out" / "population_fits.csv", tmp_path / "trials.csv")
