"""A model as a live player, which sees a stimulus and then its points."""

from collections.abc import Mapping, Sequence

import numpy as np

from lvoc.errors import InputError
from lvoc.models.catalogue import ModelSource, resolve
from lvoc.models.model import Spread
from lvoc.models.parameter import DEFAULT_PRESET
from lvoc.models.plain.runner import play_live, states_of
from lvoc.models.seeds import Seed, seed_sequence
from lvoc.models.simulation import people
from lvoc.models.trial import TRIAL, milliseconds
from lvoc.task.cues import CUE_FIELDS
from lvoc.task.design import PAPER
from lvoc.task.scoring import NONE


class ModelAgent:
    """Call `respond` and then `learn`, once each for every rewarded trial."""

    def __init__(
        self,
        model: ModelSource,
        seed: Seed = None,
        colors: Sequence[str] = PAPER.color_names,
        cues: Mapping[str, Sequence[str]] | None = None,
        deadline_ms: int = PAPER.deadline_ms,
        *,
        preset: str = DEFAULT_PRESET,
        spread: Spread = None,
        parameters: Mapping[str, float] | None = None,
    ) -> None:
        model, root = resolve(model), seed_sequence(seed)
        values = people(model, 1, root, preset, spread, parameters or {})
        self.parameters = {each.name: float(values[each.name][0]) for each in model.parameters}
        self._model, self._values, self._rng = model, values, np.random.default_rng(root)
        self._colors, self._cues, self._deadline = colors, cues or {}, deadline_ms / 1000
        self._states, self._trial = states_of(model, 1), np.zeros((1, 1), TRIAL)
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


def _code(name: str | None, names: Sequence[str], what: str) -> int:
    if name not in names:
        raise InputError(f"{name!r} is not among the {what} {', '.join(names)}")
    return names.index(name)
