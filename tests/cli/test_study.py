from click.testing import CliRunner

from lvoc.task.examples import EXAMPLES
from lvoc_app.cli.main import main
from lvoc_app.studies.file import example_study
from lvoc_app.studies.spec import StudySpec


def lvoc_study(*arguments):
    return CliRunner().invoke(main, ["study", *map(str, arguments)])


def test_a_written_file_checks_out_and_is_never_overwritten(tmp_path):
    file = tmp_path / "study.toml"
    assert lvoc_study("-o", file).exit_code == 0
    assert file.read_text(encoding="utf-8") == lvoc_study().output
    checked = lvoc_study(file).output
    assert StudySpec().fingerprint in checked and " payment.bonus_per_point: Choose" in checked
    file.write_text("[plan]\ntarget_size = 300\n[payment]\nfee = 6\nbonus_per_point = 0.001")
    assert "exists" in lvoc_study("-o", file).output
    assert "at most 9.60 USD a person, 2,880.00 for 300" in lvoc_study(file).output
    lvoc_study(file, "-o", tmp_path / "full.toml")
    assert lvoc_study(tmp_path / "full.toml").output == lvoc_study(file).output


def test_every_mistake_is_named(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text("[design]\nmapping_trials = 17\n[plan]\nalpha = 5")
    result = lvoc_study(file)
    assert result.exit_code == 1
    assert "design.mapping_trials: " in result.output and "plan.alpha: " in result.output


def test_a_misspelled_or_misplaced_setting_gets_a_hint(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text("[plan]\ntargetsize = 30\nzzz = 1\n[texts]\nfee = 6\nblind = true")
    assert lvoc_study(file).output.removeprefix("Error: ").splitlines() == [
        "plan.targetsize: there is no such name; did you mean target_size?",
        "plan.zzz: there is no such name",
        "texts.fee: there is no such name here; it belongs under payment",
        "texts.blind: there is no such name here; it belongs at the top, above every heading",
    ]


def test_a_misspelled_command_gets_a_hint():
    result = CliRunner().invoke(main, ["analyse"])
    assert result.exit_code == 2 and "Did you mean analyze?" in result.output


def test_each_example_is_written_and_checks_out(tmp_path):
    for name in EXAMPLES:
        assert name in lvoc_study("--help").output
        assert lvoc_study("--example", name, "-o", tmp_path / name).exit_code == 0
        assert example_study(name).fingerprint in lvoc_study(tmp_path / name).output
    assert "frame (none, box, oval, underline)" in lvoc_study(tmp_path / "cued").output
    assert "5 points, 10 points, 20 points" in lvoc_study(tmp_path / "stakes").output
    assert "choose from paper, stakes" in lvoc_study("--example", "cude").output
