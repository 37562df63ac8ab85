"""A researcher's model: the checks that it shares with ours, and what its mistakes say."""

from pathlib import Path

import numpy as np
import pytest

import lvoc
from lvoc import InputError
from lvoc.models import BUILT_IN, LVOC, check_model, resolve

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
Q_LEARNER, FORGETTING = f"{EXAMPLES}/q_learning.py:QLearner", f"{EXAMPLES}/forgetting.py:Forgetting"

SOUND = """import numpy as np
import lvoc
from lvoc.models import DIFFUSION, among, diffusion, either

GAIN = 2.0

def toward_ink(control):
    return GAIN * (2 * control - 1)

class Mine(lvoc.Model):
    parameters = (lvoc.Parameter("rate", "A rate.", 0.3, 0, 1, prior=(0, 1)), *DIFFUSION)
    state = {"paid": np.full(8, 0.5), "tired": 0}

    def choose(state, p, trial):
        return either(state.paid[trial.ink])

    def respond(state, p, trial, control):
        return diffusion(toward_ink(control) - state.tired, p)

    def learn(state, p, trial, control):
        worked = control == trial.paid
        state.paid[trial.ink] += p.rate * (0.05 + 0.9 * worked - state.paid[trial.ink])
"""


def written(folder, old="", new=""):
    assert old in SOUND
    (file := folder / "mine.py").write_text(SOUND.replace(old, new))
    return f"{file}:Mine"


@pytest.mark.parametrize("model", [*BUILT_IN, Q_LEARNER, FORGETTING], ids=lambda m: m[-12:])
def test_every_model_passes_the_checks(model):
    assert len(check_model(model)) == 7


class Miscounted(LVOC):
    """Its likelihood takes the threshold for greater than its simulator does."""

    def scores(self, values, *others):
        values = values.copy()
        values["threshold"] *= 1.15
        return super().scores(values, *others)


class Idle(LVOC):
    parameters = (lvoc.Parameter("unused", "Nothing.", 0.5, prior=(0, 1)), *LVOC.parameters)


@pytest.mark.parametrize(
    ("model", "message"), [(Miscounted, "simulator disagree"), (Idle, "unused has no effect")]
)
def test_the_checks_catch_a_faulty_model(model, message):
    with pytest.raises(InputError, match=message):
        check_model(model)


def test_the_checks_catch_a_time_out_that_counts_as_the_last_key(tmp_path):
    model = written(tmp_path, SOUND.splitlines()[21], "        state.paid[trial.response] = p.rate")
    with pytest.raises(InputError, match=r"line 22: .*trial.response is -1 on a time-out"):
        check_model(model)


def test_a_signal_that_reaches_learning_unannounced_is_refused(tmp_path):
    leak = """state.tired = control
        return diffusion(control, p)

    def learn(state, p, trial):
        worked = state.tired"""
    start, end = SOUND.index("return diffusion"), SOUND.index(" == trial.paid")
    source = written(tmp_path, SOUND[start:end], leak)
    with pytest.raises(InputError, match=r"line 21: .* learn must take `control`"):
        lvoc.log_likelihood(lvoc.simulate(n=1, seed=0), source)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("GAIN = 2.0", "GAIN = (2.0", 5, "never closed"),
        ("0.3, 0, 1,", "3, 0, 1,", 11, "rate must be from 0 to 1, not 3"),
        ("def learn(state", "def learn(self, state", 20, "must be a static method that takes"),
        ('"tired": 0', '"tired": {}', 10, "tired must be a number or an array"),
        (
            "return GAIN",
            "return np.random.normal() * GAIN",
            8,
            "cannot follow these random numbers",
        ),
        (
            "return diffusion(",
            "state.tired += 1; return diffusion(",
            17,
            "must not add to the state",
        ),
        ("p.rate", "p.rat", 22, "rat is not among the model's parameters"),
        ("return GAIN", "return GAIM", 8, "NameError: name 'GAIM' is not defined"),
        ("either(state.paid[trial.ink])", "either(state.paid[trial.number])", 15, "IndexError"),
        ("either(state.paid[trial.ink])", "either(3 * state.paid[0])", 14, "chances from 0 to 1"),
        (
            "diffusion(toward_ink(control) - state.tired, p)",
            "0.5",
            17,
            "respond must return diffusion",
        ),
        ("worked = control", "worked = np.ma.sum(control)", 21, "cannot be compiled"),
        ("def learn(", "def update(", 20, "update would never run"),
        ("worked = control", 'worked = (trial.ink == "red") * control', 21, "never equal a name"),
        ("return GAIN *", 'return GAIN * ("box" != control.cue2) *', 8, "never equal a name"),
        ("trial.paid", "trial.reward", 21, "reward is not in a trial, which has .* points, paid"),
        ("[trial.ink])", "[trial.response])", 15, "response is not known before the response"),
        ("worked = control", "p.rate = worked = control", 21, "read-only"),
    ],
)
def test_a_mistake_is_reported_at_the_researchers_line(tmp_path, old, new, line, message):
    with pytest.raises(InputError, match=rf"mine.py, line {line}: .*{message}"):
        lvoc.log_likelihood(lvoc.simulate(n=1, seed=0), written(tmp_path, old, new), particles=16)


