import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from lvoc.errors import InputError
from lvoc.stats import linear


def test_a_colon_makes_a_product(rows):
    by_hand = linear(rows.assign(both=rows["x"] * rows["frequency"]), "rt", ["x", "both"])
    assert linear(rows, "rt", ["x", "x:frequency"]).test("x:frequency") == by_hand.test("both")


def test_text_is_coded_against_its_first_level(rows):
    fit = linear(rows.assign(group=rows["frequency"].astype(str)), "rt", "group")
    means = rows.groupby("frequency")["rt"].mean()
    assert fit.terms == ("Intercept", "group[20]", "group[50]")
    np.testing.assert_allclose(fit.estimates, means - [0, means[0], means[0]])


def test_rows_with_an_empty_value_are_left_out_and_counted(rows):
    fit = linear(rows.assign(x=rows["x"].astype("Float64").mask(rows.index < 7)), "rt", ["x"])
    assert fit.test("x") == linear(rows[7:], "rt", ["x"]).test("x")
    assert fit.notes == ("Rows left out for an empty value: 7.",)


def test_mistakes_in_names_are_explained(rows):
    with pytest.raises(InputError, match=r"no column 'z'.*who, frequency"):
        linear(rows, "rt", ["x:z"])
    with pytest.raises(InputError, match=r"no term 'z'.*Intercept, x"):
        linear(rows, "rt", ["x"]).test("z")
    with pytest.raises(InputError, match="720 different values"):
        linear(rows.assign(label=rows["rt"].astype(str)), "rt", ["label"])
    with pytest.raises(InputError, match="names a column twice"):
        linear(rows, "rt", ["x:x"])


def test_a_slope_nested_in_conditions_has_one_coefficient_for_each(shared):
    fit = linear(pd.read_csv(shared / "data/faults/nested_slopes.csv"), "rt", ["cong", "cong:soa"])
    assert fit.terms == ("Intercept", "cong[inc]", "cong[con]:soa", "cong[inc]:soa")
    np.testing.assert_allclose(fit.estimates, [596.9, 82.1, 104.4, 102.8], atol=0.05)


FORMULAS = [
    *("a + a:x", "a:x", "x + a:x", "a + b + a:b", "a + a:b", "b + a:b", "x + flag:x", "flag:x"),
    *("a + x + b + a:x + a:b + x:b + a:x:b", "a + b + a:b + a:b:x", "flag + flag:a", "a:x + x + a"),
]
# R gives these a redundant column and drops one, so only the fitted model is comparable.
REDUNDANT_IN_R = ["a:b", "x + a:b:flag", "a:x + b:x"]


def test_formulas_are_coded_as_in_r(rows, tmp_path, missing):
    if not shutil.which("Rscript"):
        missing("R is not installed; add it with: apt-get install r-base-core")
    rng = np.random.default_rng(0)
    data = rows.assign(a=rng.choice(list("pqr"), 720), b=rng.choice(list("uv"), 720))
    data["flag"] = rng.random(720) < 0.5
    data.to_csv(tmp_path / "rows.csv")
    script = """d <- read.csv("rows.csv"); d$flag <- d$flag == "True"
    for (f in commandArgs(TRUE)) {
      m <- lm(paste("rt ~", f), d); cat(sprintf("%.12g", c(logLik(m), na.omit(coef(m)))), "\\n")
    }"""
    formulas = FORMULAS + REDUNDANT_IN_R
    lines = subprocess.check_output(["Rscript", "-e", script, *formulas], cwd=tmp_path, text=True)
    for formula, line in zip(formulas, lines.splitlines(), strict=True):
        fit, (likelihood, *estimates) = (
            linear(data, "rt", formula.split(" + ")),
            map(float, line.split()),
        )
        assert (fit.log_likelihood, len(fit.terms)) == pytest.approx((likelihood, len(estimates)))
        if formula in FORMULAS:
            assert sorted(fit.estimates) == pytest.approx(sorted(estimates)), formula


def test_true_and_false_keep_their_columns_name(rows):
    data = rows.assign(late=rows["x"] > 0)
    assert linear(data, "rt", ["late"]).terms == ("Intercept", "late")
