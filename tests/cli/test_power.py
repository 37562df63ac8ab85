import pandas as pd
from click.testing import CliRunner

from lvoc_app.cli.main import main


def power(*arguments):
    return CliRunner().invoke(main, ["power", *map(str, arguments)])


def test_writes_curves_for_a_studys_design_and_level(tmp_path):
    (study := tmp_path / "study.toml").write_text(
        "[design]\ngroups = [0, 50]\n[plan]\nalpha = 0.01"
    )
    options = ["-n", "8,16", "-n", 12, "--test", "both", "--test", "either", "--simulations", 2]
    options += ["--smallest-effect", 0.02, "--set", "type_sd=0.2", "--workers", 1, "--seed", 7]
    result = power(*options, "--study", study, "-o", folder := tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert (
        "groups of 0%, 50% and 200 transfer trials; two-sided tests at 0.01; seed 7"
        in result.stdout
    )
    assert "EITHER could not be tested" in result.stdout

    table = pd.read_csv(folder / "power.csv")
    assert table["n"].tolist() == [8, 12, 16] * 2
    assert set(table["kind"]) == {"simulated"}
    assumed = pd.read_csv(folder / "assumptions.csv", index_col="name")["value"]
    assert assumed[["both", "wr_control", "type_sd"]].tolist() == [0.02, 0, 0.2]
    figure = (folder / "power.svg").read_text()
    assert all(text in figure for text in ("Simulated data", "False positives", "Not testable"))
    assert (folder / "power.pdf").read_bytes().startswith(b"%PDF")
    assert "smallest effect of interest of 0.02" in (folder / "report.html").read_text()


def test_mistakes_get_a_message_and_write_nothing(tmp_path):
    (fits := tmp_path / "fits.csv").write_bytes(b"\xff\xfe\x00")
    for options, message in (
        (["-n", "30,many"], "'many' is not a valid integer"),
        (["--preset", "published"], "belong to a model"),
        (["--fits", fits], "not a table from lvoc fit"),
    ):
        result = power(*options, "-o", tmp_path / "out")
        assert result.exit_code != 0
        assert message in result.stderr
    assert not (tmp_path / "out").exists()
