import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

import lvoc.ddm
from lvoc.errors import InputError
from lvoc.stats import hierarchical_ddm
from lvoc.stats.diffusion.layout import lay_out
from lvoc.stats.diffusion.likelihood import log_likelihood


def table(rng, n=60):
    who = rng.integers(4, size=n)
    return pd.DataFrame(
        {
            "subj_idx": np.take(["b", "a", "007", "z"], who),
            "between": who % 2 * 20,
            "within": rng.choice(["x", "y", "w"], n),
            "rt": rng.uniform(0.3, 3, n),
            "response": rng.integers(2, size=n),
        },
        index=rng.integers(9, size=n),
    )


def test_names_are_hddms():
    depends_on = {"v": ["between", "within"], "a": "between"}
    names = lay_out(table(np.random.default_rng(0)), depends_on, ("sv", "z"), 0.05).names
    drifts = [f"v({group}.{level})" for group in (0, 20) for level in "wxy"]
    assert names == ["a(0)", "a(20)", *drifts, "t", "z", "sv", "a_std", "v_std", "t_std", "z_std"]


@given(
    depends_on=st.dictionaries(
        st.sampled_from(["v", "a", "t", "z", "sv"]),
        st.lists(st.sampled_from(["between", "within"]), unique=True),
    ),
    outlier=st.sampled_from([0.0, 0.05]),
    seed=st.integers(0, 1000),
)
def test_every_trial_gets_the_parameters_of_its_own_conditions(depends_on, outlier, seed):
    rng = np.random.default_rng(seed)
    data = table(rng)
    layout = lay_out(data, depends_on, ("z", "sv"), outlier)
    values = rng.uniform(0.1, 0.29, (len(layout.subjects), len(layout.names)))
    person = layout.subjects.get_indexer(data["subj_idx"])

    def by_trial(kind):
        levels = data[depends_on.get(kind, [])].astype(str).to_numpy()
        names = [f"{kind}({'.'.join(row)})" if len(row) else kind for row in levels]
        return values[person, [layout.names.index(name) for name in names]]

    v, a, t, z, sv = map(by_trial, ["v", "a", "t", "z", "sv"])
    density = lvoc.ddm.logpdf(data["rt"] - t, data["response"], v, np.exp(a), expit(z), sv**0.5)
    expected = np.bincount(person, np.log((1 - outlier) * np.exp(density) + 0.1 * outlier))
    ours = [
        log_likelihood(layout.model, k, x[layout.model.parent[k]]) for k, x in enumerate(values)
    ]
    np.testing.assert_allclose(ours, expected)


def test_a_timeout_counts_as_the_chance_of_reaching_neither_bound():
    data = pd.DataFrame({"subj_idx": 0, "rt": [0.8, None, 2.5], "response": [1, None, 1]})
    layout = lay_out(data, {}, ("z", "sv"), 0, deadline=2)
    v, z, a, t, sv = 0.7, 0.4, 2.2, 0.3, 0.9
    late = 1 - lvoc.ddm.cdf(2 - t, np.array([True, False]), v, a, z, sv).sum()
    expected = lvoc.ddm.logpdf(0.8 - t, True, v, a, z, sv) + 2 * np.log(late)
    x = np.array([v, logit(z), np.log(a), t, sv**2])
    assert log_likelihood(layout.model, 0, x) == pytest.approx(expected)
    assert layout.notes == ["RTs at or past the deadline, counted as time-outs: 1."]


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({"rt": 800}, {}, "in seconds"),
        ({"rt": [999] + [1] * 299}, {}, "HDDM's code for a missing RT"),
        ({"rt": [999] + [1] * 299}, {"deadline": 3}, "HDDM's code for a missing RT"),
        ({"rt": lambda d: d["rt"].mask(d["subj_idx"] == "z", 700)}, {}, "participant z's median"),
        ({"rt": [np.nan] * 45 + [1] * 255}, {}, "15% of the rows have no rt.*deadline=3"),
        ({}, {"deadline": 3000}, "deadline must be in seconds"),
        ({}, {"deadline": 0.1}, "No rt is below"),
        ({"rt": -1}, {}, "must be positive"),
        ({"rt": np.nan}, {}, "No row"),
        ({"response": -1}, {}, "not -1"),
        ({}, {"depends_on": {"v": "stim"}}, "no column 'stim'"),
        ({}, {"depends_on": {"v": "rt"}}, "not continuous predictors"),
        ({}, {"depends_on": {"sv": "within"}}, "must be in include"),
        ({}, {"include": ("st",)}, "no parameter 'st'"),
        ({}, {"outlier": 1}, "below 1"),
        ({}, {"max_draws": 0}, "at least 16"),
        ({}, {"seed": -1}, "seed"),
        ({}, {"workers": 0}, "workers"),
    ],
)
def test_mistakes_are_named(change, arguments, message):
    with pytest.raises(InputError, match=message):
        hierarchical_ddm(table(np.random.default_rng(0), 300).assign(**change), **arguments)
