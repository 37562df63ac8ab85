import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc import Design, InputError, Plan, stats
from lvoc.reports.html import Page
from lvoc.reports.slow_sections import SLOW_SECTIONS
from lvoc.task.columns import MINIMAL
from lvoc.task.examples import example_design

SHORT = Design(mapping_trials=32, transfer_trials=100)


@pytest.fixture(scope="module")
def trials():
    return lvoc.simulate(n=9, seed=0, design=SHORT, threshold=np.linspace(1.7, 2.5, 9))


@pytest.fixture
def quick(tmp_path):
    def analyze(trials, skip=SLOW_SECTIONS, **options):
        return lvoc.analyze(trials, tmp_path / "report", skip=skip, seed=1, workers=1, **options)

    return analyze


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing is most of a quick report's time."""
    monkeypatch.setattr(Page, "figure", lambda *arguments: None)


def text_of(analysis):
    page = analysis.path.read_text("utf-8").split("<body>")[1]
    return re.sub(r"<[^>]*>", " ", page).replace("&#39;", "'")


def test_the_whole_report(trials, quick):
    stages, plan = set(), Plan(models=["lvoc", "wsls"])
    analysis = quick(
        trials, ["population"], plan=plan, progress=lambda stage, done, total: stages.add(stage)
    )
    folder, tables = analysis.path.parent, analysis.tables

    links = set(re.findall(r'(?:href|src)="(?!#|data:)([^"]+)"', analysis.path.read_text("utf-8")))
    assert links | {"report.html"} == {path.name for path in folder.iterdir()}
    assert {f"figure{k}.{form}" for k in range(2, 7) for form in ("svg", "pdf")} <= links
    assert all(
        "Simulated data" in path.read_text("utf-8") for path in folder.glob("figure[2-6].svg")
    )
    assert all(set(table["kind"]) == {"simulated"} for table in tables.values())

    tests = pd.read_csv(folder / "regressions.csv", index_col="test")
    assert tests[["estimate", "p", "bayes_factor", "published_beta"]].notna().all(axis=None)
    assert tests.loc["both", "published_statistic"] == 4.38
    posterior = tables["diffusion"].set_index("parameter")
    assert posterior["rhat"].max() <= 1.01
    assert posterior["ess"].min() >= 400
    assert posterior.loc["t", "mean"] == pytest.approx(0.4, abs=0.1)
    assert posterior.loc["v(0.cn_control)", "mean"] > 0.5  # toward the paying task
    change = tables["diffusion_contrasts"].set_index(["parameter", "lower_group"]).loc["both", 20]
    difference = posterior.loc["v(50.both)", "mean"] - posterior.loc["v(20.both)", "mean"]
    assert (change["mean"], change["published_low"]) == pytest.approx((difference, -0.76))
    checks = tables["predictive_checks"].query("statistic == 'error_rate'")
    assert np.corrcoef(checks["observed"], checks["predicted"])[0, 1] > 0.9
    thresholds = tables["diffusion_contrasts"].query("parameter == 'threshold'")
    assert len(thresholds) == 2
    assert thresholds[["hdi_low", "bayes_factor"]].isna().all(axis=None)
    assert len(stages) > 6

    assert len(tables["participant_fits"]) == 9 * 2
    assert "The most common model is LVOC." in text_of(analysis)
    inside = tables["model_checks"].groupby("model")["inside"].mean()
    assert inside["lvoc"] >= 0.8 > inside["wsls"]
    courses = tables["latent_courses"].query("variable == 'expected_control'")
    control = courses.groupby("trials")["mean"].mean()
    assert control["cn_control"] > control["wr_control"]
    assert set(tables["priors"]["model"]) == {"lvoc", "wsls"}
    assert "We analysed 9: 3 in the 0% group" in text_of(analysis)
    assert "the word decided: naming paid for red and yellow, and reading" in text_of(analysis)

    slow = {name: (folder / name).read_bytes() for name in ("figure6.svg", "participant_fits.csv")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Page, "figure", lambda *arguments: None)
        assert "slow results of an earlier report" in text_of(quick(trials))
    assert slow == {name: (folder / name).read_bytes() for name in slow}