def test_a_method_that_a_step_calls_is_no_stray(tmp_path):
    learn = "def learn(state, p, trial, control):"
    calling = f"{learn}\n        Mine.update(state, p, trial, control)\n\n    def update{learn[9:]}"
    assert list(resolve(written(tmp_path, learn, calling)).steps) == ["choose", "respond", "learn"]


def test_a_file_without_a_class_name_or_a_class_with_arguments_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"mine.py:NAME; the file has Mine$"):
        resolve(written(tmp_path).removesuffix(":Mine"))
    with pytest.raises(InputError, match="A model needs no __init__"):
        resolve(written(tmp_path, "    state =", "    def __init__(self, rate): ...\n    state ="))


def test_a_mistake_that_only_some_values_meet_names_them(tmp_path):
    model = written(tmp_path, "either(state.paid[trial.ink])", "either(2 * p.rate)")
    with pytest.raises(InputError, match=r"chances from 0 to 1.*\nThis was with rate = 0.7,"):
        lvoc.simulate(model, n=400, seed=0, rate=[0.3] * 380 + [0.7] * 20)


def test_an_edit_to_a_constant_changes_the_digest_and_is_never_served_from_the_cache(tmp_path):
    drifts, digests = [], []
    for gain in ("2.0", "3.0", "2.0  # as before"):
        model = resolve(written(tmp_path, "2.0", gain))
        drifts.append(lvoc.simulate(model, n=1, seed=0)["drift"].max())
        digests.append(model.digest)
    assert drifts == [2, 3, 2]
    assert digests[0] == digests[2] != digests[1]


def test_a_hidden_choice_among_signals_matches_the_sum_over_every_history(tmp_path):
    levels = "among(np.array([0, 0.5, 1]), np.array([0.8 * (1 - q), 0.2, 0.8 * q]))"
    old, new = "return either(state.paid[trial.ink])", f"q = state.paid[0]; return {levels}"
    source = SOUND.replace(old, new).replace("trial.ink", "0")
    (file := tmp_path / "mine.py").write_text(source)
    trials = lvoc.simulate("wsls", 1, seed=0, lapse=0)[:5].dropna(subset="response")

    def chance(q, rows):
        if rows.empty:
            return 1
        row, total = rows.iloc[0], 0
        for control, prior in ((0, 0.8 * (1 - q)), (0.5, 0.2), (1, 0.8 * q)):
            time, named = row["rt_ms"] / 1000 - 0.4, row["choice"] == "cn"
            density = np.exp(lvoc.ddm.logpdf(time, named, 4 * control - 2, 2.27))
            target = 0.05 + 0.9 * (control == (row["points"] > 0))
            total += prior * density * chance(q + 0.6 * (target - q), rows[1:])
        return total

    options = {"seed": 0, "particles": 8192, "rate": 0.6, "lapse": 0}
    found = lvoc.log_likelihood(trials, f"{file}:Mine", **options)
    assert found == pytest.approx(np.log(chance(0.5, trials)), abs=0.01)


def test_the_q_learners_choices_are_a_softmax_of_delta_rule_values():
    model = resolve(Q_LEARNER)
    trials = lvoc.simulate(model, 1, seed=0, lapse=0, wald_drift=6)
    q, expected = np.zeros((8, 2)), 0
    (run,) = model.runs(trials)
    for ink, response, points in run.trials[["ink", "response", "points"]]:
        done = int(response == ink)
        expected += 4 * q[ink, done] - np.logaddexp(*4 * q[ink])
        q[ink, done] += 0.3 * ((points > 0) - q[ink, done])
    values, rng = model.values(1, {"lapse": 0, "wald_drift": 6}), np.random.default_rng(0)
    assert model.exact
    assert model.scores(values, run, rng, 0, with_choices=True)[0, 1] == pytest.approx(expected)


def test_without_forgetting_the_example_is_lvoc():
    trials = lvoc.simulate(n=1, seed=1)
    options = {"seed": 0, "particles": 512}
    plain = lvoc.log_likelihood(trials, FORGETTING, forgetting=0, **options)
    assert plain == pytest.approx(lvoc.log_likelihood(trials, **options), abs=1.5)
    assert plain > lvoc.log_likelihood(trials, FORGETTING, forgetting=0.1, **options) + 10
