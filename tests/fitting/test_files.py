import pandas as pd
import pytest

from lvoc import InputError
from lvoc.fitting.files import read_fits, write_fits

FITS = pd.DataFrame({"participant": ["007", "7", "-1", "=A1"], "model": "sr", "bic": 1.5})


@pytest.mark.parametrize("name", ["fits.csv", "fits.parquet"])
def test_ids_come_back_as_they_were(tmp_path, name):
    write_fits(FITS, tmp_path / name)
    pd.testing.assert_frame_equal(read_fits(tmp_path / name), FITS)


def test_no_id_is_a_formula_in_the_csv_file(tmp_path):
    write_fits(FITS, tmp_path / "fits.csv")
    assert "\n'=A1," in (tmp_path / "fits.csv").read_text()


def test_a_missing_file_or_column_is_named(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_fits(tmp_path / "fits.csv")
    with pytest.raises(InputError, match="no column status"):
        read_fits(FITS, ["model", "status"])


def test_a_file_that_a_spreadsheet_saved_again_keeps_every_digit(tmp_path):
    fits = FITS.assign(bic=-1 / 3, seed=2**60 + 1, digest="12e4", Seed=0.5, note=["a;b", *"cde"])
    saved = fits.to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "fits.csv").write_text(f"My fits\n\n{saved};;;;;;\n", "utf-16")
    pd.testing.assert_frame_equal(read_fits(tmp_path / "fits.csv"), fits, check_exact=True)


def test_an_infinite_score_stays_a_number(tmp_path):
    write_fits(fits := FITS.assign(bic=[1.5, float("inf"), None, 4]), tmp_path / "fits.csv")
    pd.testing.assert_frame_equal(read_fits(tmp_path / "fits.csv"), fits)


def test_a_score_that_is_no_number_is_named(tmp_path):
    write_fits(FITS.assign(bic=[1, 2, "#VALUE!", 4]), tmp_path / "fits.csv")
    with pytest.raises(InputError, match="bic is '#VALUE!', not a number"):
        read_fits(tmp_path / "fits.csv")