def test_a_sampler_that_does_not_converge_is_announced_first(trials, quick, monkeypatch, undrawn):
    short = partial(stats.hierarchical_ddm, max_draws=16)
    monkeypatch.setitem(vars(stats), "hierarchical_ddm", short)
    analysis = quick(trials.query("group == 20"), skip=["participant-fits"], outlier=0)
    text = text_of(analysis)
    assert text.index("sampler did not converge") < text.index("The flow of participants")
    assert "With one group there is nothing to compare" in text
    assert "group_fit" not in analysis.tables
    assert not analysis.tables["diffusion"]["converged"].any()


TINY = Design(mapping_trials=32, transfer_trials=20)


def test_every_stored_fit_is_checked_against_its_own_trials(quick, undrawn):
    trials = lvoc.simulate("wsls", 4, seed=0, design=TINY)
    own = lvoc.fit(trials, "wsls", seed=7, fixed={"lapse": 0.02}, workers=1)[:-1]
    corrected = trials.assign(rt_ms=trials["rt_ms"] - 50 * (trials["participant"] == "s002"))
    analysis = quick(corrected, ["diffusion"], models="wsls", fits=own)
    fits = analysis.tables["participant_fits"]
    assert fits["seed"].tolist() == [7, 1, 7, 1]
    assert [json.loads(text)["fixed"]["lapse"] for text in fits["settings"]] == [0.02] * 4
    assert "not of these trials for 1 participant (first s002)" in " ".join(analysis.warnings)


def test_stored_fits_without_a_transfer_score_do_not_empty_that_comparison(quick, undrawn):
    trials = lvoc.simulate(n=1, seed=0, design=TINY)
    own = lvoc.fit(trials, "wsls", seed=7, predict_transfer=False)
    totals = quick(trials, ["diffusion"], models=["wsls", "sr"], fits=own).tables[
        "model_comparison"
    ]
    assert totals["transfer_wins"].sum() == 1


def test_a_plan_names_a_researchers_model_and_a_questionnaires_score(quick, undrawn):
    source = f"{Path(__file__).parents[3]}/docs/examples/q_learning.py:QLearner"
    rates = np.linspace(0.05, 0.6, 12)
    design = Design(mapping_trials=64, transfer_trials=20)
    trials = lvoc.simulate(source, 12, seed=0, design=design, learning_rate=rates)
    people = pd.DataFrame({"participant": trials["participant"].unique(), "score": 10 * rates})
    plan = Plan(models=["QLearner"], predictors=["score"])
    analysis = quick(trials, ["diffusion"], plan=plan, models=source, people=people)
    effect = analysis.tables["population"].query("parameter == 'learning_rate'").iloc[-1]
    assert effect["low"] > 0
    assert "--model q_learning.py:QLearner --skip diffusion --people people.csv" in text_of(
        analysis
    )


def test_a_report_that_is_passed_on_names_its_study_and_has_no_links(trials, quick, undrawn):
    analysis = quick(trials.assign(study="my study"))
    assert re.fullmatch(r"my-study-simulated-report-\d{4}-\d\d-\d\d\.html", analysis.file_name)
    assert "cognitive control: my study" in analysis.standalone
    assert analysis.file_name[-15:-5] in analysis.standalone
    assert not re.search(r'href="(?!#|data:)', analysis.standalone)


def test_a_design_with_only_its_own_types_gets_the_plans_contrasts(quick):
    rows = [
        {"type": "easy", "frame": "box", "pays": "wr", "trials": 30},
        {"type": "hard", "frame": "oval", "pays": "cn", "trials": 30},
    ]
    design = Design(groups=[1], blocks=[{"name": "only", "test": True, "stimuli": rows}])
    contrast = {"trials": {"frame": "oval"}, "against": {"trial_type": "easy"}, "outcome": "rt"}
    plan = Plan(contrasts=[{"name": "cost", **contrast}])
    trials = lvoc.simulate(n=8, seed=0, design=design)
    slower = trials.assign(rt_ms=trials["rt_ms"] / 10 + 400 + 200 * (trials["frame"] == "oval"))
    analysis = quick(slower, plan=plan)
    assert analysis.answer[0].startswith("The planned contrast “cost” is supported.")
    assert analysis.tables["planned_contrasts"]["estimate"][0] == pytest.approx(200, abs=50)
    assert "BOTH" not in text_of(analysis)


