"""Turn a paradigm's methods into the arrays that the kernels take."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.linalg import qr

from lvoc.errors import InputError
from lvoc.models.general import interference, sequence
from lvoc.models.general.alternatives import first_state
from lvoc.models.general.belief import Floats, prior_state
from lvoc.models.general.interference import Interference
from lvoc.models.general.paradigm import Features, Paradigm, Parameters, SequenceParadigm, Task
from lvoc.models.general.parameters import RW, Rule, Settings, settings
from lvoc.models.general.sequence import Sequences
from lvoc.models.general.stimuli import Stimuli

# A drift is interpolated along the grid, unless it lies on a line at the probes.
GRID, PROBES = np.linspace(0.0, 1.0, 33).tolist(), [0.0, 0.23, 0.71, 1.0]
_OFF_THE_LINE = np.array([[c - 1 for c in PROBES[1:3]], [1, 0], [0, 1], [-c for c in PROBES[1:3]]])
MOST_FEATURES = 250


class Arrays:
    """What does not depend on the parameters is worked out once, so that a fit can repeat `at`."""

    def __init__(self, paradigm: Task) -> None:
        self.paradigm, self.stimuli = paradigm, Stimuli(paradigm)
        trials = self.stimuli.trials
        self._feedback = np.array([bool(paradigm.feedback(trial)) for trial in trials])
        self.kernels: Any
        if isinstance(paradigm, SequenceParadigm):
            if len(getattr(paradigm, "signals", ())) < 2:
                raise InputError("a sequence paradigm needs two or more signals")
            options = [(trial, signal) for trial in trials for signal in paradigm.signals]
            seen = [paradigm.features(*each, tried) for each in options for tried in (False, True)]
            self.weights, features = _matrix(seen)
            self._features = features.reshape(len(trials), len(paradigm.signals), 2, -1)
            ends = [bool(paradigm.ends(*each)) for each in options]
            self._ends = np.reshape(ends, (len(trials), -1))
            self.kernels, self.recorded = sequence, ["rt_ms", "correct", "signals"]
        elif isinstance(paradigm, Paradigm):
            if len(paradigm.signals) == 1 or not all(0 <= c <= 1 for c in paradigm.signals):
                raise InputError("signals must be two or more intensities between 0 and 1")
            names, self._features = _matrix([paradigm.features(trial) for trial in trials])
            self.weights = [*names, "control", *(f"control:{name}" for name in names[1:])]
            self._regressors, self._merging = _independent(self._features)
            self.kernels = interference
            self.recorded = ["rt_ms", "correct", "control", "drift"]
        else:
            raise InputError("a paradigm is a subclass of Paradigm or of SequenceParadigm")

    def at(self, rule: Rule, p: Parameters) -> tuple[Interference | Sequences, Floats, Settings]:
        """(the task, a learner's first state, the settings) for one rule and its parameters."""
        s = settings(rule, p)
        means = self._by_weight(self.paradigm.prior_means(p), 0.0, "prior_means")
        sds = self._by_weight(self.paradigm.prior_sds(p), p.prior_sd, "prior_sds")
        if (sds < 0).any():
            raise InputError("prior_sds must not be negative")
        task: Interference | Sequences
        if isinstance(self.paradigm, Paradigm):
            task = self._interference(self.paradigm, rule, p)
            plain, scaled = means.reshape(2, -1)
            associations = plain + task.signals[:, None] * scaled
        else:
            assert isinstance(self.paradigm, SequenceParadigm)
            task = self._sequences(self.paradigm, p)
            associations = np.tile(means, (len(self.paradigm.signals), 1))
        if s.model == RW and s.learning_rate * (self._features**2).sum(-1).max() > 2:
            highest = 2 / (self._features**2).sum(-1).max()
            raise InputError(f"with these features a learning_rate above {highest:.3g} diverges")
        if not rule.has_belief:
            return task, first_state(associations), s
        merging = self._merging if isinstance(task, Interference) else np.eye(len(means))
        return task, prior_state(merging @ means, merging * sds**2 @ merging.T), s

    def _interference(self, paradigm: Paradigm, rule: Rule, p: Parameters) -> Interference:
        continuous = rule.has_belief and not len(paradigm.signals)
        levels = PROBES if continuous else [float(c) for c in paradigm.signals] or [0.0, 1.0]
        drifts = self._drifts(paradigm, levels, p)
        if continuous and np.abs(drifts @ _OFF_THE_LINE).max() < 1e-9:
            levels, drifts = [0.0, 1.0], drifts.take([0, -1], axis=1)
        elif continuous:
            levels, drifts = GRID, self._drifts(paradigm, GRID, p)
        plain, scaled = self._regressors if rule.has_belief else (self._features, self._features)
        trials = self.stimuli.trials
        paid = [paradigm.reward(trial, ok, p) for trial in trials for ok in (False, True)]
        outcomes = drifts, _numbers(paid, "reward").reshape(-1, 2)
        return Interference(plain, scaled, continuous, np.array(levels), *outcomes, self._feedback)

    def _drifts(self, paradigm: Paradigm, levels: Sequence[float], p: Parameters) -> Floats:
        drifts = [paradigm.drift(trial, c, p) for trial in self.stimuli.trials for c in levels]
        return _numbers(drifts, "drift").reshape(-1, len(levels))

    def _sequences(self, paradigm: SequenceParadigm, p: Parameters) -> Sequences:
        trials = self.stimuli.trials
        rewards = [[paradigm.reward(trial, c, p) for c in paradigm.signals] for trial in trials]
        return Sequences(self._features, self._ends, _numbers(rewards, "reward"), self._feedback)

    def _by_weight(self, given: Mapping[str, float], default: float, method: str) -> Floats:
        if unknown := [name for name in given if name not in self.weights]:
            names = ", ".join(self.weights)
            raise InputError(f"{method} names no weight with {unknown[0]!r}; choose from {names}")
        return _numbers([given.get(name, default) for name in self.weights], method)


def _matrix(seen: Sequence[Features]) -> tuple[list[str], Floats]:
    """The features' names and a row of values for each of `seen`, with a constant first."""
    if any(each is None or isinstance(each, str) for each in seen):
        raise InputError("features must return a list of names, or a dict of values by name")
    rows = [dict(each) if isinstance(each, Mapping) else dict.fromkeys(each, 1.0) for each in seen]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) > MOST_FEATURES:
        raise InputError(f"a paradigm may have {MOST_FEATURES} features, not {len(names):,}")
    if taken := [name for name in names if str(name).split(":")[0] in ("constant", "control")]:
        raise InputError(f"{taken[0]!r} names one of the model's own weights; rename that feature")
    values = [[1.0, *(row.get(name, 0.0) for name in names)] for row in rows]
    return ["constant", *map(str, names)], _numbers(values, "features")


def _independent(features: Floats) -> tuple[tuple[Floats, Floats], Floats]:
    """LVOC's plain and scaled regressors, and the matrix that merges its weights into theirs.

    A feature that others determine, as the inks do the constant, needs no weight of its own: the
    predictions are the same, and the belief is smaller. Rare features are kept first.
    """
    rarest_largest = features / np.maximum(np.square(features).sum(0), 1e-12)
    order = qr(rarest_largest, mode="r", pivoting=True)[1]
    kept = features[:, order[: np.linalg.matrix_rank(features)]].copy()
    plain, scaled = np.hstack([kept, 0 * kept]), np.hstack([0 * kept, kept])
    return (plain, scaled), np.kron(np.eye(2), np.linalg.lstsq(kept, features)[0])


def _numbers(values: Sequence[Any], method: str) -> Floats:
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{method} must give numbers") from None
    if not np.abs(array).max() < 1e12:
        raise InputError(f"{method} must give finite numbers, below 1e12 in size")
    return array
