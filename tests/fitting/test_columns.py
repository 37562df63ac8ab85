from pathlib import Path

import pytest

from lvoc import InputError, Parameter
from lvoc.fitting.columns import fit_columns
from tests.fitting.toys import Coins

DOCS = Path(__file__).parents[2] / "docs" / "fitting.md"


def test_a_table_has_the_parameters_of_its_models_only():
    names = [column.name for column in fit_columns(["wsls"])]
    assert {"threshold", "threshold_low", "threshold_high"} <= set(names)
    assert "prior_sd" not in names


def test_a_parameter_cannot_take_a_columns_name():
    class Clashing(Coins):
        parameters = (*Coins.parameters, Parameter("odd_low", "A floor.", 0.5, prior=(0, 1)))

    with pytest.raises(InputError, match="column odd_low already"):
        fit_columns([Clashing])


def test_the_docs_have_every_column():
    text = DOCS.read_text(encoding="utf-8")
    for column in fit_columns([]):
        assert f"| `{column.name}` | {column.meaning} |" in text