@pytest.mark.parametrize("name", ["stakes", "within", "cued"])
def test_the_papers_tests_run_on_other_designs(quick, undrawn, name):
    analysis = quick(lvoc.simulate(n=12, seed=0, design=example_design(name)))
    untested = analysis.tables["regressions"].query("p.isna()")["test"].tolist()
    assert untested == ["reward_rate"] * (
        name == "stakes"
    )  # whose groups are offered unequal points
    assert example_design(name).factor in analysis.answer[1]


def perfect(trials, where):
    paying = trials["ink"].where(trials["rewarded_task"] == "cn", trials["word"])
    return trials.assign(response=trials["response"].mask(where, paying), rt_ms=800.0)


DEGENERATE = {
    "one group": (lambda t: t.query("group == 50"), "Only the 50% group has these trials"),
    "one participant": (lambda t: t.query("participant == 's002'"), "With 1 participant"),
    "no transfer": (lambda t: t.query("trial <= 40"), "Nothing can be tested"),
    "partial runs": (lambda t: t.query("trial <= 66"), "not estimable"),
    "nobody finished": (lambda t: t.assign(run_state="active"), "Did not finish"),
    "no errors": (lambda t: perfect(t, t["trial"] > 0), "Separation"),
    "only time-outs": (lambda t: t.assign(response=None, rt_ms=np.nan), "There are no BOTH"),
}


@pytest.mark.parametrize("case", DEGENERATE)
def test_thin_data_gives_a_reason_and_no_confident_answer(trials, quick, case):
    change, reason = DEGENERATE[case]
    analysis = quick(change(trials))
    assert reason in text_of(analysis)
    assert not re.search(r"\b(nan|inf)\b", text_of(analysis))
    assert not any(line.startswith("Errors on BOTH trials") for line in analysis.answer)
    tests = analysis.tables["regressions"]
    assert (tests["note"][tests["p"].isna()] != "").all()


def test_exclusions_and_departures_are_listed_and_reach_the_tests(trials, quick, undrawn):
    marks = trials["participant"].astype(str).map({"s001": "manual", "s002": "restored"})
    log = pd.DataFrame(
        [
            {"action": "opened"},
            {"participant": "s001", "action": "excluded", "reason": "<b>Fire</b> alarm"},
        ]
    )
    analysis = quick(
        trials.assign(exclusion=marks), departures=log, plan=Plan(alpha=0.01), fingerprint="f00d"
    )
    tables = analysis.tables
    assert tables["departures"]["action"].tolist() == ["excluded", "restored"]
    assert tables["flow"].iloc[-1][["started", "manual", "analysed"]].tolist() == [9, 1, 8]
    assert tables["regressions"]["participants"].max() == 8
    assert all(part in text_of(analysis) for part in ("&lt;b&gt;Fire", "f00d", "99% interval"))


def test_a_shuffled_minimal_csv_analyses_as_the_table_it_came_from(quick, tmp_path, undrawn):
    design = SHORT.changed(groups=(10, 40), counterbalance=True)
    trials = lvoc.simulate(n=8, seed=3, design=design)
    trials[list(MINIMAL)].sample(frac=1, random_state=0).to_csv(tmp_path / "t.csv", index=False)
    ours, theirs = quick(trials), quick(tmp_path / "t.csv", design=design)
    assert ours.answer == theirs.answer
    for name in ("regressions", "regressions_rt", "further_tests", "key_use", "stroop_effect"):
        assert ours.tables[name].drop(columns="kind").equals(theirs.tables[name])
    # Each participant's own control keys, whichever colours those are.
    assert ours.tables["key_use"]["pays_on_paid_keys"].tolist() == pytest.approx([0.6, 0.3])
    assert (ours.tables["key_use"]["presses_on_paid_keys"] / [0.6, 0.3]).between(0.5, 1).all()
    assert ours.tables["stroop_effect"]["estimate"][0] > 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"plan": {"alpha": 0.01}}, "plan must be"),
        ({"plan": Plan(models=["mine"]), "skip": ()}, "plan.models: .*--model FILE.py:NAME"),
        ({"predictors": ["age"], "skip": ()}, "predictor 'age'"),
        ({"outlier": 2}, "outlier is a share"),
        ({"skip": "figures"}, "skip takes diffusion"),
        ({"fits": pd.DataFrame({"x": [1]})}, "not a table from lvoc fit"),
        ({"design": Design(groups=(0, 20))}, "group is 50"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(trials, quick, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        quick(trials, **options)
    assert not (tmp_path / "report").exists()
