"""A model as a live player, which sees a stimulus and then its points."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lvoc.errors import InputError
from lvoc.models.catalogue import ModelSource, resolve
from lvoc.models.model import Model, Spread
from lvoc.models.parameter import DEFAULT_PRESET, Values
from lvoc.models.plain.kernels import new_states, play_live
from lvoc.models.seeds import Seed, seed_sequence
from lvoc.models.simulation import people
from lvoc.models.trial import TRIAL, milliseconds
from lvoc.task.cues import CUE_FIELDS
from lvoc.task.design import PAPER, Design
from lvoc.task.scoring import NONE


class ModelAgent:
    """Call `respond` and then `learn`, once each for every rewarded trial."""

    def __init__(
        self,
        model: Model,
        values: Values,
        rng: np.random.Generator,
        colors: Sequence[str],
        cues: Mapping[str, Sequence[str]],
        deadline_ms: int,
    ) -> None:
        self.parameters = {each.name: float(values[each.name][0]) for each in model.parameters}
        self._model, self._values, self._rng = model, values, rng
        self._colors, self._cues, self._deadline = colors, cues, deadline_ms / 1000
        self._states, self._trial = new_states(model, 1), np.zeros((1, 1), TRIAL)
        self._trial["cue1"] = self._trial["cue2"] = NONE
        self._done, self._awaits_points = 0, False

    def respond(
        self, word: str, ink: str, cues: Mapping[str, str] | None = None
    ) -> tuple[str | None, float]:
        """(the key's colour, the RT in ms); on a time-out, (None, the deadline)."""
        self._trial["word"] = _code(word, self._colors, "colours")
        self._trial["ink"] = _code(ink, self._colors, "colours")
        for field, (name, levels) in zip(CUE_FIELDS, self._cues.items(), strict=False):
            self._trial[field] = _code((cues or {}).get(name), levels, f"levels of {name}:")
        self._step(learns=False)
        self._awaits_points = True
        if (response := self._trial["response"].item()) == NONE:
            return None, round(1000 * self._deadline, 3)
        return self._colors[response], milliseconds(self._trial["rt"]).item()

    def learn(self, points: int) -> None:
        """Take the points that the last response earned."""
        if not self._awaits_points:
            raise InputError("an agent learns once after each response")
        if not 0 <= points <= np.iinfo(TRIAL["points"]).max:
            raise InputError(f"no trial pays {points} points")
        self._trial["points"] = points
        self._step(learns=True)
        self._done, self._awaits_points = self._done + 1, False

    def _step(self, learns: bool) -> None:
        agent = self._model, self._states, self._values
        play_live(*agent, self._trial, self._deadline, self._done, learns, self._rng)


def make_agent(
    model: ModelSource = "lvoc",
    *,
    design: Design | None = None,
    seed: Seed = None,
    preset: str = DEFAULT_PRESET,
    spread: Spread = None,
    **parameters: Any,
) -> ModelAgent:
    """A fresh agent, which takes from the design only the colours, the cues and the deadline."""
    model, design, root = resolve(model), design or PAPER, seed_sequence(seed)
    values, cues = people(model, 1, root, preset, spread, parameters), dict(design.cues)
    rng = np.random.default_rng(root)
    return ModelAgent(model, values, rng, design.color_names, cues, design.deadline_ms)


def _code(name: str | None, names: Sequence[str], what: str) -> int:
    if name not in names:
        raise InputError(f"{name!r} is not among the {what} {', '.join(names)}")
    return names.index(name)
