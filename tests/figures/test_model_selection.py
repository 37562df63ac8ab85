import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.figures.model_selection import model_selection_figure


def test_the_figure_of_models_shows_what_compare_finds():
    fits = pd.DataFrame({"participant": np.repeat([*"abcd"], 2), "model": ["mine", "lvoc"] * 4})
    fits = fits.assign(log_evidence=[0, -9, *[-9, 0] * 3], bic=0, observations=9, status="ok")
    _, frequency, exceedance = model_selection_figure(fits).axes
    totals = lvoc.compare(fits)
    assert [label.get_text() for label in frequency.get_yticklabels()] == ["LVOC", "mine"]
    for axes, column in ((frequency, "frequency"), (exceedance, "protected_exceedance")):
        assert [bar.get_width() for bar in axes.patches] == pytest.approx(totals[column].tolist())
