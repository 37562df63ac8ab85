import pandas as pd
from click.testing import CliRunner

import lvoc
from lvoc_app.cli.main import main


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)])


def test_a_studys_plan_and_fingerprint_reach_the_report(tmp_path):
    trials, study, output = (tmp_path / name for name in ("trials.csv", "study.toml", "out"))
    lvoc.simulate(n=6, seed=0).to_csv(trials, index=False)
    study.write_text("[plan]\nalpha = 0.01\n")
    result = analyze(trials, "-o", output, "--study", study, "--quick", "--seed", 5)
    assert result.exit_code == 0, result.output
    assert "99% interval" in " ".join(result.stdout.split())
    assert result.stdout.startswith("6 simulated participants analysed")
    assert "Warning: With 6 participants" in result.stderr
    settings = pd.read_csv(output / "settings.csv", index_col="setting")["value"]
    assert settings["seed"] == "5"
    assert len(settings["fingerprint of design and plan"]) == 16


def test_a_bad_file_gets_its_message_and_no_folder(tmp_path):
    trials = tmp_path / "trials.csv"
    trials.write_text("participant,group,trial,word,ink,response,rt_ms\na,0,1,pink,teal,red,600\n")
    result = analyze(trials, "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert "Error: trials.csv: row 2: ink is 'teal'" in result.stderr
    assert not (tmp_path / "out").exists()
