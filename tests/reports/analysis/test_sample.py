import pandas as pd
import pytest

import lvoc
from lvoc import InputError, Plan
from lvoc.reports.analysis.sample import select

STRICT = Plan(max_one_task_rate=0.5)  # excludes every one of these agents


@pytest.fixture(scope="module")
def trials():
    return lvoc.simulate(n=6, seed=0, preset="published")


def by_run(trials, **columns):
    codes = trials["participant"].cat.codes
    return trials.assign(**{name: pd.Series(each)[codes].array for name, each in columns.items()})


def statuses(sample):
    return sample.participants["status"].tolist()


def test_the_plan_is_applied_to_data_from_elsewhere(trials):
    assert statuses(select(trials, None, None, None)) == ["analysed"] * 6
    sample = select(trials, None, STRICT, None)
    assert statuses(sample) == ["rule"] * 6
    assert sample.trials.empty


def test_an_exports_decisions_stand_and_the_plan_judges_only_unfinished_runs(trials):
    export = by_run(
        trials,
        exclusion=["rule", "manual", "restored", None, None, None],
        run_state=["finished"] * 4 + ["active", "screened_out"],
    )
    sample = select(export, None, STRICT.changed(include_unfinished=True), None)
    assert statuses(sample) == ["rule", "manual", "analysed", "analysed", "rule", "screened_out"]
    assert set(sample.trials["participant"]) == {"s003", "s004"}
    assert "would exclude 1 participant whom the export includes" in " ".join(sample.warnings)
    assert "excluded or restored 2 runs" in " ".join(sample.warnings)


def test_people_and_agents_are_never_pooled(trials):
    mixed = by_run(trials, kind=["agent", "live", "live", "pilot", "agent", "agent"])
    sample = select(mixed, None, None, None)
    assert (sample.participants["participant"].tolist(), sample.simulated) == (
        ["s002", "s003"],
        False,
    )
    assert "also hold 1 pilot run and 3 agent runs" in sample.warnings[0]
    assert select(mixed, "agent", None, None).simulated
    with pytest.raises(InputError, match="no runs of the kind imported"):
        select(mixed, "imported", None, None)


def test_a_fingerprint_vouches_only_for_its_own_plan(trials):
    export = trials.assign(plan=Plan(alpha=0.01).as_cell())
    export.attrs["fingerprint"] = "abc"
    carried = select(export, None, None, None)
    assert (carried.plan.alpha, carried.fingerprint) == (0.01, "abc")
    assert select(export, None, Plan(), None).fingerprint is None
    assert "not the pre-registered" in select(export, None, Plan(), "def").warnings[0]


def test_a_look_before_the_planned_size_is_marked(trials):
    assert "The plan stops at 300" in select(trials, None, Plan(target_size=300), None).warnings[0]


def test_a_csv_carries_its_whole_plan(trials, tmp_path):
    plan = Plan(alpha=0.005, max_timeout_rate=0.25, target_size=300, last_day="2030-01-31")
    trials.assign(plan=plan.as_cell()).to_csv(tmp_path / "trials.csv", index=False)
    assert select(lvoc.read_trials(tmp_path / "trials.csv"), None, None, None).plan == plan


def test_two_plans_are_not_mixed(trials):
    mixed = trials.assign(plan=[f"alpha=0.0{1 + (group > 0)}" for group in trials["group"]])
    with pytest.raises(lvoc.InputError, match="different plans"):
        select(mixed, None, None, None)
