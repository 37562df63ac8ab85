"""Agents by name: the engine's models, or a class in a researcher's file."""

import inspect
import runpy
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from lvoc.errors import InputError
from lvoc.models.parameters import values_for
from lvoc.models.presets import DEFAULT_PRESET
from lvoc.task.design import PAPER
from lvoc_app.agents.player import Agent, MakeAgent
from lvoc_app.runs.messages import Setup


def model_agents(
    model: str, preset: str = DEFAULT_PRESET, parameters: Mapping[str, float] | None = None
) -> MakeAgent:
    given = parameters or {}
    values_for(model, 1, preset, given)  # a mistake must not leave enrolled runs behind

    def make(setup: Setup, seed: int) -> Agent:
        from lvoc.models.agents import make_agent

        # A live model reads only these two; the roles are for it to learn.
        known = PAPER.model_copy(update={"colors": setup.colors, "deadline_ms": setup.deadline_ms})
        return make_agent(model, design=known, seed=seed, preset=preset, **given)

    make.__name__ = model
    return make


def class_agents(file: Path, name: str, parameters: Mapping[str, float]) -> MakeAgent:
    """The class is called with the setup, a seed and the parameters."""
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    found = runpy.run_path(str(file)).get(name)
    if not all(hasattr(found, method) for method in ("respond", "learn")):
        raise InputError(f"{file} has no class {name} with the methods respond and learn.")
    assert found
    try:
        inspect.signature(found).bind("setup", "seed", **parameters)
    except TypeError as error:
        arguments = ", ".join(["setup", "seed", *parameters])
        raise InputError(f"{name} cannot be called as {name}({arguments}): {error}") from None
    return partial(found, **parameters)
