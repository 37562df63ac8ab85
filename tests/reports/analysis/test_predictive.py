import numpy as np
import pandas as pd

import lvoc
from lvoc.progress import silent
from lvoc.reports.analysis.predictive import predictive_checks


def test_the_checks_pass_diffusion_data_and_fail_other_data():
    index = pd.MultiIndex.from_product([[0, 50], range(4), ["both", "neither"], range(60)])
    data = index.to_frame(index=False, name=["group", "person", "trial_type", "trial"])
    drift = np.where(data["trial_type"] == "both", 0.3, 1.0) - data["group"] / 100
    time, upper = lvoc.ddm.sample(drift.to_numpy(), 2.0, seed=0)
    data = data.assign(subj_idx=data["group"] + data["person"], rt=0.4 + time, response=1.0 * upper)
    data.loc[data["rt"] > 3, ["rt", "response"]] = np.nan
    depends_on = {"v": ["group", "trial_type"]}
    fit = lvoc.stats.hierarchical_ddm(
        data, depends_on, outlier=0, deadline=3, seed=0, max_draws=256, workers=1
    )

    assert predictive_checks(fit, data, 0, silent)["inside"].mean() >= 0.85
    slow_errors = data.assign(rt=data["rt"] + 0.5 * (data["response"] == 0))
    checks = predictive_checks(fit, slow_errors, 0, silent)
    assert not checks.query("statistic == 'inconsistent_q50'")["inside"].any()
